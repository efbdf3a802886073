import gzip

import pytest

from dualsl.data.readers.lines import MAX_LINE_BYTES, aligned, stream_lines
from dualsl.errors import UserError

CLEAN = [("a b", "ä"), ("c", "d")]


def read(folder, x, y=b"\xc3\xa4\nd\n", name="x.txt"):
    (folder / name).write_bytes(x)
    (folder / "y.txt").write_bytes(y)
    return list(aligned([(path, stream_lines(path)) for path in (folder / name, folder / "y.txt")]))


@pytest.mark.parametrize("inside", ["\r", "\x85", "\u2028", "\x0c"])
def test_only_a_line_feed_ends_a_sentence(tmp_path, inside):
    assert read(tmp_path, f"a{inside}b\nc\n".encode()) == CLEAN


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbfa b\nc\n",
        b"a b\r\nc\r\n",
        b"a b\nc",
        b"a b\rc\r",
        b" a b\nc\n",
        b"a b \nc\n\n\n",
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    assert read(tmp_path, saved) == CLEAN


def test_compressed_and_decomposed_text(tmp_path):
    assert read(tmp_path, gzip.compress(b"a b\nc\n"), "a\u0308\nd".encode(), "x.GZ") == CLEAN


@pytest.mark.parametrize(
    ("saved", "name", "message"),
    [
        (b"a\nb\nc\n", "x.txt", r"x\.txt has 3 lines but .*y\.txt has 2"),
        ("a\né\n".encode("latin-1"), "x.txt", r"x\.txt, line 2: not UTF-8"),
        ("a\nb\n".encode("utf-16-le"), "x.txt", r"x\.txt, line 1: not UTF-8"),
        (gzip.compress(b"a\nb\n")[:-6], "x.gz", r"x\.gz cannot be read"),
        (b"PK\3\4\x14\0", "x.txt", "a workbook"),
        (b"<html>", "x.gz", r"x\.gz cannot be read"),
        (b"a\n" + b"b" * 2 * MAX_LINE_BYTES, "x.txt", "line 2: longer than the limit"),
    ],
    ids=["counts", "latin-1", "utf-16", "cut", "zip", "not-gzip", "long"],
)
def test_bad_files_are_named_with_the_cause(tmp_path, saved, name, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, saved, name=name)


def test_tabs_indentation_and_no_break_spaces_stay(tmp_path):
    lines = ["    a\tb  c", "\toui\xa0?"]
    assert [x for x, _ in read(tmp_path, " \r\n".join(lines).encode())] == lines


@pytest.mark.parametrize("letter", ["a", "é"])
@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_line_of_exactly_the_limit(tmp_path, letter, mark, end):
    line = letter * (MAX_LINE_BYTES // len(letter.encode()))
    assert read(tmp_path, f"{mark}{line}{end}c".encode()) == [(line, "ä"), ("c", "d")]
    with pytest.raises(UserError, match="line 1: longer than the limit"):
        read(tmp_path, f"{mark}{line}a{end}c".encode())


def test_empty_files_are_refused(tmp_path):
    with pytest.raises(UserError, match="no text"):
        read(tmp_path, b"\n", b"")
