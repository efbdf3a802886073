import csv
import gzip
import io
import json
import re

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualsl.data.readers.column_choice import Columns
from dualsl.data.readers.tables import select_columns, text_rows
from dualsl.errors import UserError

ROWS = [("Hello, you", "Hallo; du"), ('He said "no"', "NA"), ("null", "Grüße")]
CLEAN = 'en,de\n"Hello, you",Hallo; du\n"He said ""no""",NA\nnull,Grüße\n'
TABS = "".join(f"{x}\t{y}\n" for x, y in ROWS)


def read_path(path, chosen=None, languages=("en", "de")):
    return list(text_rows(path, select_columns(path, Columns(chosen, languages)), 100))


def read(folder, text, name="t.csv", chosen=None, languages=("en", "de")):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_path(folder / name, chosen, languages)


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
        ("t.csv", saved(",", ("en", "de", "Notes\n(optional)"), [(*row, "") for row in ROWS])),
        ("t.csv", saved(",", ("source", "en", "target"), [("http://a.b", *row) for row in ROWS])),
        ("t.csv", CLEAN.replace("\n", "\r")),
        ("t.csv", 'en, de\n"Hello, you", "Hallo; du"\n"He said ""no""", NA\nnull, Grüße'),
        ("t.csv", saved(",", ("English", "German"))),
        ("t.csv", saved(",", ("eng_Latn", "deu_Latn"))),
        ("t.csv", saved(",", ("translation.en", "translation.de"))),
        ("t.json", json.dumps([{"en": x, "de": y} for x, y in ROWS], indent=1)),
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
        ("t.jsonl", "\ufeff" + "\r\n\r\n".join(json.dumps({"EN": x, "de": y}) for x, y in ROWS)),
        ("t.json", "\n".join(json.dumps({"translation": {"de": y, "en": x}}) for x, y in ROWS)),
        ("t.parquet", pd.DataFrame(ROWS, columns=["en", "De"]).to_parquet()),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_as_people_save_them(tmp_path, name, text):
    assert read(tmp_path, text, name) == ROWS


def test_a_quoted_tab_stays_in_its_cell(tmp_path):
    assert read(tmp_path, 'en\tde\n"a\tb"\tc', "t.tsv") == [("a\tb", "c")]


def test_quotes_around_every_cell_are_not_text(tmp_path):
    rows = [("Yes.", "Ja."), *ROWS]
    assert read(tmp_path, saved("\t", rows[0], ROWS, quoting=csv.QUOTE_ALL), "t.tsv") == rows


def test_bare_quotes_in_tab_separated_text_are_text(tmp_path):
    rows = [('"Hello.', '"Hallo.'), ('Bye."', 'Tschüss."'), ('"Yes."', '"Ja."')]
    assert read(tmp_path, "en\tde\n" + "\t".join(rows[2]), "t.tsv") == rows[2:]
    assert read(tmp_path, "\n".join(map("\t".join, rows)), "t.tsv") == rows


CELLS = st.text('ab ,;"|\n', min_size=1, max_size=6).map(lambda cell: f"a{cell}")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;|"))
def test_whatever_the_csv_module_writes(tmp_path_factory, rows, separator):
    expected = [tuple(re.sub("\n+", " ", cell).rstrip() for cell in row) for row in rows]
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


@pytest.mark.parametrize("identifier", [7, "7", "row-a"])
def test_a_row_number_named_id_is_not_indonesian(tmp_path, identifier):
    nested = {"id": identifier, "translation": {"en": "Book.", "id": "Buku."}}
    tables = {
        "t.jsonl": json.dumps(nested),
        "t.parquet": pd.DataFrame([nested]).to_parquet(),
        "t.csv": f"id,source,target\n{identifier},Book.,Buku.",
        "u.csv": f"id,English,Indonesian\n{identifier},Book.,Buku.",
    }
    for name, text in tables.items():
        assert read(tmp_path, text, name, languages=["en", "id"]) == [("Book.", "Buku.")]
    assert read(tmp_path, tables["t.jsonl"], "t.jsonl", ["en", "id"]) == [("Book.", "Buku.")]


@pytest.mark.parametrize(
    ("header", "languages", "expected"),
    [
        ("source,en,de", ["en", "de"], ("b", "c")),
        ("review,text,sentiment", [], ("b", "c")),
        ("text,category,label", [], ("a", "c")),
    ],
)
def test_the_strongest_names_win(tmp_path, header, languages, expected):
    assert read(tmp_path, f"{header}\na,b,c", languages=languages) == [expected]


def test_codes_regions_and_nested_fields_do_not_mislead(tmp_path):
    assert read(tmp_path, "id,en,ind\ndoc_8a,a,b", languages=["en", "id"]) == [("a", "b")]
    assert read(tmp_path, "zh_TW,zh_CN\na,b", languages=["zh-CN", "zh-TW"]) == [("b", "a")]
    with pytest.raises(UserError, match="no columns 'en' and 'pt-br'"):
        read(tmp_path, "en,pt_PT\na,b", languages=["en", "pt-BR"])
    rows = [{"text": "a", "user": {"label": "b"}}, {"Text": "c", "sentiment": "d"}]
    text = "\n".join(map(json.dumps, rows))
    assert read(tmp_path, text, "t.jsonl", languages=[]) == [("a", ""), ("c", "d")]


def test_a_merged_label_stands_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [("text", "label"), ("a", "pos"), ("b", None), ("c", None)]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "a.xlsx")
    assert read_path(tmp_path / "a.xlsx", languages=[]) == [("a", "pos"), ("b", "pos"), ("c", "")]


def test_equally_likely_columns_are_offered(tmp_path):
    with pytest.raises(UserError, match=r"--columns.*'review' 'sentiment'.*'review' 'category'"):
        read(tmp_path, "review,sentiment,category\na,b,c", languages=[])


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    table = [["My corpus"], [], [None, "DE", "en"], *([None, y, x] for x, y in ROWS), [], [0, 1, 2]]
    path = workbook(tmp_path / "a.XLSX", notes=[["Read me"]], data=table)
    assert read_path(path) == [*ROWS, ("2", "1")]
    path = workbook(tmp_path / "b.xlsx", train=table, test=[("en", "de"), ROWS[0]])
    with pytest.raises(UserError, match=r"several sheets.*'train', 'test'.*b\.xlsx/train"):
        read_path(path)
    assert read_path(path / "test") == ROWS[:1]
    with pytest.raises(UserError, match="unknown sheet 'tset'"):
        read_path(path / "tset")


def test_numbers_and_nulls(tmp_path):
    frame = pd.DataFrame({"en": ["a", "b", "c"], "de": [1, None, 2.5]})
    assert read(tmp_path, frame.to_parquet(), "t.parquet") == [("a", "1"), ("b", ""), ("c", "2.5")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "t.csv",
            saved(",", ("Original", "German")),
            "no columns 'en' and 'de'.*'Original'.*--columns",
        ),
        ("t.tsv", "text.en\ttext/de\n" + TABS, "no columns"),
        ("t.csv", "review,positive?\nFine.,1\n", "no columns"),
        ("t.tsv", "A title\n" + TABS, "starts with 'A title'"),
        ("t.csv", CLEAN + "a, b,c\n", "line 5: 3 cells, where 2 belong"),
        ("t.csv", CLEAN + "a\n", "line 5: 1 cells"),
        ("t.csv", CLEAN + '"a,b\nc,d\n', "line 5: bad quoting"),
        ("t.csv", CLEAN.encode("cp1252"), "line 4: not UTF-8.*Windows-1252.*CSV UTF-8"),
        ("t.tsv", TABS.encode("utf-16"), "not UTF-8.*Unicode Text.*CSV UTF-8"),
        ("t.tmx", '<?xml version="1.0"?>\n<tmx version="1.4">', "is XML, as TMX is.*CSV UTF-8"),
        ("t.xlsx", CLEAN, "cannot be read as a workbook"),
        ("t.csv", "en,de,EN\na,b,c", r"not clear which.*'en' 'de' .*1 2.*'EN' 'de' .*3 2"),
        ("t.csv", CLEAN + "a," + "b" * 101, "row 5: a cell is longer than the limit of 100"),
        ("t.csv", "a" * 2_000_000, "line 1: longer than the limit"),
        ("t.csv", "en,de\n", "no rows"),
        ("t.csv", "", "no rows"),
        ("t.json", '[{"en": "a", "de": "b"}', "not a list of JSON objects"),
        ("t.jsonl", '{"en": "a", "de": "b"}\n[1]', "line 2: not a JSON object"),
        ("t.jsonl", '{"en": "a", "de": "b"}\n{"fr": "a"}', "row 2, has no columns"),
        ("t.jsonl", '{"en": ["a"], "de": "b"}', "row 1: a list where text"),
        ("t.jsonl", '{"en": "\\ud83d", "de": "b"}', "half of an escaped character"),
        ("t.parquet", CLEAN, "cannot be read as Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_bad_tables_are_named_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(tmp_path, text, name)
