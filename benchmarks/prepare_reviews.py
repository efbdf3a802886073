"""Times the preparation of a table of 250,000 reviews, and measures its memory.

    python benchmarks/prepare_reviews.py DATA/imdb/aclImdb_v1.tar.gz

They are five copies of IMDB's, each with a first word of its own. Needs Linux.
"""

import csv
import sys
import tempfile
from itertools import chain, product
from pathlib import Path

from prepare import time_preparation

from dualsl.data.documents.imdb import read_reviews

MOST_GB = 0.6


def write_table(archive: Path, path: Path) -> None:
    reviews = chain(*read_reviews(archive).values())
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["text", "label"])
        for word, (text, label) in product(["Well", "So", "Now", "Yes", "Look"], reviews):
            table.writerow([f"{word}, {text}", label])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_table(Path(sys.argv[1]), Path(scratch, "reviews.csv"))
        data = {"corpus": "files", "files": {"train": "reviews.csv"}}
        config = {"preset": "small", "experiments": ["sentiment"], "sentiment": {"data": data}}
        seconds, memory = time_preparation(Path(scratch), config, "1")
    print(f"250,000 reviews: {seconds:.1f} s, {memory:.2f} GB")
    if memory > MOST_GB:
        sys.exit(f"over the limit of {MOST_GB} GB")
