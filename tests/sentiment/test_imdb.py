import tarfile

import pytest

from dualsl.data.documents.imdb import read_reviews
from dualsl.data.documents.tokens import shorten, tokenise
from dualsl.data.prepared import hold_out
from dualsl.errors import UserError

IDS = (10, 2)


@pytest.fixture
def extracted(tmp_path):
    root = tmp_path / "aclImdb"
    for folder in ("train/pos", "train/neg", "test/pos", "test/neg", "train/unsup"):
        (root / folder).mkdir(parents=True)
        for number in IDS:
            (root / folder / f"{number}_7.txt").write_text(
                f"{folder}\x85{number}", encoding="utf-8"
            )
        (root / folder / ".DS_Store").write_bytes(b"\0\xff")
        (root / folder / "._2_7.txt").write_bytes(b"\0\xff")
    return root


def archive_of(folder):
    with tarfile.open(folder.with_suffix(".tar.gz"), "w:gz") as archive:
        archive.add(folder, folder.name)
    return folder.with_suffix(".tar.gz")


def test_folder_and_archive_give_the_same_reviews_without_strays(extracted):
    reviews = read_reviews(extracted, expected=2)
    assert reviews["test"] == [
        (f"test/{name} {number}", label)
        for label, name in enumerate(["neg", "pos"])
        for number in (2, 10)
    ]
    assert read_reviews(archive_of(extracted), expected=2) == reviews


@pytest.mark.parametrize(
    ("missing", "found"), [("*/neg/*", "0 in train/neg"), ("test/pos/2_*", "1 in test/pos")]
)
def test_one_class_or_half_extracted(extracted, missing, found):
    for path in extracted.glob(missing):
        path.unlink()
    with pytest.raises(UserError, match=f"expected 2 reviews in each folder.*{found}"):
        read_reviews(extracted, expected=2)


def test_a_review_left_empty_by_a_failed_extraction(extracted):
    (extracted / "test/neg/2_7.txt").write_bytes(b"")
    with pytest.raises(UserError, match="1 in test/neg"):
        read_reviews(extracted, expected=2)


def test_an_archive_cut_short(extracted):
    archive = archive_of(extracted)
    archive.write_bytes(archive.read_bytes()[:300])
    with pytest.raises(UserError, match=r"aclImdb\.tar\.gz cannot be read"):
        read_reviews(archive, expected=2)


def test_markup_is_removed_and_other_text_kept():
    words = tokenise("Don't go.<br /><br /><i>Bad</i> &amp; dull... 3<5 but 7>2")
    assert " ".join(words) == "don't go . bad & dull ... 3 < 5 but 7 > 2"


def test_a_long_review_keeps_its_opening_and_close():
    assert "".join(shorten(list("abcdefghijkl"), 8)) == "abghijkl"
    assert shorten(list("abc"), 8) == shorten(list("abc"), None) == list("abc")


def test_the_validation_reviews_are_fixed_and_held_out():
    parts = hold_out(25_000, 3750)
    assert len(parts["valid"]) == 3750
    assert sorted([*parts["train"], *parts["valid"]]) == list(range(25_000))
    assert hold_out(10, 3)["valid"].tolist() == [2, 8, 4]  # NumPy's legacy stream for seed 0


def test_the_real_archive(shared_data):
    reviews = read_reviews(shared_data / "imdb/aclImdb_v1.tar.gz")
    texts = [text for split in reviews.values() for text, _ in split]
    assert len(texts) == 50_000
    assert sum("<br />" in text for text in texts) == 29_200
