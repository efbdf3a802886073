"""Finished models that a later run has replaced. They stay until `dualsl clean` removes them."""

import shutil
from pathlib import Path

from dualsl.digests import digest_json, digest_path
from dualsl.files import MODEL, link_tree, read_json

FOLDER = "earlier-models"
IDENTITY = ("*.safetensors", "vocabulary.*", "dictionary.*")  # the files that make it this model


def model_digests(model: Path) -> dict[str, str]:
    """Of its weights and vocabularies, as they were written if that is known."""
    try:
        return dict(read_json(model / MODEL)["digests"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        files = (path for pattern in IDENTITY for path in model.glob(pattern))
        return {path.name: digest_path(path) for path in files}


def places(results: Path) -> dict[Path, Path]:
    """Each finished model → where it is kept once it has been replaced."""
    return {
        model: results / FOLDER / model.parent.name / f"{model.name}-{digest_json(digests)[:8]}"
        for model in results.glob("models/*/[!.]*")
        if model.is_dir() and (digests := model_digests(model))
    }


def set_aside(results: Path) -> None:
    """Before `collect`, whose outputs Snakemake deletes."""
    for model, place in places(results).items():
        if not place.exists():
            shutil.rmtree(draft := place.with_name(".draft"), ignore_errors=True)
            link_tree(model, draft)
            draft.rename(place)


def drop_current(results: Path) -> None:
    """Removes those that were not replaced after all, or have come back."""
    for model, place in places(results).items():
        if place.exists() and (model / MODEL).exists():  # which is written last
            shutil.rmtree(place)
    for folder in [*results.glob(f"{FOLDER}/*"), results / FOLDER]:
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
