"""Users' labelled text and images."""

import numpy as np
import pytest
from PIL import Image

from dualsl.errors import UserError
from dualsl.tasks.sentiment.tokens import tokenise
from support import contents, prepared_data

LABELS = ["spam"] * 60 + ["ham"] * 30 + ["eggs"] * 10
EXAMPLES = [(f"text number {n}", label) for n, label in enumerate(LABELS)]


def table(folder, examples, name="t.csv"):
    (folder / name).write_text("".join(f"{x},{y}\n" for x, y in [("Text", "Label"), *examples]))
    return folder / name


def text_data(folder, name="out", **files):
    return prepared_data(folder / name, "sentiment", files=files, vocabulary=200)


def test_unbalanced_classes_keep_their_shares_in_each_split_and_in_the_marginal(tmp_path):
    data = text_data(tmp_path, train=table(tmp_path, EXAMPLES))
    assert data.facts["classes"] == ["eggs", "ham", "spam"]
    assert data.facts["class_prior"] == pytest.approx([0.1, 0.3, 0.6])
    counts = [np.bincount(split.y.values).tolist() for split in data.splits.values()]
    assert counts == [[8, 24, 48], [1, 3, 6], [1, 3, 6]]


def test_folders_another_order_and_another_case_give_the_same_data(tmp_path):
    clean = text_data(tmp_path, train=table(tmp_path, EXAMPLES))
    for number, (text, label) in enumerate(EXAMPLES):
        (tmp_path / "classes" / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "classes" / label / f"{number}.TXT").write_text(f"\ufeff{text}\r\n", "utf-8")
    for stray in (".DS_Store", "ham/._1.txt", "README.txt", "ham/Thumbs.db"):
        (tmp_path / "classes" / stray).write_bytes(b"\0\xff")
    shuffled = table(
        tmp_path, [*EXAMPLES[:0:-1], ("text number 0", " Ｓpam."), ("lost", "")], "u.csv"
    )
    for name, path in {"folders": tmp_path / "classes", "shuffled": shuffled}.items():
        other = text_data(tmp_path, name, train=path)
        assert contents(other.folder) == contents(clean.folder)
        assert other.facts["classes"] == clean.facts["classes"]
    assert other.facts["dropped"]["blank"] == 1


def test_copies_of_a_held_out_example_are_not_trained_on(tmp_path):
    data = text_data(tmp_path, train=table(tmp_path, EXAMPLES * 2))
    assert data.facts["counts"] == {"train": 120, "valid": 20, "test": 20}
    assert data.facts["overlap"] == {"valid": 0, "test": 0}


def test_given_splits_are_kept_in_order_and_their_overlap_counted(tmp_path):
    test = table(tmp_path, [("new", "spam"), ("", "ham"), EXAMPLES[-1]], "test.csv")
    (tmp_path / "more.txt").write_text("text text\nnew\n")
    files = {"valid": test, "test": test, "unpaired": tmp_path / "more.txt"}
    data = text_data(tmp_path, train=table(tmp_path, EXAMPLES), **files)
    assert data.splits["test"].y.values.tolist() == [2, 1, 0]
    assert data.facts["overlap"]["test"] == 1
    assert (len(data.splits["train"]), len(data.all_text("x"))) == (100, 101)


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (EXAMPLES[:60], None, r"t\.csv has 1 classes"),
        ([(n, n % 1001) for n in range(3000)], None, "1,001 classes.*limit of 1,000"),
        ([(y, x) for x, y in EXAMPLES], None, "mostly used once.*--columns"),
        (EXAMPLES[58:62], None, "4 examples are too few"),
        (EXAMPLES, [("a", "hams")], r"test\.csv: unknown class 'hams'. Did you mean 'ham'"),
        (EXAMPLES, [("a", "")], r"test\.csv: 'a' has no label"),
    ],
)
def test_bad_labels(tmp_path, train, test, message):
    with pytest.raises(UserError, match=message):
        text_data(
            tmp_path, train=table(tmp_path, train), test=test and table(tmp_path, test, "test.csv")
        )


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["train/a/1.txt", "test/a/1.txt"], "holds splits, not classes"),
        (
            ["a/1.txt", "b/1.docx"],
            "b: expected a folder for each class, with files that end in .txt",
        ),
        (["1.txt"], "expected a folder for each class"),
    ],
)
def test_bad_folders(tmp_path, paths, message):
    for path in (tmp_path / "in" / path for path in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text")
    with pytest.raises(UserError, match=message):
        text_data(tmp_path, train=tmp_path / "in")


def test_images_of_mixed_sizes_are_never_enlarged_past_the_largest(tmp_path):
    for number in range(40):
        (folder := tmp_path / "in" / ["dark", "light"][number // 20]).mkdir(
            parents=True, exist_ok=True
        )
        Image.new("L", (5 + number % 10, 9), 6 * number).save(
            folder / f"{number}.{['png', 'BMP'][number % 2]}"
        )
    data = prepared_data(tmp_path / "out", "images", files={"train": tmp_path / "in"})
    assert (data.facts["shape"], data.facts["counts"]["train"]) == ([3, 16, 16], 32)
    for split in data.splits.values():
        assert ((split.x.values[:, 0, 0, 0] >= 120) == split.y.values).all()


def test_words_of_other_scripts():
    assert tokenise("यह अच्छी है। Très bien, 好看!") == [
        "यह",
        "अच्छी",
        "है",
        "।",
        "très",
        "bien",
        ",",
        "好",
        "看",
        "!",
    ]
