"""The public corpora, from a local server with small archives of the real layout."""

import gzip
import io
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from dualsl.digests import digest_file
from dualsl.files import read_json, read_lines
from dualsl.workflow import download
from dualsl.workflow.plan import make_plan
from support import configured, run_in_process


def text(name, code, count=3):
    return "".join(f"{name} {code} {n}\n" for n in range(count)).encode()


def segments(name, code):
    lines = "".join(f'<seg id="{n}">{name} {code} & {n}</seg>\n' for n in range(2))
    return f'<refset>\n<doc sysid="ref" docid="a">\n{lines}</doc>\n</refset>\n'.encode()


def pairs(pattern, name, *others):
    return {
        pattern.format(other=other, code=code): text(name, code)
        for other in others
        for code in ("en", other)
    }


def zipped(members):
    return {name: gzip.compress(content) for name, content in members.items()}


SETS = [
    ("newstest2014", "de"),
    ("newstest2014", "fr"),
    ("newsdev2017", "zh"),
    ("newstest2017", "zh"),
]
ARCHIVES = {
    "training-parallel-europarl-v7.tgz": pairs(
        "training/europarl-v7.{other}-en.{code}", "europarl", "de", "fr", "cs"
    ),
    "training-parallel-commoncrawl.tgz": pairs("commoncrawl.{other}-en.{code}", "crawl", "de", "fr")
    | {"commoncrawl.de-en.de": b"broken \xff\n" + b"long " * 5000 + b"\ncrawl de 2\n"},
    "training-parallel-nc-v9.tgz": pairs(
        "training/news-commentary-v9.{other}-en.{code}", "news\rtoday", "de", "fr"
    ),
    "training-parallel-un.tgz": pairs("un/undoc.2000.{other}-en.{code}", "un", "fr"),
    "training-giga-fren.tar": zipped(pairs("giga-fren.release2.fixed.{code}.gz", "giga", "fr")),
    "training-parallel-nc-v12.tgz": pairs(
        "training/news-commentary-v12.{other}-en.{code}", "我们喜欢", "zh"
    ),
    "dev.tgz": pairs("./dev/newstest2012.{code}", "twelve", "de", "fr")
    | pairs("dev/newstest2013.{code}", "thirteen", "de", "fr")
    | {f"dev/{name}-{code}en-src.{code}.sgm": segments(name, code) for name, code in SETS}
    | {f"dev/{name}-{code}en-ref.en.sgm": segments(name, "en") for name, code in SETS},
    "bitexts.tgz": {
        f"bitexts.selected/{name}.{code}.gz": gzip.compress(b"l&apos; " + text(name, code, 1))
        for name in ("ep7_pc45", "nc9", "dev08_11", "crawl", "ccb2_pc30", "un2000_pc34")
        for code in ("en", "fr")
    },
}


@pytest.fixture
def served(in_tmp_path, monkeypatch):
    """The server's folder, and a function that downloads and prepares one experiment."""
    (folder := in_tmp_path / "served").mkdir()
    for name, members in ARCHIVES.items():
        with tarfile.open(folder / name, "w:gz" if name.endswith("gz") else "w") as archive:
            for member, content in members.items():
                entry = tarfile.TarInfo(member)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    (folder / "news.2012.en.shuffled.gz").write_bytes(gzip.compress(text("alone", "en", 5)))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    def prepare(name, preset="paper", **changes):
        settings = {"preset": preset, "experiments": [name], name: {"data": changes}}
        plan = make_plan(configured(**settings))
        job = f"{name}/prepare/data"
        assert not plan.specs[job].needs and set(plan.downloads_of(job)) == set(plan.downloads)
        for path, (need, *copies) in plan.downloads.items():
            words = []
            for url, sha256 in zip(copies[::2], copies[1::2], strict=True):
                file = folder / url.rpartition("/")[2]
                words.append(f"http://127.0.0.1:{server.server_port}/{file.name}")
                words.append(digest_file(file) if sha256 != "-" and file.exists() else sha256)
            Path(path).unlink(missing_ok=True)
            download.main(path, need, *words)
        output = run_in_process(until=job, **settings).specs[job].output
        return output, read_json(output / "data.json")

    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield folder, prepare
        server.shutdown()


def test_english_german(served):
    output, facts = served[1]("en-de")
    assert facts["counts"] == {"train": 7, "valid": 6, "test": 2}
    assert facts["dropped"]["blank"] == 2  # the broken line and the endless one
    assert read_lines(output / "valid.y.txt")[2:4] == ["twelve de 2", "thirteen de 0"]
    assert read_lines(output / "test.x.txt") == ["newstest2014 en & 0", "newstest2014 en & 1"]


def test_a_mirrors_zip_stands_for_the_archive_and_quotes_are_made_plain(served):
    folder, prepare = served
    name = "training-parallel-europarl-v7"
    with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
        archive.writestr("training/europarl-v7.de-en.en", "It’s “zipped”\n")
        archive.writestr("training/europarl-v7.de-en.de", "Es ist „gepackt“\n")
    output, facts = prepare("en-de")
    assert zipfile.is_zipfile(f"downloads/wmt/{name}.tgz") and facts["counts"]["train"] == 5
    assert 'It\'s "zipped"' in read_lines(output / "train.x.txt")
    assert 'Es ist "gepackt"' in read_lines(output / "train.y.txt")


def test_english_french_takes_the_selection_or_else_filters_the_full_corpora(served):
    folder, prepare = served
    output, facts = prepare("en-fr")
    assert (facts["counts"]["train"], facts["unpaired"]) == (6, {"x": 5, "y": 0})
    assert facts["label"] == "WMT14 (test set: newstest2014), Schwenk's selection"
    assert read_lines(output / "vocabulary.y.txt")[:3] == ["0", "fr", "l'"]

    (folder / "bitexts.tgz").write_text("<html>This domain is for sale</html>")
    output, facts = prepare("en-fr")
    assert facts["counts"]["train"] == 15
    assert {"europarl", "crawl", "today", "un", "giga"} <= set(
        read_lines(output / "vocabulary.x.txt")
    )
    _, facts = prepare("en-fr", max_pairs=12)
    assert facts["label"].endswith("a seeded choice of 12 training pairs")


def test_english_chinese_says_whose_data_it_is_and_takes_nists_sets(served):
    for name in ("mt08.zh", "mt08.ref0", "mt08.ref1"):
        Path(name).write_bytes(text(name, "x"))
    nist = [["mt08.ref0", "mt08.ref1"], "mt08.zh"]
    output, facts = served[1]("en-zh", files={"test": nist, "further_tests": {"mt12": nist}})
    assert facts["counts"] == {"train": 3, "valid": 2, "test": 3, "mt12": 3}
    assert facts["label"] == "WMT17 News Commentary, not the paper's data (test set: mt08.zh)"
    assert {"我们", "喜欢"} <= set(read_lines(output / "vocabulary.y.txt"))


def test_tatoeba_is_split_here_and_its_digest_recorded(served):
    folder, prepare = served
    with zipfile.ZipFile(folder / "cmn-eng.zip", "w") as archive:
        archive.writestr("cmn.txt", "".join(f'"Hi {n}.\t你好{n}。\tCC-BY\n' for n in range(50)))
    output, facts = prepare("en-zh", preset="small")
    assert facts["counts"] == {"train": 40, "valid": 5, "test": 5}
    recorded = read_json(output / "provenance.json")["inputs"]
    assert list(recorded.values()) == [digest_file(folder / "cmn-eng.zip")]
