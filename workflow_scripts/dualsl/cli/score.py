"""`dualsl score`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from dualsl.cli import streams
from dualsl.cli.choose import load_chosen
from dualsl.errors import UserError
from dualsl.readers.lines import MAX_DOCUMENT_BYTES, aligned, stream_lines


def main(arguments: Namespace) -> None:
    if len(arguments.files) not in (0, 2):
        raise UserError("give two files, X and Y, or none to read x<TAB>y from standard input.")
    finished, done = load_chosen(arguments), 0
    name = " and ".join(map(str, arguments.files)) or streams.NAME
    print("Columns: log P(x), log P(y|x), log P(y), log P(x|y), gap.", file=sys.stderr)
    for pairs in file_chunks(arguments.files) if arguments.files else input_chunks():
        numbers = range(done + 1, done + len(pairs) + 1)
        given = {number: pair for number, pair in zip(numbers, pairs, strict=True) if any(pair)}
        with streams.naming_line(name, list(given)):
            scores = finished.score(*([pair[side] for pair in given.values()] for side in (0, 1)))
        rows = dict(zip(given, zip(*(each.tolist() for each in scores), strict=True), strict=True))
        streams.write("\t".join(f"{value:.4f}" for value in rows.get(n, ())) for n in numbers)
        done += len(pairs)


def file_chunks(paths: list[Path]) -> Iterator[list[tuple[str, ...]]]:
    pairs = aligned([(path, stream_lines(path, MAX_DOCUMENT_BYTES)) for path in paths], trim=False)
    return iter(lambda: list(islice(pairs, streams.CHUNK_LINES)), [])


def input_chunks() -> Iterator[list[tuple[str, ...]]]:
    done = 0
    for lines in streams.input_chunks():
        for number, line in enumerate(lines, done + 1):
            if line.strip() and (tabs := line.count("\t")) != 1:
                raise UserError(
                    f"{streams.NAME}, line {number}: {tabs} tabs, where one belongs after x."
                    " For text that holds tabs, give two files."
                )
        yield [tuple(map(str.strip, line.split("\t"))) for line in lines]
        done += len(lines)
