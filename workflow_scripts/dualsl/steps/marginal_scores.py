"""The file of log P(x) and log P(y), by row. Valid only for the data that it was made from."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from dualsl.digests import digest_json
from dualsl.errors import UserError
from dualsl.workflow.spec import COMMON, Spec

FILE = "scores.safetensors"


def data_digest(spec: Spec, held_out: bool) -> str:
    """Covers the examples that are scored, their order and the vocabularies."""
    parts = spec.record_of("data")["parts"]
    return digest_json(parts if held_out else [parts[COMMON], parts["train"]])


def save_scores(spec: Spec, folder: Path, scores: dict[str, Tensor]) -> None:
    metadata = {"data": data_digest(spec, spec.settings["held_out"])}
    (folder / FILE).write_bytes(save(scores, metadata))


def file_of(spec: Spec, split: str) -> Path:
    return spec.input("scores" if split == "train" else "held_out_scores") / FILE


def load_scores(spec: Spec, split: str) -> tuple[Tensor, Tensor]:
    with safe_open(path := file_of(spec, split), "pt") as file:
        if file.metadata()["data"] != data_digest(spec, split != "train"):
            raise UserError(
                f"{path} was scored on other data than {spec.input('data')}."
                " Run the workflow to score the marginals again."
            )
        return file.get_tensor(f"{split}.x"), file.get_tensor(f"{split}.y")


def load_truth(spec: Spec, split: str) -> Tensor | None:
    """Of generated text: the four exact log-probabilities of each pair, as `gap` takes them."""
    with safe_open(file_of(spec, split), "pt") as file:
        known = f"{split}.truth" in list(file.keys())
        return file.get_tensor(f"{split}.truth") if known else None
