"""Users' labelled text."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dualsl.data.documents.corpus import LabelledText
from dualsl.data.documents.tokens import tokenise
from dualsl.data.text.vocabulary import UNK
from dualsl.errors import UserError
from dualsl.reporting.caveats import caveats
from support import contents, facts_of, prepared_data

LABELS = ["spam"] * 60 + ["ham"] * 30 + ["eggs"] * 10
EXAMPLES = [(f"text number {n}", label) for n, label in enumerate(LABELS)]


def table(folder, examples, name="t.csv"):
    (folder / name).write_text("".join(f"{x},{y}\n" for x, y in [("Text", "Label"), *examples]))
    return folder / name


def text_data(folder, name="out", **files):
    return prepared_data(folder / name, "sentiment", files=files, vocabulary=200)


def test_unbalanced_classes_keep_their_shares_in_each_split_and_in_the_marginal(tmp_path):
    data = text_data(tmp_path, train=table(tmp_path, EXAMPLES))
    assert facts_of(data)["classes"] == ["eggs", "ham", "spam"]
    assert facts_of(data)["class_prior"] == pytest.approx([0.1, 0.3, 0.6])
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
        assert facts_of(other)["classes"] == facts_of(clean)["classes"]
    assert facts_of(other)["dropped"]["blank"] == 1


def test_copies_of_a_held_out_example_are_not_trained_on(tmp_path):
    data = text_data(tmp_path, train=table(tmp_path, EXAMPLES * 2))
    assert facts_of(data)["counts"] == {"train": 160, "valid": 20, "test": 20}
    assert facts_of(data)["overlap"] == {"valid": 0, "test": 0}


def test_given_splits_are_kept_in_order_and_their_overlap_counted(tmp_path):
    test = table(tmp_path, [("new", "spam"), ("", "ham"), EXAMPLES[-1]], "test.csv")
    (tmp_path / "more.txt").write_text("text text\nnew\n")
    files = {"valid": test, "test": test, "unpaired": tmp_path / "more.txt"}
    data = text_data(tmp_path, train=table(tmp_path, EXAMPLES), **files)
    assert data.splits["test"].y.values.tolist() == [2, 1, 0]
    assert facts_of(data)["overlap"]["test"] == 1
    assert (len(data.splits["train"]), len(data.all_text("x"))) == (100, 101)


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (EXAMPLES[:60], None, r"t\.csv has 1 classes"),
        ([(n, n % 1001) for n in range(3000)], None, "1,001 classes.*limit of 1,000"),
        ([(y, x) for x, y in EXAMPLES], None, "mostly used once.*--columns"),
        (EXAMPLES[58:62], None, "4 examples are too few.*at least 3"),
        (EXAMPLES, [("a", "hams")], r"test\.csv: unknown class 'hams'. Did you mean 'ham'"),
        (EXAMPLES, [("a", "")], r"test\.csv: no row has a label"),
        ([(n, y) for n, (_, y) in enumerate(EXAMPLES)], None, "texts are all numbers"),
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
        (["train/1.txt", "test/1.txt"], "holds splits, but they hold no folder for each class"),
        (["train/a/1.txt", "val/a/1.txt", "dev/a/1.txt"], "which of dev, train, val is which"),
        (
            ["a/1.txt", "b/1.docx"],
            "b: expected a folder for each class, with files that end in .txt",
        ),
        (["train/a/1.txt", "train/b/1.txt", "pred/1.txt"], "classes are pred, train or a, b"),
        ([f"{x}/{y}/1.txt" for x in ("uno", "dos") for y in "ab"], "classes are dos, uno or a, b"),
        (["a/train/1.txt", "a/test/1.txt", "b/1.txt"], "classes are a, b or test, train"),
        (["1.txt"], "expected a folder for each class"),
    ],
)
def test_bad_folders(tmp_path, paths, message):
    for path in (tmp_path / "in" / path for path in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text")
    with pytest.raises(UserError, match=message):
        text_data(tmp_path, train=tmp_path / "in")


def test_copies_in_other_case_spacing_or_markup_stay_in_one_split(tmp_path):
    forms = [str, str.upper, "<p class=a>{}</p>".format, lambda text: text.replace(" ", "  ")]
    examples = [(form(text), label) for text, label in EXAMPLES for form in forms]
    data = text_data(tmp_path, train=table(tmp_path, examples))
    assert facts_of(data)["counts"] == {"train": 320, "valid": 40, "test": 40}
    numbers = data.splits["train"].x.take(np.arange(320))[:, 2]
    assert set(numbers.unique(return_counts=True)[1].tolist()) == {4}


def test_reposts_that_differ_only_in_a_rare_word_stay_in_one_split(tmp_path):
    rows = [
        (f"post {n} is at https://t.co/q{n}x{copy}", n % 2) for n in range(50) for copy in range(4)
    ]
    files = {"train": table(tmp_path, rows)}
    splits = prepared_data(tmp_path / "out", "sentiment", files=files, min_count=2).splits
    for name in ("valid", "test"):  # no number of theirs was trained on
        assert splits[name].x.take(np.arange(len(splits[name])))[:, 1].tolist() == [UNK] * 16


def test_labels_in_other_scripts_and_spellings(tmp_path):
    labels = [
        "好评",
        "好评。",
        "مثبت",
        "مثبت\u200f",
        "Kızgın",
        "KIZGIN",
        "Pozitif",
        "POZITIF",
        "POZİTİF",
    ]
    rows = [(f"a{n}", labels[n % 9]) for n in range(45)]
    assert len(facts_of(text_data(tmp_path, train=table(tmp_path, rows)))["classes"]) == 4


def test_a_rare_class_is_in_each_split_or_is_named(tmp_path):
    labels = ["common"] * 1993 + ["five"] * 5 + ["two"] * 2
    data = text_data(tmp_path, train=table(tmp_path, [(f"a{n}", y) for n, y in enumerate(labels)]))
    counts = [
        np.bincount(split.y.values, minlength=3)[1:].tolist() for split in data.splits.values()
    ]
    assert counts == [[3, 1], [1, 0], [1, 1]]
    assert list(caveats(facts_of(data))) == ["Classes with no validation example: two."]


def test_a_thousand_classes_of_five(tmp_path):
    data = text_data(tmp_path, train=table(tmp_path, [(f"a{n}", n // 5) for n in range(5000)]))
    assert facts_of(data)["counts"] == {"train": 3000, "valid": 1000, "test": 1000}


def test_labels_are_compared_by_value(tmp_path):
    forms = [["0.0", "0.0", "0", "-0", '"0,0"'], ["10.0", "10.0", "1e1", "+10", "010"]]
    examples = [(f"a{n}", forms[n % 2][n % 5]) for n in range(50)]
    test = table(tmp_path, [("b", "10"), ("c", "0.00")], "test.csv")
    data = text_data(tmp_path, train=table(tmp_path, examples), test=test)
    assert (facts_of(data)["classes"], data.splits["test"].y.values.tolist()) == (
        ["0", "10"],
        [1, 0],
    )


def test_missing_values_and_a_row_of_totals_are_no_classes(tmp_path):
    rows = [(f"a{n}", n % 2) for n in range(40)] + [("b", "NA"), ("c", "nan"), ("d", "#DIV/0!")]
    facts = facts_of(text_data(tmp_path, train=table(tmp_path, [*rows, ("Total", 20)])))
    assert (facts["classes"], facts["dropped"]["blank"]) == (["0", "1"], 3)
    regions = [(f"a{n}", ["EU", "NA"][n % 2]) for n in range(40)] + [("b", "#N/A")]
    assert facts_of(text_data(tmp_path, "b", train=table(tmp_path, regions)))["classes"] == [
        "EU",
        "NA",
    ]


def parquet(path, labels, names=("negative", "positive")):
    rows = pa.table({"text": [f"{path.stem} {n}" for n in range(len(labels))], "label": labels})
    features = {"label": {"names": names, "_type": "ClassLabel"}} if names else {}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(rows.replace_schema_metadata(metadata), path)
    return path


def test_hugging_faces_class_names_and_unlabelled_rows(tmp_path):
    train = parquet(tmp_path / "train.parquet", [0, 1, -1] * 20)
    files = {"valid": table(tmp_path, [("a", 1), ("b", "Negative")])}
    data = text_data(tmp_path, train=train, test=parquet(tmp_path / "a.parquet", [1, -1]), **files)
    assert facts_of(data)["classes"] == ["negative", "positive"]
    assert (facts_of(data)["counts"], facts_of(data)["dropped"]["blank"]) == (
        {"train": 40, "valid": 2, "test": 1},
        20,
    )
    assert data.splits["valid"].y.values.tolist() == [1, 0]
    assert list(caveats(facts_of(data)))[-1] == "1 test rows have no label, and are left out."
    with pytest.raises(UserError, match=r"b\.parquet: no row has a label.*−1"):
        text_data(tmp_path, train=train, test=parquet(tmp_path / "b.parquet", [-1, -1]))
    numbers = table(tmp_path, [(f"a{n}", n % 2) for n in range(20)])
    data = text_data(tmp_path, "numbers", train=numbers, test=tmp_path / "a.parquet")
    assert data.splits["test"].y.values.tolist() == [1]
    plain = text_data(tmp_path, "plain", train=parquet(train, [0, 1, -1] * 20, names=None))
    assert facts_of(plain)["classes"] == ["-1", "0", "1"]


def test_a_header_is_not_taken_for_a_class(tmp_path):
    (tmp_path / "t.csv").write_text("body,tag\n" + "\n".join(map(",".join, EXAMPLES)))
    with pytest.raises(UserError, match="'body' and 'tag', looks like a header"):
        prepared_data(tmp_path, "sentiment", files={"train": tmp_path / "t.csv"}, columns=[1, 2])


@pytest.mark.parametrize(
    "spellings",
    [
        ["iyi kırık", "İyi Kırık", "İYİ KIRIK"],
        ["straße big", "STRASSE BIG", "STRAẞE Big"],
        ["οδος", "ΟΔΟΣ", "Οδοσ"],
    ],
)
def test_letter_case_changes_no_token(tmp_path, spellings):
    examples = [(f"{spellings[0]} {n}", label) for n, label in enumerate(LABELS)]
    data = text_data(tmp_path, train=table(tmp_path, examples))
    first, *others = (LabelledText.encode(data.sides["x"], text) for text in spellings)
    assert UNK not in first and others == [first] * 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<p class="a"><a href="b?c=1&d">the <b>ph</b>one</a></p>is<BR>bad', "the phone is bad"),
        ("<style>p {}</style><!-- a -->b<o:p></o:p>c<script>d()</script>", "b c"),
        ("rock&regular R&D &amp; &eacute;&#233; &regs;", "rock & regular r & d & éé & regs ;"),
        ("x<a and z=3 then w>2", "x < a and z = 3 then w > 2"),
        ("a<b and c>d <user> <3 x<y", "a < b and c > d < user > < 3 x < y"),
        ("<script> never closed <!-- nor this", "never closed < ! - - nor this"),
    ],
)  # fmt: skip
def test_markup_goes_and_what_resembles_it_stays(text, words):
    assert " ".join(tokenise(text)) == words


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
