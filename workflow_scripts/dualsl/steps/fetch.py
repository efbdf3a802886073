"""The part of preparing data that fetches the experiment's pretrained models."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from dualsl.data.dataset import Dataset
from dualsl.data.prepared import PRETRAINED
from dualsl.files import link_tree, read_json, write_json
from dualsl.models.building import build_model
from dualsl.models.pretrained.fetching import ORIGIN, fetch
from dualsl.models.pretrained.settings import Pretrained
from dualsl.workflow.step_settings import PretrainedRole


def fetch_all(roles: Iterable[PretrainedRole], starts: Sequence[Path], folder: Path) -> None:
    """A finished model to start from brings its own files."""
    for model in (role.model for role in roles):
        assert isinstance(model, Pretrained)
        origin, place = model.origin(), str(model.place())
        if not origin or (folder / place).exists():
            continue
        if brought := [start / place for start in starts if (start / place).is_dir()]:
            link_tree(brought[0], folder / place)
        else:
            fetch(*origin, folder / place)


def check_all(roles: Iterable[PretrainedRole], folder: Path) -> None:
    """Builds each, so that whatever is wrong with one shows before anything trains."""
    data = Dataset(folder, torch.device("cpu"))
    for role in roles:
        model = build_model(role.model, role.name, data, None)
        if not role.trains:
            model.leave_untrained()
    origins = {
        path.parent.name: read_json(path) for path in folder.glob(f"{PRETRAINED}/*/{ORIGIN}")
    }
    write_json(folder / "data.json", read_json(folder / "data.json") | {"pretrained": origins})
