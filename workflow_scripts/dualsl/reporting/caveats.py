"""What a reader of the verdict must know of the data: overlap, absent classes, unlabelled rows."""

from collections.abc import Iterator
from typing import Any

OVERLAPS = {
    "overlap": "the training data",
    "overlap_with_valid": "the validation data",
    "overlap_with_start": "what the `start` model trained on",
}
SPLIT_NAMES = {"valid": "validation"}
CLASSES_NAMED = 20


def caveats(facts: dict[str, Any], of_training: bool = True) -> Iterator[str]:
    """Whole sentences. Without `of_training`, the overlap with the training data is left out."""
    if facts["label"] == "generated data":  # examples that were drawn independently may coincide
        return
    shared = "an image" if "shape" in facts else "a text"
    for fact, other in OVERLAPS.items():
        shares = [
            f"{count:,} of the {facts['counts'][split]:,} {SPLIT_NAMES.get(split, split)} examples"
            for split, count in facts.get(fact, {}).items()
            if count
        ]
        if shares and (of_training or fact != "overlap"):
            yield f"Overlap: {' and '.join(shares)} share {shared} with {other}."
    yield from grouping(facts)
    if facts.get("start_unchecked"):
        yield "A `start` model does not record what it trained on, so its overlap is unknown."
    for split, names in facts.get("absent_classes", {}).items():
        if names:
            more = len(names) - CLASSES_NAMED
            listed = ", ".join(names[:CLASSES_NAMED]) + f" and {more} more" * (more > 0)
            yield f"Classes with no {SPLIT_NAMES.get(split, split)} example: {listed}."
    for split, count in facts.get("unlabelled", {}).items():
        if count:
            yield f"{count:,} {SPLIT_NAMES.get(split, split)} rows have no label, and are left out."


def grouping(facts: dict[str, Any]) -> Iterator[str]:
    for split, by_source in facts.get("examples", {}).items():
        for side, count in by_source.items():
            if split != "valid" and count < (rows := facts["counts"][split]):
                yield (
                    f"The {rows:,} {split} rows have {count:,} different texts of"
                    f" {facts['languages'][side]}. Each is scored once, against all its references."
                )
