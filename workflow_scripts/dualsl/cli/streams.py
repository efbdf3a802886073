"""Standard input and output, as UTF-8 lines whatever the locale."""

import select
import sys
from collections.abc import Callable, Iterable, Iterator

from dualsl.data.readers.lines import MARK_AND_END, MAX_DOCUMENT_BYTES, check_line, decode
from dualsl.errors import BadExampleError, UserError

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
        *raw, rest = (rest + arrived).split(b"\n")
        too_long = len(rest) > MAX_DOCUMENT_BYTES + MARK_AND_END
        if too_long or (rest and not arrived):
            # As in a file, CR ends lines where LF is absent.
            last = [rest] if raw or number else rest.removesuffix(b"\r").split(b"\r")
            if too_long and last[1:]:
                raise UserError(f"{NAME} ends its lines with CR alone. Use LF or CRLF.")
            raw += last
        lines = enumerate(map(decode, raw), number + 1)
        yield from chunks(check_line(line, NAME, at, MAX_DOCUMENT_BYTES) for at, line in lines)
        number += len(raw)
        if not arrived:
            return


def chunks[Input](inputs: Iterable[Input]) -> Iterator[list[Input]]:
    """If reading fails, the inputs before the fault still come first."""
    chunk: list[Input] = []
    try:
        for value in inputs:
            chunk.append(value)
            if len(chunk) == CHUNK_LINES:
                yield chunk
                chunk = []
    except UserError:
        yield chunk
        raise
    if chunk:
        yield chunk


def answer[Input](
    respond: Callable[[list[Input]], Iterable[str]], inputs: list[Input], name: str, done: int
) -> None:
    """Writes a line for each input, up to the first bad one. `done` lines came before these."""
    try:
        lines = list(respond(inputs))
    except BadExampleError as error:
        answer(respond, inputs[: error.row], name, done)
        raise UserError(f"{name}, line {done + error.row + 1}: {error.cause}") from None
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()
