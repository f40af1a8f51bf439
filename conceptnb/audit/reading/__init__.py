"""From a file or arrays to a checked study: formats, cells, gaps, one-hot groups and pairs."""
