"""From programs to the text of a standalone numba module."""
