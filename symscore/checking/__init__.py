"""Checks of the assumptions, the theorem and the claims in a model file. See `runner`."""
