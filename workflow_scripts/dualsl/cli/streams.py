"""Standard input and output, as UTF-8 lines whatever the locale."""

import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dualsl.errors import BadExampleError, UserError
from dualsl.readers.lines import MAX_DOCUMENT_BYTES, check_line

NAME = "standard input"
CHUNK_BYTES = 2**20
CHUNK_LINES = 5000
BULK_BYTES, REFILL_SECONDS = 2**13, 0.01


def read_arrived() -> bytes:
    """A pipe holds too little to fill batches, so one that gives bulk gets a moment to refill."""
    arrived = b""
    while True:
        arrived += (piece := sys.stdin.buffer.read1(CHUNK_BYTES))  # type: ignore[union-attr]
        wanted = len(piece) >= BULK_BYTES and len(arrived) < CHUNK_BYTES
        if not (wanted and select.select([sys.stdin], [], [], REFILL_SECONDS)[0]):
            return arrived


def input_chunks() -> Iterator[list[str]]:
    """As many lines as have arrived: large batches from a file, and a prompt answer to typing."""
    rest, number = b"", 0
    while True:
        arrived = read_arrived()
        *whole, rest = (rest + arrived).split(b"\n")
        raw = [line + b"\n" for line in whole]
        if len(rest) > MAX_DOCUMENT_BYTES or (rest and not arrived):
            raw.append(rest)
        for start in range(0, len(raw), CHUNK_LINES):
            lines = enumerate(raw[start : start + CHUNK_LINES], number + start + 1)
            yield [check_line(line, NAME, place, MAX_DOCUMENT_BYTES) for place, line in lines]
        number += len(raw)
        if not arrived:
            return


def write(lines: Iterable[str]) -> None:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()


@contextmanager
def naming_line(name: str, numbers: range | list[int]) -> Iterator[None]:
    """`numbers` holds the line of each input."""
    try:
        yield
    except BadExampleError as error:
        raise UserError(f"{name}, line {numbers[error.row]}: {error.cause}") from None
