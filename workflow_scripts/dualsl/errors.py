"""Failures that are reported as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class DivergedError(UserError):
    """A run's loss or gradient stopped being finite."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """A message that offers the nearest right name."""
    names = list(map(str, known))
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0)[0]
    return f"unknown {kind} '{name}'. Did you mean '{nearest}'? The choices: {', '.join(names)}."
