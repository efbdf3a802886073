"""`dualsl evaluate`."""

import csv
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dualsl.cli.choose import load_chosen
from dualsl.data.readers.column_choice import are_numbers
from dualsl.data.readers.lines import MAX_DOCUMENT_BYTES, aligned, stream_lines
from dualsl.errors import BadExampleError, UserError

if TYPE_CHECKING:
    from dualsl.finished import Finished


def main(arguments: Namespace) -> None:
    if len(arguments.files) > 2:
        raise UserError("give two files, X and Y, or one table or folder.")
    finished = load_chosen(arguments)
    xs, ys = zip(*read_examples(finished, arguments), strict=True)
    try:
        measured = finished.evaluate(xs, ys, arguments.dual_inference)
    except BadExampleError as error:
        name = " and ".join(map(str, arguments.files))
        raise UserError(f"{name}, example {error.row + 1}: {error.cause}") from None
    if seen := count_trained_on(finished, xs, ys):
        notice = f"Overlap: {seen:,} of the {len(xs):,} examples share a text or an image with"
        print(f"{notice} the training data.", file=sys.stderr)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["model", "metric", "value"])
    for role, values in measured.items():
        writer.writerows([role, name, f"{value:.12g}"] for name, value in values.items())


def count_trained_on(finished: "Finished", xs: Sequence[Any], ys: Sequence[Any]) -> int:
    """It is 0 for a model that does not record what it trained on."""
    import numpy as np

    from dualsl.data import overlap

    data = finished.data
    if not (data.folder / overlap.TRAINED_ON).exists():
        return 0
    digests = [
        [[finished.corpus.digest(data.sides["x"], x)], [finished.corpus.digest(data.sides["y"], y)]]
        for x, y in zip(xs, ys, strict=True)
    ]
    seen = overlap.among(np.array(digests, np.uint64), overlap.load_digests(data.folder))
    return int(seen.any(1).sum())


def read_examples(finished: "Finished", arguments: Namespace) -> Sequence[tuple[Any, ...]]:
    side = finished.data.sides["x"]
    if len(arguments.files) == 1 or finished.recipe.sides["y"] == "text":
        trained_on = side.facts.get("columns", [])
        columns = arguments.columns or (None if are_numbers(trained_on) else trained_on)
        return list(finished.corpus.read_examples(side, arguments.files, columns))
    return list(
        aligned([(path, stream_lines(path, MAX_DOCUMENT_BYTES)) for path in arguments.files])
    )
