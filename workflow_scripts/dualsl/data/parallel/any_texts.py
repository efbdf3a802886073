"""Any two texts, such as meanings and utterances: users' files, E2E or Django."""

import gzip
import hashlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveInt, model_validator

from dualsl.data.corpus import Source
from dualsl.data.parallel.corpus import ParallelText
from dualsl.data.readers.lines import single_spaced
from dualsl.data.readers.opening import DAMAGE
from dualsl.strict import Fraction

Units = Literal["characters", "subwords", "words"]

GITHUB = "https://raw.githubusercontent.com"
DJANGO_COMMIT = "c37fa281ced0de16aa7868415522905f8380686e"
URLS = {
    "e2e": f"{GITHUB}/tuetschek/e2e-dataset/ab0d967dd5729ce455ef14ba9ffafc456a335264",
    "django": f"{GITHUB}/odashi/ase15-django-dataset/{DJANGO_COMMIT}/django",
}
SHA256 = {
    "trainset.csv": "f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6",
    "devset.csv": "fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9",
    "testset_w_refs.csv": "edc8db685e39bb9824d5bd70c18b1c9b0412d14b527aa960e2d1c8251ee15ccd",
    "all.anno": "86b38c7bf6ffe2882d4603f799e92f48ddaab8a7d9b2af41bba923e59b41800a",
    "all.code": "d20b345fd3cdcf8d54b9cd123b3de4078f8f9a3c6bfc9fed9cd215bc857f99db",
}
E2E_FILES = {"train": "trainset.csv", "valid": "devset.csv", "test": "testset_w_refs.csv"}
DJANGO_LINES = {"train": (0, 16_000), "valid": (16_000, 17_000), "test": (17_000, None)}
TITLES = {"e2e": "E2E", "django": "Django"}


def published(corpus: str, name: str, local: Path | None) -> Source:
    """A local copy may be compressed."""
    url, path, packed = f"{URLS[corpus]}/{name}", Path(corpus, name), Path(corpus, f"{name}.gz")
    if not (local and (local / packed).exists()):
        return Source(path, url, SHA256[name])
    digest = None
    with suppress(*DAMAGE):  # which its reader reports
        digest = hashlib.sha256(gzip.decompress((local / packed).read_bytes())).hexdigest()
    return Source(packed, url, SHA256[name], repackaged=digest == SHA256[name])


class AnyTexts(ParallelText):
    """`languages` only names the sides."""

    verbatim = True

    corpus: Literal["files", "e2e", "django"]  # type: ignore[assignment]
    units: Units | tuple[Units, Units] = "words"  # type: ignore[assignment]
    min_count: PositiveInt = 1  # on both sides together; a rarer word can only be copied
    copy_practice: Fraction = 0.0  # the share of training pairs with some shared words hidden

    @model_validator(mode="before")
    @classmethod
    def name_sides(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {"languages": list(map(str, given.get("columns") or "xy"))} | given

    def label(self, local: Path | None) -> str:
        if self.corpus == "files":
            return super().label(local)
        test = self.files and self.files.test
        return TITLES[self.corpus] + (f" (test set: {test[-1][0].name})" if test else "")

    def public_layout(self, local: Path | None) -> dict[str, list[dict[str, list[Source]]]]:
        if self.corpus == "e2e":
            return {
                split: [{"xy": [published("e2e", name, local)]}]
                for split, name in E2E_FILES.items()
            }
        if self.corpus == "django":
            x, y = (published("django", name, local) for name in ("all.anno", "all.code"))
            return {split: [{"x": [x], "y": [y]}] for split in DJANGO_LINES}
        return {}

    def part_of(self, split: str, rows: Iterable[tuple[str, ...]]) -> Iterable[tuple[str, ...]]:
        """Django's splits share two files, whose runs of spaces are left over from the code's
        layout and cannot be told from a description.
        """
        if self.corpus != "django" or split not in DJANGO_LINES or split in self.own_splits:
            return rows
        return (tuple(map(single_spaced, row)) for row in islice(rows, *DJANGO_LINES[split]))
