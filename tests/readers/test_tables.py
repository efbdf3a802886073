import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualsl.errors import UserError
from dualsl.readers.tables import Columns, read_table

ROWS = [("Hello, you", "Hallo; du"), ('He said "no"', "NA"), ("null", "Grüße")]
CLEAN = 'en,de\n"Hello, you",Hallo; du\n"He said ""no""",NA\nnull,Grüße\n'
TABS = "".join(f"{x}\t{y}\n" for x, y in ROWS)


def read(folder, text, name="t.csv", chosen=None):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(read_table(folder / name, Columns((["en"], ["de"]), chosen, bare_pairs=True), 100))


def saved(separator, header=("en", "de"), rows=ROWS, **options):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, **options).writerows([header, *rows])
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", CLEAN),
        ("t.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip()),
        ("t.csv", saved(";")),
        ("t.csv", saved("|")),
        ("t.csv", saved(",", (" EN", "De "))),
        ("t.csv", "\n,\n" + CLEAN.replace("NA\n", "NA\n\n,\n") + "\n\n"),
        ("t.csv", "My corpus, 2024\n\n" + CLEAN),
        ("t.csv", "sep=;\nMy corpus;;\n" + saved(";")),
        ("t.csv", saved(",", ("id", "de", "en"), [(1, y, x) for x, y in ROWS])),
        ("t.csv", CLEAN.replace("Hello, you", "Hello,\nyou")),
        ("t.csv.gz", gzip.compress(CLEAN.encode())),
        ("t.tsv", saved("\t").replace("Hello, you", '"Hello, you"')),
        ("t.tsv", saved("\t").replace("Hallo; du", '"Hallo;\ndu"')),
        ("t.txt", "Title\nen\tde\n" + TABS.replace("Hello, ", "Hello,\u2028").replace("; ", ";\r")),
        ("t.tsv", saved("\t")),
        ("t.tsv", saved("\t", quoting=csv.QUOTE_ALL)),
        ("t.tsv", saved("\t").replace("Hello, you", '"Hello,\tyou"')),
        ("t.jsonl", "\ufeff" + "\r\n\r\n".join(json.dumps({"EN": x, "de": y}) for x, y in ROWS)),
        ("t.json", "\n".join(json.dumps({"translation": {"de": y, "en": x}}) for x, y in ROWS)),
        ("t.parquet", pd.DataFrame(ROWS, columns=["en", "De"]).to_parquet()),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_as_people_save_them(tmp_path, name, text):
    assert read(tmp_path, text, name) == ROWS


def test_bare_quotes_in_tab_separated_text_are_text(tmp_path):
    rows = [('"Hello.', '"Hallo.'), ('Bye."', 'Tschüss."'), ('"Yes."', '"Ja."')]
    assert read(tmp_path, "en\tde\n" + "\t".join(rows[2]), "t.tsv") == rows[2:]
    assert read(tmp_path, "\n".join(map("\t".join, rows)), "t.tsv") == rows


CELLS = st.text('ab ,;"|\n', min_size=1, max_size=6).map(lambda cell: f"a{cell}")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;|"))
def test_whatever_the_csv_module_writes(tmp_path_factory, rows, separator):
    expected = [tuple(" ".join(cell.split()) for cell in row) for row in rows]
    assert read(tmp_path_factory.getbasetemp(), saved(separator, rows=rows)) == expected


def test_columns_by_name_and_by_position(tmp_path):
    assert read(tmp_path, saved(",", ("English", "German")), chosen=["english", "german"]) == ROWS
    assert read(tmp_path, "a,b,c\nd,e,f", chosen=["3", "1"]) == [("c", "a"), ("f", "d")]


def test_positions_skip_a_known_header_and_serve_for_records(tmp_path):
    assert read(tmp_path, CLEAN, chosen=["1", "2"]) == ROWS
    assert read(tmp_path, '{"a": "x", "b": "y"}', "t.jsonl", ["2", "1"]) == [("y", "x")]
    with pytest.raises(UserError, match="could be the separator"):
        read(tmp_path, "a, b;c\nd, e;f", chosen=["1", "2"])


def test_rows_above_one_that_looks_like_a_header_are_kept(tmp_path):
    assert read(tmp_path, "Hi.\tHallo.\nen\tde\n", "t.tsv") == [("Hi.", "Hallo."), ("en", "de")]


def test_numbers_and_nulls(tmp_path):
    frame = pd.DataFrame({"en": ["a", "b", "c"], "de": [1, None, 2.5]})
    assert read(tmp_path, frame.to_parquet(), "t.parquet") == [("a", "1"), ("b", ""), ("c", "2.5")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "t.csv",
            saved(",", ("English", "German")),
            "no columns 'en' and 'de'.*'English'.*--columns",
        ),
        ("t.tsv", "text.en\ttext/de\n" + TABS, "no columns"),
        ("t.csv", "review,positive?\nFine.,1\n", "no columns"),
        ("t.tsv", "A title\n" + TABS, "starts with 'A title'"),
        ("t.csv", CLEAN + "a, b,c\n", "line 5: 3 cells, where 2 belong"),
        ("t.csv", CLEAN + "a\n", "line 5: 1 cells"),
        ("t.csv", CLEAN + '"a,b\nc,d\n', "line 5: bad quoting"),
        ("t.csv", CLEAN.encode("cp1252"), "line 4: not UTF-8"),
        ("t.tsv", TABS.encode("utf-16"), "not UTF-8"),
        ("t.csv", CLEAN.replace("\n", "\r"), "CR alone"),
        ("t.csv", CLEAN + "a," + "b" * 101, "row 5: a cell is longer than the limit of 100"),
        ("t.csv", "a" * 2_000_000, "line 1: longer than the limit"),
        ("t.csv", "en,de\n", "no rows"),
        ("t.csv", "", "no rows"),
        ("t.json", '[{"en": "a", "de": "b"}]', "line 1: not a JSON object"),
        ("t.jsonl", '{"en": "a", "de": "b"}\n{"en": "a"}', "row 2, has no columns"),
        ("t.jsonl", '{"en": ["a"], "de": "b"}', "row 1: a list where text"),
        ("t.jsonl", '{"en": "\\ud83d", "de": "b"}', "half of an escaped character"),
        ("t.parquet", CLEAN, "cannot be read as Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_bad_tables_are_named_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(tmp_path, text, name)
