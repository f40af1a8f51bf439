"""What an audit found, in words, as a page, and as JSON, CSV and LaTeX."""
