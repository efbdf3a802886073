"""`dualsl score`."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dualsl.cli import streams
from dualsl.cli.choose import load_chosen
from dualsl.data.readers.lines import MAX_DOCUMENT_BYTES, aligned, stream_lines
from dualsl.errors import BadExampleError, UserError

if TYPE_CHECKING:
    from dualsl.finished import Finished


def main(arguments: Namespace) -> None:
    if len(arguments.files) not in (0, 2):
        raise UserError("give two files, X and Y, or none to read x<TAB>y from standard input.")
    finished, done = load_chosen(arguments), 0
    name = " and ".join(map(str, arguments.files)) or streams.NAME
    print("Columns: log P(x), log P(y|x), log P(y), log P(x|y), gap.", file=sys.stderr)
    for pairs in file_chunks(arguments.files) if arguments.files else input_chunks():
        streams.answer(partial(score_lines, finished), pairs, name, done)
        done += len(pairs)


def score_lines(finished: "Finished", pairs: list[Sequence[str]]) -> list[str]:
    rows = [row for row, pair in enumerate(pairs) if "".join(pair).strip()]
    for row in rows:
        if (tabs := len(pairs[row]) - 1) != 1:
            cause = (
                f"{tabs} tabs, where one belongs after x. For text that holds tabs, give two files."
            )
            raise BadExampleError(row, cause)
    try:
        scores = finished.score(*([pairs[row][side] for row in rows] for side in (0, 1)))
    except BadExampleError as error:
        raise BadExampleError(rows[error.row], error.cause) from None
    found = dict(zip(rows, zip(*(column.tolist() for column in scores), strict=True), strict=True))
    return ["\t".join(f"{value:.4f}" for value in found.get(row, ())) for row in range(len(pairs))]


def file_chunks(paths: list[Path]) -> Iterator[list[Sequence[str]]]:
    columns = [(path, stream_lines(path, MAX_DOCUMENT_BYTES)) for path in paths]
    return streams.chunks(aligned(columns, trim=False))


def input_chunks() -> Iterator[list[Sequence[str]]]:
    return ([line.split("\t") for line in lines] for lines in streams.input_chunks())
