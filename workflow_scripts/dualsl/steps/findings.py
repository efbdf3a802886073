"""What preparation found in the data, in words."""

from collections.abc import Iterator
from typing import Any

REASONS = {
    "blank": "with a blank side",
    "too_long": "over max_length",
    "surplus": "beyond max_pairs",
    "held_out": "for validation and test, counting their copies",
}
CLASSES_SHOWN = 12


def describe(facts: dict[str, Any]) -> Iterator[str]:
    yield f"{facts['label']}: {listed(facts['counts'])}"
    names = facts.get("languages", {"x": "text"})
    for side, own in facts.get("lengths", {}).items():
        yield f"{names[side]}: {own['mean']:g} tokens on average, {own['longest']:,} at most"
    if "shape" in facts:
        yield "images: brought to {1} × {2} pixels".format(*facts["shape"])
    if "classes" in facts:
        shares = sorted(
            zip(facts["class_prior"], facts["classes"], strict=True), key=lambda each: -each[0]
        )
        shown = ", ".join(f"{name} {share:.1%}" for share, name in shares[:CLASSES_SHOWN])
        yield f"{len(shares)} classes: {shown}" + ", ..." * (len(shares) > CLASSES_SHOWN)
    if "dropped" in facts:
        dropped = {REASONS[reason]: count for reason, count in facts["dropped"].items() if count}
        yield f"left out of training: {listed(dropped) or 'nothing'}"
    if facts.get("passed_over"):
        yield f"passed over: {facts['passed_over']:,} files outside a class or of another kind"
    if unpaired := {names[side]: n for side, n in facts.get("unpaired", {}).items() if n}:
        yield f"unpaired text: {listed(unpaired)}"
    if "overlap" in facts:
        yield f"also in the training data: {listed(facts['overlap'])}"


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
