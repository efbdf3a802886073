"""What preparation found in the data, in words."""

import re
from collections.abc import Iterator
from typing import Any

from dualsl.reporting.caveats import caveats

REASONS = {
    "blank": "with a blank side or no label",
    "too_long": "over max_length",
    "surplus": "beyond max_pairs",
    "unsampled": "beyond train_size",
    "held_out": "for validation and test",
}
CLASSES_SHOWN = 12
PREVIEW_LENGTH = 200
CONTROL = re.compile("[\\x00-\\x1f\\x7f-\\x9f]")  # which a terminal would obey
MARKS = {"·": "· stands between tokens", "▁": "▁ begins a word"}


def describe(facts: dict[str, Any]) -> Iterator[str]:
    yield f"{facts['label']}: {listed(facts['counts'])}"
    names = facts.get("languages", {"x": "text"})
    for side, lengths in facts.get("lengths", {}).items():
        yield "{}: {mean:g} tokens on average, {longest:,} at most".format(names[side], **lengths)
    if "shape" in facts:
        channels, height, width = facts["shape"]
        kind = "grey" if channels == 1 else "colour"
        yield f"images: brought to {height} × {width} pixels, in {kind}"
    if facts.get("range"):
        yield "images of more than 8 bits: {:g} is black and {:g} white".format(*facts["range"])
    if "classes" in facts:
        shares = sorted(
            zip(facts["class_prior"], facts["classes"], strict=True), key=lambda pair: -pair[0]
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
    for origin in facts.get("pretrained", {}).values():
        yield f"pretrained: {origin['name']}" + f", revision {origin['revision']}" * bool(
            origin["revision"]
        )
    if "overlap" in facts:
        yield f"also in the training data: {listed(facts['overlap'])}"
    yield from caveats(facts, of_training=False)


def preview(facts: dict[str, Any]) -> Iterator[str]:
    """A few training examples as the models get them, by which to spot a misreading."""
    names = list(facts.get("languages", {}).values())
    names = names or ["image" if "shape" in facts else "text", "label"]
    if columns := facts.get("columns"):
        names = [f"{name} (column {column})" for name, column in zip(names, columns, strict=True)]
    texts = "".join(text for example in facts["preview"] for text in example)
    if marks := [meaning for mark, meaning in MARKS.items() if mark in texts]:
        yield f"({'; '.join(marks)})"
    for example in facts["preview"]:
        yield ""
        for name, text in zip(names, example, strict=True):
            shown = text if len(text) <= PREVIEW_LENGTH else f"{text[:PREVIEW_LENGTH]}…"
            yield CONTROL.sub("\ufffd", f"  {name:{max(map(len, names))}}  {shown}")


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
