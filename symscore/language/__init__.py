"""From a model file to a `Model`: load it, call it with symbols, and explain its mistakes."""
