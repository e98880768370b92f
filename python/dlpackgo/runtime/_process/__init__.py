"""Go's part in the life of the process: its environment, signals, workers, collections and exit."""
