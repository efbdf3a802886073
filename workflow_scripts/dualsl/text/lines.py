"""Users' text files: one sentence a line, plain or gzip-compressed."""

import gzip
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path

from dualsl.errors import UserError

MAX_LINE_BYTES = 20_000


def stream_lines(path: Path) -> Iterator[str]:
    """Only \\n ends a line: corpora hold \\r, U+0085 and U+2028 inside sentences."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
                if len(line) > MAX_LINE_BYTES:
                    raise UserError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE_BYTES:,} bytes."
                        " Put one sentence on each line, and end lines with LF or CRLF."
                    )
                if number == 1 and not line.endswith(b"\n") and b"\r" in line.strip():
                    raise UserError(
                        f"{path} ends its lines with CR alone. Save it with LF or CRLF."
                    )
                yield " ".join(decode(line, f"{path}, line {number}").split())
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {error}. Replace it with a whole copy.") from None


def decode(raw: bytes, place: str) -> str:
    """With accents composed, so that equal text compares equal."""
    try:
        if b"\0" not in raw:  # UTF-16 without a mark is valid UTF-8, full of these
            return unicodedata.normalize("NFC", raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        pass
    raise UserError(f"{place}: not UTF-8 text. Save the file as UTF-8.")


def read_parallel(x_path: Path, y_path: Path) -> list[tuple[str, str]]:
    """Line-aligned pairs. Blank lines after the last pair are not pairs."""
    sides = [list(stream_lines(x_path)), list(stream_lines(y_path))]
    counts = [len(lines) for lines in sides]
    end = max((n for lines in sides for n, line in enumerate(lines, 1) if line), default=0)
    if min(counts) < end:
        raise UserError(
            f"{x_path} has {counts[0]:,} lines but {y_path} has {counts[1]:,}."
            " Line n of one must translate line n of the other."
        )
    if not end:
        raise UserError(f"{x_path} and {y_path} hold no text.")
    return list(zip(sides[0][:end], sides[1][:end], strict=True))
