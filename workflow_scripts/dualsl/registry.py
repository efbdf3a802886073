"""Marks a list of choices, such as the metrics, that can grow without retraining anything."""

from typing import Annotated, TypeVar

Entries = TypeVar("Entries")
# A literal dict, set or tuple, keyed by strings. A job depends only on the entries that its
# settings or its code name (see `workflow/fingerprint.py`).
Registry = Annotated[Entries, "registry"]
