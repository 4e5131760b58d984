"""Checks of the theorem and of the claims in a model file. See `runner`."""
