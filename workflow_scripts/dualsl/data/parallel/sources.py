"""The files of each public corpus, and what it is called in tables."""

from itertools import permutations
from pathlib import Path

from dualsl.data.corpus import Source, own_label
from dualsl.data.parallel import multi30k, wmt
from dualsl.errors import UserError

# Updated in place, so it has no checksum and no split.
TATOEBA = Source(
    Path("zh/cmn-eng.zip"), "https://www.manythings.org/anki/cmn-eng.zip", member="cmn.txt"
)
TATOEBA_SPLITS = {"train": "train", "valid": "val", "test": "test"}
LANGUAGE_PAIRS = {
    "multi30k": list(permutations(multi30k.LANGUAGES, 2)),
    "tatoeba": [("en", "zh")],
    **{name: [("en", other) for other in wmt.LANGUAGES] for name in ("wmt", "wmt_sample")},
}


def has_tatoeba_split(local: Path | None) -> bool:
    return local is not None and (local / "zh/train.en.gz").exists()


def layout(
    corpus: str, languages: tuple[str, str], local: Path | None, words: bool, news_crawl: bool
) -> dict[str, list[wmt.Part]]:
    sides = dict(zip("xy", languages, strict=True))
    if corpus == "multi30k":
        return {
            split: [{side: [multi30k.source(split, code)] for side, code in sides.items()}]
            for split in multi30k.FILE_OF_SPLIT
        }
    if corpus == "tatoeba" and local and has_tatoeba_split(local):
        return {
            split: [
                {side: [Source(local / f"zh/{name}.{code}.gz")] for side, code in sides.items()}
            ]
            for split, name in TATOEBA_SPLITS.items()
        }
    if corpus == "tatoeba":
        return {"train": [{"xy": [TATOEBA]}]}
    if corpus == "wmt":
        return wmt.layout(languages[1], local, words, news_crawl)
    if corpus == "wmt_sample":
        if not local:
            raise UserError("config: `corpus: wmt_sample` reads local files. Set `data`.")
        return wmt.sample_layout(languages[1], local)
    return {}


def label(
    corpus: str, languages: tuple[str, str], given: dict[str, list[list[Path]]], local: Path | None
) -> str:
    """`own` holds the user's files, which take the place of the corpus's splits."""
    if corpus == "files":
        return own_label(given["train"][0][0])
    chinese, test = languages[1] == "zh", None
    if corpus == "multi30k":
        name, test = "Multi30k", "test_2016_flickr"
    elif corpus == "tatoeba":
        name = "Tatoeba" if has_tatoeba_split(local) else "Tatoeba, as downloaded and split here"
    elif corpus == "wmt":
        name = "WMT17 News Commentary, not the paper's data" if chinese else "WMT14"
        test = "newstest2017" if chinese else "newstest2014"
    else:
        name = "Tatoeba with samples of WMT" if chinese else "a sample of WMT text, not WMT14"
        test = "newstest2020" if chinese else "newstest2014"
    test = given["test"][-1][0].name if "test" in given else test
    return f"{name} (test set: {test})" if test else name
