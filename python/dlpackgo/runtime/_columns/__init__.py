"""Columns and tables: how those of each library come apart into chunks, and are made from Go's results."""
