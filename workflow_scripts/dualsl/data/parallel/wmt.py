"""The WMT corpora: where they are published, their checksums, and what is in each archive."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from dualsl.data.corpus import Source

Part = dict[str, list[Source]]  # side → its file, or one for each reference

STATMT, DATA = "https://www.statmt.org", "https://data.statmt.org"
MIRROR = "https://huggingface.co/datasets/wmt"
LANGUAGES = ("de", "fr", "zh")  # each with English


def archive(url: str, sha256: str | None = None, zip_sha256: str | None = None) -> Source:
    """statmt.org can take hours a gigabyte, so Hugging Face's zip of the same files comes first."""
    mirror = None
    if zip_sha256:
        year, _, name = urlsplit(url).path[1:].partition("/")
        mirror = f"{MIRROR}/{year}/resolve/main-zip/{name.rpartition('.')[0]}.zip", zip_sha256
    return Source(Path("wmt", url.rpartition("/")[2]), url, sha256, mirror, optional=sha256 is None)


EUROPARL = archive(
    f"{STATMT}/wmt13/training-parallel-europarl-v7.tgz",
    "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7",
    "5b2d8b32c2396da739b4e731871c597fcc6e75729becd74619d0712eecf7770e",
)
COMMON_CRAWL = archive(
    f"{STATMT}/wmt13/training-parallel-commoncrawl.tgz",
    "c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5",
    "5ffe980072ea29adfd84568d099bea366d9f72772b988e670794ae851b4e5627",
)
NEWS_COMMENTARY_9 = archive(
    f"{STATMT}/wmt14/training-parallel-nc-v9.tgz",
    "cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485",
    "ce199f93ec56ff480137ba29f0819f9a22e70d88be6d7458f112303d67d623d5",
)
UNITED_NATIONS = archive(
    f"{STATMT}/wmt13/training-parallel-un.tgz",
    "29141b5c1eba149a94f7a59d3b1a834b2e47fe0f8758d68dcd77a3d3f497ee47",
    "74f07002e053c81bc7f73b4fdab58e7987e831338748f264cbda82a8b062d2e2",
)
GIGA = archive(
    f"{STATMT}/wmt10/training-giga-fren.tar",
    "3ff8319f6919393520559bfbc7ad6a747ec81b3abc7be9993b338d4b017b4d9a",
    "9439f86523e5dff3f923526dbf6c6929da1786c18dbf64436d2b7564b83aaba3",
)
NEWS_COMMENTARY_12 = archive(
    f"{DATA}/wmt17/translation-task/training-parallel-nc-v12.tgz",
    "2b45f30ef1d550d302fd17dd3a5cbe19134ccc4c2cf50c2dae534aee600101a2",
    "a3e922fd19485a25870e628fdecb81b7d621f545e16df21a38fae15127413122",
)
DEV = archive(
    f"{DATA}/wmt19/translation-task/dev.tgz",
    "7a7deccf82ebb05ba508dba5eb21356492224e8f630ec4f992132b029b4b25e7",
    "d796e363740fdc4261aa6f5a3d2f8223e3adaee7d737b7724863325b8956dfd1",
)
SELECTION = archive("http://www-lium.univ-lemans.fr/~schwenk/cslm_joint_paper/data/bitexts.tgz")
SELECTED = ("ep7_pc45", "nc9", "dev08_11", "crawl", "ccb2_pc30", "un2000_pc34")
NEWS_CRAWL = f"{STATMT}/wmt14/training-monolingual-news-crawl/news.2012.{{}}.shuffled.gz"


def layout(other: str, local: Path | None, words: bool, news_crawl: bool) -> dict[str, list[Part]]:
    """Each split's parts, with English as x. The En-Fr selection is tokenised, so needs `words`."""

    def inside(source: Source, x: str, y: str | None = None) -> Part:
        members = {"x": x.format("en"), "y": (y or x).format(other)}
        return {side: [replace(source, member=member)] for side, member in members.items()}

    def segments(name: str) -> Part:
        return inside(DEV, f"dev/{name}-{other}en-ref.en.sgm", f"dev/{name}-{other}en-src.{{}}.sgm")

    if other == "zh":
        splits = {
            "train": [inside(NEWS_COMMENTARY_12, "training/news-commentary-v12.zh-en.{}")],
            "valid": [segments("newsdev2017")],
            "test": [segments("newstest2017")],
        }
    else:
        splits = {
            "train": [
                inside(EUROPARL, f"training/europarl-v7.{other}-en.{{}}"),
                inside(COMMON_CRAWL, f"commoncrawl.{other}-en.{{}}"),
                inside(NEWS_COMMENTARY_9, f"training/news-commentary-v9.{other}-en.{{}}"),
            ],
            "valid": [inside(DEV, f"dev/newstest{year}.{{}}") for year in (2012, 2013)],
            "test": [segments("newstest2014")],
        }
    if other == "fr":
        splits["train"] += [
            inside(UNITED_NATIONS, "un/undoc.2000.fr-en.{}"),
            inside(GIGA, "giga-fren.release2.fixed.{}.gz"),
        ]
        if words:
            members = (f"bitexts.selected/{name}.{{}}.gz" for name in SELECTED)
            splits["selection"] = [inside(SELECTION, member) for member in members]
            if local and (copy := local / SELECTION.path).exists() and copy.stat().st_size:
                del splits["train"]
    if news_crawl:
        codes = {"x": "en", "y": other}
        splits["unpaired"] = [{side: [archive(NEWS_CRAWL.format(codes[side]))] for side in codes}]
    return splits


def sample_layout(other: str, local: Path) -> dict[str, list[Part]]:
    """Samples of WMT text in the folder of local copies. Chinese trains on Tatoeba's pairs."""

    def files(*x: str, y: str | None = None) -> Part:
        names = {"x": [name.format("en") for name in x], "y": [(y or x[0]).format(other)]}
        return {
            side: [Source(local / f"{name}.gz") for name in stems] for side, stems in names.items()
        }

    if other == "zh":
        test = "wmt/zh-en/newstest2020"
        return {
            "train": [files("zh/train.{}")],
            "valid": [files("wmt/zh-en/newstest2017.{}")],
            "test": [files(f"{test}.{{}}", f"{test}-refB.en")],
        }
    test = f"wmt/sgm/newstest2014-{other}en"
    return {
        "train": [files(f"wmt/en-{other}/train.{{}}")],
        "valid": [files(f"wmt/en-{other}/newstest{year}.{{}}") for year in (2012, 2013)],
        "test": [files(f"{test}-src.en.sgm", y=f"{test}-ref.{{}}.sgm")],
    }
