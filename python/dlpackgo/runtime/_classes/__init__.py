"""What generated classes are made of, and the registry that finds each by its number."""
