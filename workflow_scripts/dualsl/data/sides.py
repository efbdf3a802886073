"""The two sides of the pairs, x and y, as architectures and metrics know them."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from dualsl.data.text.vocabulary import Vocabulary
from dualsl.errors import UserError

Kind = Literal["text", "labels", "images", "numbers"]
# What a model is given, or None for a marginal, and what it predicts.
Direction = tuple[Kind | None, Kind]
SIDES_OF_ROLE: dict[str, tuple[str | None, str]] = {
    "primal": ("x", "y"),
    "dual": ("y", "x"),
    "judge": ("x", "y"),
    "marginal_x": (None, "x"),
    "marginal_y": (None, "y"),
}


class Side:
    """`folder` holds prepared data or a finished model, and `facts` are its data.json."""

    def __init__(self, name: str, folder: Path, facts: dict[str, Any]) -> None:
        self.name, self.folder, self.facts = name, folder, facts

    def fact(self, name: str) -> Any:
        if name not in self.facts:
            raise UserError(f"the corpus must pass `{name}` to `write_description`.")
        return self.facts[name]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.folder, self.name)

    @property
    def classes(self) -> list[str]:
        return list(self.fact("classes"))

    @property
    def class_prior(self) -> list[float]:
        return list(self.fact("class_prior"))

    @property
    def shape(self) -> tuple[int, ...]:
        """Of an image: channels, height and width."""
        return tuple(self.fact("shape"))


def check_fit(name: str, fits: Collection[Direction], direction: Direction) -> None:
    """An architecture or a metric that lists no directions fits them all."""
    if fits and direction not in fits:
        known = " or ".join(map(in_words, fits))
        raise ValueError(f"{name} is for a model of {known}, not of {in_words(direction)}.")


def in_words(direction: Direction) -> str:
    given, target = direction
    return f"{target} given {given}" if given else f"{target} alone"
