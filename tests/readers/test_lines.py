import gzip

import pytest

from dualsl.errors import UserError
from dualsl.readers.lines import MAX_LINE_BYTES, aligned, stream_lines

CLEAN = [("a b", "ä"), ("c", "d")]


def read(folder, x, y=b"\xc3\xa4\nd\n", name="x.txt"):
    (folder / name).write_bytes(x)
    (folder / "y.txt").write_bytes(y)
    return list(aligned([(path, stream_lines(path)) for path in (folder / name, folder / "y.txt")]))


@pytest.mark.parametrize("inside", ["\r", "\x85", "\u2028", "\t", "\x0c"])
def test_only_a_line_feed_ends_a_sentence(tmp_path, inside):
    assert read(tmp_path, f"a{inside}b\nc\n".encode()) == CLEAN


@pytest.mark.parametrize(
    "saved", [b"\xef\xbb\xbfa b\nc\n", b"a b\r\nc\r\n", b"a b\nc", b"a b \nc\n\n\n"]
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
        (b"a\rb\r", "x.txt", "CR alone"),
        (b"<html>", "x.gz", r"x\.gz cannot be read"),
        (b"a\n" + b"b" * 2 * MAX_LINE_BYTES, "x.txt", "line 2: longer than the limit"),
    ],
    ids=["counts", "latin-1", "utf-16", "cut", "cr", "not-gzip", "long"],
)
def test_bad_files_are_named_with_the_cause(tmp_path, saved, name, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, saved, name=name)


def test_empty_files_are_refused(tmp_path):
    with pytest.raises(UserError, match="no text"):
        read(tmp_path, b"\n", b"")
