"""Text with one sentence a line."""

import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import IO

from dualsl.data.readers.opening import open_bytes
from dualsl.errors import UserError

MAX_LINE_BYTES = 20_000  # of a sentence
MAX_DOCUMENT_BYTES = 100_000  # of a labelled text
MARK_AND_END = 5  # the bytes of a byte-order mark and CRLF, which no limit counts


def stream_lines(path: Path, limit: int = MAX_LINE_BYTES, crawled: bool = False) -> Iterator[str]:
    """In a `crawled` corpus, which no user can mend, a line that is unfit counts as blank."""
    return crawled_lines(path) if crawled else map(one_line, raw_lines(path, limit))


def raw_lines(path: Path, limit: int) -> Iterator[str]:
    """With their ends. Corpora hold CR inside sentences, so it is an end only if LF is absent."""
    longest, name = limit + MARK_AND_END, str(path)
    with open_bytes(path) as file, io.BufferedReader(file, longest) as buffered:  # type: ignore[type-var]
        start = buffered.peek()
        end = "\r" if b"\r" in start and b"\n" not in start else "\n"
        with io.TextIOWrapper(buffered, "utf-8", "surrogateescape", end) as text:
            for number, line in enumerate(iter(partial(text.readline, longest), ""), 1):
                yield check_line(line, name, number, limit)


def crawled_lines(path: Path) -> Iterator[str]:
    with open_bytes(path) as file:
        for line in file:
            try:
                yield one_line(check_line(decode(line), "", 0, MAX_LINE_BYTES))
            except UserError:
                yield ""


def decode(raw: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates, so that `check_line` can name their line."""
    return raw.decode(errors="surrogateescape")


def check_line(line: str, name: str, number: int, limit: int) -> str:
    """The line without a byte-order mark, if it is UTF-8 and within the limit."""
    if line.isascii() and len(line) <= limit and "\0" not in line:
        return line
    line = line.removeprefix("\ufeff")
    if (size := utf8_size(line.removesuffix("\n").removesuffix("\r"))) is None:
        raise not_utf8(f"{name}, line {number}", line)
    if size > limit:
        raise UserError(
            f"{name}, line {number}: longer than the limit of {limit:,} bytes."
            " Put one example on each line."
        )
    return line


def read_document(file: IO[bytes], name: str) -> str:
    text = decode(raw := file.read(MAX_DOCUMENT_BYTES + 1)).removeprefix("\ufeff")
    if len(raw) > MAX_DOCUMENT_BYTES:
        raise UserError(f"{name} is longer than the limit of {MAX_DOCUMENT_BYTES:,} bytes.")
    if utf8_size(text) is None:
        raise not_utf8(name, text)
    return one_line(text)


def utf8_size(text: str) -> int | None:
    """None if it was not UTF-8. UTF-16 without a mark is valid UTF-8, but full of NUL."""
    try:
        return None if "\0" in text else len(text.encode())
    except UnicodeEncodeError:
        return None


def not_utf8(place: str, text: str) -> UserError:
    if text.startswith(("PK\3\4", decode(b"\xd0\xcf\x11\xe0"))):
        return UserError(
            f"{place}: not text, but a workbook, a document or an archive. A workbook is read if it"
            " is given as the one table, with its own ending, such as .xlsx. Of an archive,"
            " name the file inside: data.zip/train.csv."
        )
    if "\0" in text:
        cause = "It holds NUL bytes, as UTF-16 does (Excel's 'Unicode Text')"
    else:
        cause = "It may be in an older encoding, such as Windows-1252 (Excel's plain 'CSV')"
    return UserError(
        f"{place}: not UTF-8 text. {cause}. Save the file as UTF-8; in Excel, as 'CSV UTF-8'."
    )


def one_line(text: str) -> str:
    """With accents composed, line breaks as spaces, and no white space at the end.

    Indentation stays, but a single space at the start is a slip.
    """
    line = " ".join(filter(None, unicodedata.normalize("NFC", text).splitlines())).rstrip()
    return line[1:] if line[:1] == " " and not line[1].isspace() else line


def single_spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def aligned(
    columns: Sequence[tuple[Path, Iterable[str]]], trim: bool = True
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
