"""Where an experiment's raw data is: a local copy first, or else a download."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from dualsl.data.corpus import Corpus, Source
from dualsl.data.readers.opening import container, ending
from dualsl.digests import digest_path
from dualsl.errors import UserError
from dualsl.models.pretrained.settings import Pretrained, Torchvision

GENERATED = "generated data"  # the label by which the report knows to say so
DOWNLOADS = Path("downloads")


@dataclass
class RawData:
    label: str
    paths: dict[str, str] = field(default_factory=dict)
    digests: dict[str, str | None] = field(default_factory=dict)  # None: a download, unchecked
    # All of its name that decides how a file is read: its ending, and its place in an archive.
    formats: dict[str, str] = field(default_factory=dict)
    downloads: dict[str, Source] = field(default_factory=dict)  # by where each will be saved


def locate(name: str, corpus: Corpus, local: Path | None) -> RawData:
    if corpus.corpus == "generated":
        return RawData(GENERATED)
    local = local.expanduser() if local else None
    raw, altered = RawData(corpus.label(local)), False
    digest_once = cache(digest_path)
    for key, source in corpus.sources(local).items():
        path = local / source.path if local and source.url else source.path.expanduser()
        if source.url and not (local and path.exists()):
            path = DOWNLOADS / source.path
            raw.downloads[str(path)] = source
            raw.digests[key] = source.sha256
        else:
            try:
                raw.digests[key] = digest_once(container(path))
            except OSError as error:
                raise UserError(
                    f"{name}: {path.absolute()} cannot be read: {error.strerror}. Correct its path."
                ) from None
            if source.sha256 and not source.repackaged:
                altered |= raw.digests[key] not in [sha256 for _, sha256 in source.copies()]
        raw.paths[key] = str(path / source.member)
        member = (path / source.member).parts[len(container(path).parts) :]
        raw.formats[key] = "/".join(["" if path.is_dir() else ending(container(path)), *member])
    if altered:
        raw.label += " (a local copy that differs from the published files)"
    return raw


def add_local_model(name: str, model: Pretrained, raw: RawData) -> None:
    if not (origin := model.origin()):
        return
    path, key = Path(origin[0]).expanduser(), str(model.place())
    if path.exists():
        raw.paths[key], raw.digests[key] = str(path), digest_path(path)
    elif isinstance(model, Torchvision):
        raise UserError(f"{name}: there is no file of weights {path.absolute()}.")
