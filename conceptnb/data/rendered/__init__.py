"""The data sets that are drawn on demand, one renderer to a file."""
