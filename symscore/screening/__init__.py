"""Whether a model meets the two assumptions, and the findings that every check reports."""
