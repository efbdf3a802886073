"""The file of log P(x) and log P(y), by row. Valid only for the data that it was made from."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from dualsl.errors import UserError
from dualsl.workflow.spec import Spec

FILE = "scores.safetensors"


def data_digest(spec: Spec) -> str:
    """Covers the examples, their order and the vocabularies."""
    return str(spec.record_of("data")["digest"])


def save_scores(spec: Spec, folder: Path, scores: dict[str, Tensor]) -> None:
    (folder / FILE).write_bytes(save(scores, metadata={"data": data_digest(spec)}))


def load_scores(spec: Spec, split: str) -> tuple[Tensor, Tensor]:
    path = spec.input("scores") / FILE
    with safe_open(path, "pt") as file:
        if file.metadata()["data"] != data_digest(spec):
            raise UserError(
                f"{path} was scored on other data than {spec.input('data')}."
                " Run the workflow to score the marginals again."
            )
        return file.get_tensor(f"{split}.x"), file.get_tensor(f"{split}.y")


def load_truth(spec: Spec, split: str) -> Tensor | None:
    """Of generated text: the four exact log-probabilities of each pair, as `gap` takes them."""
    with safe_open(spec.input("scores") / FILE, "pt") as file:
        known = f"{split}.truth" in list(file.keys())
        return file.get_tensor(f"{split}.truth") if known else None
