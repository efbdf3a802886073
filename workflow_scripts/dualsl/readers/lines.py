"""Text with one sentence a line."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import IO

from dualsl.errors import UserError
from dualsl.readers.opening import open_bytes

MAX_LINE_BYTES = 20_000  # of a sentence
MAX_DOCUMENT_BYTES = 100_000  # of a labelled text


def stream_lines(path: Path, limit: int = MAX_LINE_BYTES, crawled: bool = False) -> Iterator[str]:
    """In a `crawled` corpus, which no user can mend, a line that is unfit counts as blank."""
    with open_bytes(path) as file:
        yield from map(salvage, file) if crawled else checked_lines(file, str(path), limit)


def checked_lines(file: IO[bytes], name: str, limit: int) -> Iterator[str]:
    """Only \\n ends a line: corpora hold \\r, U+0085 and U+2028 inside sentences."""
    for number, line in enumerate(iter(lambda: file.readline(limit + 1), b""), 1):
        yield tidy(check_line(line, name, number, limit))


def check_line(line: bytes, name: str, number: int, limit: int) -> str:
    if len(line) > limit:
        raise UserError(
            f"{name}, line {number}: longer than the limit of {limit:,} bytes."
            " Put one example on each line, and end lines with LF or CRLF."
        )
    if number == 1 and not line.endswith(b"\n") and b"\r" in line.strip():
        raise UserError(f"{name} ends its lines with CR alone. Save it with LF or CRLF.")
    return decode(line, f"{name}, line {number}")


def read_document(file: IO[bytes], name: str) -> str:
    if len(raw := file.read(MAX_DOCUMENT_BYTES + 1)) > MAX_DOCUMENT_BYTES:
        raise UserError(f"{name} is longer than the limit of {MAX_DOCUMENT_BYTES:,} bytes.")
    return tidy(decode(raw, name))


def salvage(line: bytes) -> str:
    try:
        return tidy(decode(line, "")) if len(line) <= MAX_LINE_BYTES else ""
    except UserError:
        return ""


def decode(raw: bytes, place: str) -> str:
    try:
        if b"\0" not in raw:  # UTF-16 without a mark is valid UTF-8, full of these
            return raw.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        pass
    raise UserError(f"{place}: not UTF-8 text, or it holds a NUL byte. Save the file as UTF-8.")


def tidy(text: str) -> str:
    """With accents composed and single spaces, so that equal text compares equal."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def aligned(
    columns: list[tuple[Path, Iterable[str]]], trim: bool = True
) -> Iterator[tuple[str, ...]]:
    """Line n of each file, together. `trim` leaves out blank lines after the last text."""
    rows = zip_longest(*(lines for _, lines in columns))
    counts, blanks, found = [0] * len(columns), 0, False
    for number, row in enumerate(rows, 1):
        if None in row:
            counts = counted(counts, row)
            if any(row):
                raise unequal([path for path, _ in columns], counts, rows)
        else:
            counts = [number] * len(columns)
            if any(row):
                yield from [("",) * len(columns)] * blanks
                yield row
                blanks, found = 0, True
            else:
                blanks += 1
    if not trim:
        yield from [("",) * len(columns)] * blanks
    elif not found:
        raise UserError(f"{' and '.join(str(path) for path, _ in columns)}: no text.")


def counted(counts: list[int], row: tuple) -> list[int]:
    return [count + (line is not None) for count, line in zip(counts, row, strict=True)]


def unequal(paths: list[Path], counts: list[int], rest: Iterable[tuple]) -> UserError:
    for row in rest:
        counts = counted(counts, row)
    other = next(column for column, count in enumerate(counts) if count != counts[0])
    return UserError(
        f"{paths[0]} has {counts[0]:,} lines but {paths[other]} has {counts[other]:,}."
        " Line n of one must translate line n of the other."
    )
