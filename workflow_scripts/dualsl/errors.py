"""Failures that are reported as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

CHOICES_SHOWN = 30


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class DivergedError(UserError):
    """A run's loss or gradient stopped being finite."""


class WeightsMismatchError(UserError):
    """Stored weights do not fit the model that is built for them."""


class BadExampleError(UserError):
    """One of several inputs cannot be used."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(f"input {row + 1}: {cause}")
        self.row, self.cause = row, cause


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """A message that offers the nearest right name."""
    names = list(map(str, known))
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0)[0]
    choices = ", ".join(names[:CHOICES_SHOWN]) + ", ..." * (len(names) > CHOICES_SHOWN)
    return f"unknown {kind} '{name}'. Did you mean '{nearest}'? The choices: {choices}."
