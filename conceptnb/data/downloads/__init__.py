"""Data sets that others publish: fetching, checking, converting and loading them."""
