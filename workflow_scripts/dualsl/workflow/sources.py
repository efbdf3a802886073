"""Where an experiment's raw data is: a local copy first, or else a download."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from dualsl.errors import UserError
from dualsl.files import is_digested, stamp
from dualsl.readers.opening import container
from dualsl.workflow.experiment import Experiment, Source

GENERATED = "generated data"  # the label by which the report knows to say so
DOWNLOADS = Path("downloads")


@dataclass
class RawData:
    label: str
    paths: dict[str, str] = field(default_factory=dict)
    # Each changes when its file does. None for a download without a checksum.
    stamps: dict[str, str | None] = field(default_factory=dict)
    members: dict[str, str] = field(default_factory=dict)  # where the file is in an archive
    downloads: dict[str, Source] = field(default_factory=dict)  # by where each will be saved


def locate(name: str, experiment: Experiment, local: Path | None) -> RawData:
    if experiment.data.corpus == "generated":
        return RawData(GENERATED)
    local = local.expanduser() if local else None
    raw, altered = RawData(experiment.label(local)), False
    stamp_once = cache(stamp)
    for key, source in experiment.sources(local).items():
        path = local / source.path if local and source.url else source.path.expanduser()
        if source.url and not (local and path.exists()):
            path = DOWNLOADS / source.path
            raw.downloads[str(path)] = source
            raw.stamps[key] = source.sha256
        else:
            try:
                raw.stamps[key] = stamp_once(container(path))
            except OSError as error:
                raise UserError(
                    f"{name}: {path.absolute()} cannot be read: {error.strerror}. Correct its path."
                ) from None
            if source.sha256 and not source.repackaged and is_digested(path):
                altered |= source.sha256 != raw.stamps[key]
        raw.paths[key] = str(path / source.member)
        if member := (path / source.member).parts[len(container(path).parts) :]:
            raw.members[key] = "/".join(member)
    if altered:
        raw.label += " (a local copy that differs from the published files)"
    return raw
