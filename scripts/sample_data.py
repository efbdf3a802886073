"""Writes the samples of E2E and IMDB on which docs/results.md compares pretrained models.

python scripts/sample_data.py DIR    # into e2e/ and imdb/, as train.csv, valid.csv and test.csv
"""

import sys
import tarfile
from pathlib import Path

import pandas as pd

TRAINING_ROWS = 2000
REFERENCES = 4  # at most, for each held-out meaning of E2E


def e2e(folder: Path) -> dict[str, pd.DataFrame]:
    def held_out(name: str, meanings: int) -> pd.DataFrame:
        rows = pd.read_csv(folder / name).sample(frac=1, random_state=0)
        chosen = rows.mr.drop_duplicates().sort_values().sample(meanings, random_state=0)
        return rows[rows.mr.isin(chosen)].groupby("mr").head(REFERENCES)

    return {
        "train": pd.read_csv(folder / "trainset.csv.gz").sample(TRAINING_ROWS, random_state=0),
        "valid": held_out("devset.csv.gz", 40),
        "test": held_out("testset_w_refs.csv.gz", 150),
    }


def imdb(folder: Path) -> dict[str, pd.DataFrame]:
    reviews = []
    with tarfile.open(folder / "aclImdb_v1.tar.gz") as archive:
        for member in archive:
            match member.name.split("/"):
                case [_, split, "pos" | "neg" as label, _] if file := archive.extractfile(member):
                    reviews.append((split, file.read().decode(), label))
    rows = pd.DataFrame(sorted(reviews), columns=["split", "text", "label"])
    rows = rows.sample(frac=1, random_state=0).set_index("split")
    train, test = rows.loc["train"], rows.loc["test"]
    return {"train": train.head(TRAINING_ROWS), "valid": train.tail(300), "test": test.head(2000)}


if __name__ == "__main__":
    for name, sample in (("e2e", e2e), ("imdb", imdb)):
        Path(name).mkdir(exist_ok=True)
        for split, rows in sample(Path(sys.argv[1], name)).items():
            rows.to_csv(f"{name}/{split}.csv", index=False)
