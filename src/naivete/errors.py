"""Errors that a user can mend. The command line prints them without a traceback."""


class InputError(ValueError):
    """Data or settings that cannot be used. The message gives the cause and the remedy."""


class ModelFileError(InputError):
    """A file that is not a whole model of a version that this release reads."""


class MissingExtraError(InputError, ImportError):
    """A package that only some features need is not installed."""


class NegativeValueError(InputError):
    """A negative number where a count or a category code belongs."""


class NewValuesWarning(UserWarning):
    """Many of a column's values are new to the model, and so give no evidence."""
