"""The Large Movie Review Dataset (Maas et al. 2011), from its archive or an extracted folder."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dualsl.data.readers.lines import read_document
from dualsl.data.readers.opening import archived_files, reading
from dualsl.errors import UserError
from dualsl.files import files_under

CLASSES = ("neg", "pos")
REVIEWS_A_FOLDER = 12_500

REVIEW = re.compile(r"(?:^|/)(train|test)/(neg|pos)/(\d+)_\d+\.txt$", re.IGNORECASE)


def read_reviews(path: Path, expected: int = REVIEWS_A_FOLDER) -> dict[str, list[tuple[str, int]]]:
    """Each split's (text, label), ordered by label and then ID, however they are stored."""
    with reading(path):
        reviews = sorted(find_reviews(path))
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
        split: [(text, label) for its_split, label, _, text in reviews if its_split == split]
        for split in ("train", "test")
    }


def find_reviews(path: Path) -> Iterator[tuple[str, int, int, str]]:
    def parse(match: re.Match[str], file: IO[bytes]) -> tuple[str, int, int, str]:
        text = read_document(file, f"{path}: {match[0].lstrip('/')}")
        return match[1].lower(), CLASSES.index(match[2].lower()), int(match[3]), text

    if path.is_dir():
        for member in files_under(path):
            if match := REVIEW.search(member.as_posix()):
                with member.open("rb") as opened:
                    yield parse(match, opened)
        return
    for name, file in archived_files(path):
        if match := REVIEW.search(str(name)):
            yield parse(match, file)
