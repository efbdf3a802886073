"""The Large Movie Review Dataset (Maas et al. 2011), from its archive or an extracted folder."""

import html
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dualsl.errors import UserError
from dualsl.text.lines import decode

CLASSES = ("neg", "pos")
REVIEWS_A_FOLDER = 12_500
MAX_REVIEW_BYTES = 100_000

REVIEW = re.compile(r"(?:^|/)(train|test)/(neg|pos)/(\d+)_\d+\.txt$", re.IGNORECASE)
MARKUP = re.compile(r"</?[a-z][a-z0-9]*\s*/?>", re.IGNORECASE)
WORD = re.compile(r"\w+(?:'\w+)*|\.{2,}|[^\w\s]")


def read_reviews(path: Path, expected: int = REVIEWS_A_FOLDER) -> dict[str, list[tuple[str, int]]]:
    """Each split's (text, label), ordered by label and then ID, however they are stored."""
    try:
        reviews = sorted(find_reviews(path))
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise UserError(f"{path} cannot be read: {cause}. Replace it with a whole copy.") from None
    found = Counter((split, CLASSES[label]) for split, label, _, text in reviews if text)
    counts = {
        f"{split}/{name}": found[split, name] for split in ("train", "test") for name in CLASSES
    }
    if set(counts.values()) != {expected}:
        listing = ", ".join(f"{count:,} in {folder}" for folder, count in counts.items())
        raise UserError(
            f"{path}: expected {expected:,} reviews in each folder, but found {listing}."
            " Empty files do not count. Extract the whole archive again, or use the archive itself."
        )
    return {
        split: [(text, label) for own, label, _, text in reviews if own == split]
        for split in ("train", "test")
    }


def find_reviews(path: Path) -> Iterator[tuple[str, int, int, str]]:
    def parse(match: re.Match[str], raw: bytes) -> tuple[str, int, int, str]:
        place = f"{path}: {match[0].lstrip('/')}"
        if len(raw) > MAX_REVIEW_BYTES:
            raise UserError(f"{place} is longer than the limit of {MAX_REVIEW_BYTES:,} bytes.")
        return match[1].lower(), CLASSES.index(match[2].lower()), int(match[3]), decode(raw, place)

    if path.is_dir():
        for member in path.rglob("*"):
            if match := REVIEW.search(member.as_posix()):
                with member.open("rb") as file:
                    yield parse(match, file.read(MAX_REVIEW_BYTES + 1))
        return
    with tarfile.open(path) as archive:
        for entry in archive:
            if entry.isfile() and (match := REVIEW.search(entry.name)):
                yield parse(match, archive.extractfile(entry).read(MAX_REVIEW_BYTES + 1))  # type: ignore[union-attr]
        archive.fileobj.read(-1)  # gzip checks its checksum only at the very end


def tokenise(review: str) -> list[str]:
    """Lower-cased words and punctuation, without markup."""
    return WORD.findall(html.unescape(MARKUP.sub(" ", review)).lower().replace("’", "'"))
