"""Where an experiment's raw data is: a local copy first, or else a download."""

from dataclasses import dataclass, field
from pathlib import Path

from dualsl.errors import UserError
from dualsl.files import digest_file, digest_json
from dualsl.workflow.experiment import Experiment, Source

GENERATED = "generated data"  # the label by which the report knows to say so
DOWNLOADS = Path("downloads")
LARGEST_DIGESTED = 100 * 2**20  # bytes; reading more would slow every start


@dataclass
class RawData:
    label: str
    paths: dict[str, str] = field(default_factory=dict)
    stamps: dict[str, str] = field(default_factory=dict)  # each changes when its file does
    downloads: dict[str, Source] = field(default_factory=dict)  # by where each will be saved


def locate(name: str, experiment: Experiment, local: Path | None) -> RawData:
    if experiment.data.corpus == "generated":
        return RawData(GENERATED)
    local = local.expanduser() if local else None
    raw, altered = RawData(experiment.label()), False
    for key, source in experiment.sources(local).items():
        path = local / source.path if local and source.url else source.path.expanduser()
        if source.url and not (local and path.exists()):
            path = DOWNLOADS / source.path
            raw.downloads[str(path)] = source
            raw.stamps[key] = source.sha256 or source.url
        else:
            try:
                raw.stamps[key] = stamp(path)
            except OSError as error:
                raise UserError(
                    f"{name}: {path.absolute()} cannot be read: {error.strerror}. Correct its path."
                ) from None
            altered |= source.sha256 not in (None, raw.stamps[key]) and not source.repackaged
        raw.paths[key] = str(path)
    if altered:
        raw.label += " (a local copy that differs from the published files)"
    return raw


def stamp(path: Path) -> str:
    if not path.is_dir() and path.stat().st_size <= LARGEST_DIGESTED:
        return digest_file(path)
    members = path.rglob("[!.]*.*") if path.is_dir() else [path]
    stats = ((str(member), member.stat()) for member in members)
    return digest_json(sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats))
