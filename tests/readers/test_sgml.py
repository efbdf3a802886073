import pytest

from dualsl.data.readers.sgml import read_segments
from dualsl.errors import UserError


def test_each_translator_is_a_set_of_references(tmp_path):
    documents = [
        f'<DOC docid="{doc}" sysid="{who}">\n<p>\n'
        f"<seg id=1> {who} {doc}: R&D &amp; x < y </seg>\n</p></DOC>"
        for doc in "12"
        for who in "ab"
    ]
    (tmp_path / "a.sgm").write_text("\n".join(['<refset setid="x">', *documents, "</refset>"]))
    expected = [[f"{who} {doc}: R&D & x < y" for doc in "12"] for who in "ab"]
    assert [list(own.values()) for own in read_segments(tmp_path / "a.sgm")] == expected


def test_a_file_without_segments(tmp_path):
    (tmp_path / "a.sgm").write_text("<html>Not found</html>")
    with pytest.raises(UserError, match=r"a\.sgm holds no <seg>"):
        read_segments(tmp_path / "a.sgm")
