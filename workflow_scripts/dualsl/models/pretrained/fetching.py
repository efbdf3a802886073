"""A pretrained model's files, from the hub or from the user's disk."""

import shutil
import sys
from fnmatch import fnmatch
from pathlib import Path

from dualsl.errors import UserError
from dualsl.files import write_json

ORIGIN = "origin.json"
DESCRIPTIONS = ["*.json", "*.txt", "*.model", "*.spm"]  # its settings and its tokeniser
# Only the first kind that there is. Pickles are read with `weights_only`.
WEIGHTS = (["model*.safetensors*"], ["pytorch_model*.bin*"])
LEFT_OUT = ["*.index.json", ORIGIN]
LONGEST_WAIT = 86_400  # seconds. The hub's client overflows on a timeout that is meant as "never"


def fetch(name: str, revision: str | None, folder: Path) -> None:
    """Fills `folder`, with a note of where its files came from."""
    folder.mkdir(parents=True)
    if (path := Path(name).expanduser()).is_file():
        files = [path]
    else:
        source, revision = locate(name, revision)
        files = [*weights_in(source), *descriptions_in(source)]
    for file in files:
        shutil.copyfile(file, folder / file.name)
    write_json(folder / ORIGIN, {"name": name, "revision": revision})


def locate(name: str, revision: str | None) -> tuple[Path, str | None]:
    """The model's folder and, if it is from the hub, the commit that `revision` stands for."""
    folder, commit = Path(name).expanduser(), None
    if not folder.exists():
        folder = download(name, revision)
        commit = folder.name
    if not (weights_in(folder) and (folder / "config.json").exists()):
        raise UserError(
            f"{name} holds no model: it needs config.json, and model.safetensors or"
            " pytorch_model.bin."
        )
    if (folder / "adapter_config.json").exists():
        raise UserError(f"{name} holds an adapter. Merge it into its model first.")
    return folder, commit


def matching(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def weights_in(folder: Path) -> list[Path]:
    return next(filter(None, (matching(folder, patterns) for patterns in WEIGHTS)), [])


def descriptions_in(folder: Path) -> list[Path]:
    paths = matching(folder, DESCRIPTIONS)
    return [path for path in paths if not any(fnmatch(path.name, name) for name in LEFT_OUT)]


def download(name: str, revision: str | None) -> Path:
    """Into Hugging Face's own cache, which also serves it when there is no network."""
    from huggingface_hub import constants, errors, snapshot_download, utils

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    if not sys.stderr.isatty():  # as in a job's log
        utils.disable_progress_bars()
    try:
        for patterns in WEIGHTS:
            wanted = [*DESCRIPTIONS, *patterns]
            found = snapshot_download(
                name, revision=revision, allow_patterns=wanted, ignore_patterns=["*/*"]
            )
            if weights_in(snapshot := Path(found)):
                break
    except errors.GatedRepoError:
        cause = "it is gated. Accept its terms on the hub, and log in with `hf auth login`"
    except errors.RevisionNotFoundError:
        cause = f"it has no revision {revision}"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        cause = "there is no such folder, and no such model on the Hugging Face hub"
    except (OSError, errors.HTTPError):
        cause = (
            "there is no such folder, and the Hugging Face hub could not be reached or did not give"
            " it. Check the name and the network"
        )
    else:
        return snapshot
    raise UserError(f"the model {name} cannot be used: {cause}.")
