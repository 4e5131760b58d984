"""The errors that users are meant to read. Anything else is a fault in symscore."""


class SymscoreError(Exception):
    """Base class; `exit_status` is what the command line returns for it."""

    exit_status = 2


class ModelError(SymscoreError):
    """A mistake in a model file, or in how one was named or configured."""


class DataError(SymscoreError):
    """Data that cannot be read as points on a sphere."""


class FitError(SymscoreError):
    """There is no trustworthy fit."""

    exit_status = 1
