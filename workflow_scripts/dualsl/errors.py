"""Failures that are reported as one message, with no traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class DivergedError(UserError):
    """A run's loss or gradient stopped being finite."""
