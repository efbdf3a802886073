"""`dualsl predict`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from dualsl.cli import streams
from dualsl.cli.choose import load_chosen


def main(arguments: Namespace) -> None:
    role = "dual" if arguments.dual else "primal"
    finished, done, answered = load_chosen(arguments, role), 0, 0
    weights = finished.inference_weights(role, arguments.dual_inference)
    if weights and finished.arm.decoder != "without partner" and weights.get("reach") != 0:
        alpha = f"{weights['alpha']:.3g}"
        print(f"With dual inference; the model's own score weighs {alpha}.", file=sys.stderr)
    paths = (arguments.out / f"{number:05}.png" for number in count(1))

    options = {
        "dual": arguments.dual,
        "dual_inference": arguments.dual_inference,
        "beam": arguments.beam,
    }

    def respond(lines: list[str]) -> list[str]:
        if arguments.nbest is not None:
            return [
                f"{number}\t{rank}\t{score:.4f}\t{text}"
                for number, candidates in enumerate(
                    finished.nbest(lines, arguments.nbest, **options), done + 1
                )
                for rank, (text, score) in enumerate(candidates, 1)
            ]
        outputs = finished.predict(lines, seed=answered, **options)
        return [
            save(output, paths) if hasattr(output, "save") else str(output) for output in outputs
        ]

    for lines in streams.input_chunks():
        streams.answer(respond, lines, streams.NAME, done)
        done += len(lines)
        answered += sum(bool(line.strip()) for line in lines)


def save(image: Any, paths: Iterator[Path]) -> str:
    """Under the first name that is free."""
    while True:
        (path := next(paths)).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), path.open("xb") as file:
            image.save(file, "PNG")
            return str(path)
