"""Takes apart the arguments that C cannot read alone, such as files and iterables."""
