"""Minimising the mean score. This package knows generated modules and domains, and no SymPy."""
