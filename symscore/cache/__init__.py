"""The user's cache of generated modules and their machine code. It is disposable."""
