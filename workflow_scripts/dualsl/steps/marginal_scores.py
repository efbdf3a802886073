"""The file of log P(x) and log P(y), by row. Valid only for the data that it was made from."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from dualsl.data.prepared import COMMON
from dualsl.digests import digest_json
from dualsl.errors import UserError
from dualsl.workflow.spec import Spec

FILE = "scores.safetensors"


def data_digest(spec: Spec, held_out: bool) -> str:
    """Covers the examples that are scored, their order and the vocabularies."""
    parts = spec.record_of("data")["parts"]
    return digest_json(parts if held_out else [parts[COMMON], parts["train"]])


def save_scores(spec: Spec, folder: Path, scores: dict[str, Tensor], held_out: bool) -> None:
    (folder / FILE).write_bytes(save(scores, {"data": data_digest(spec, held_out)}))


def load_scores(spec: Spec, split: str, run: str = "") -> dict[str, Tensor]:
    """`x` and `y`, and of generated text `truth`: the four exact terms of each pair's gap.

    A job that serves several runs names the `run`.
    """
    need = "scores" if split == "train" else "held_out_scores"
    path = spec.input(f"{run}/{need}" if run else need) / FILE
    with safe_open(path, "pt") as file:
        if file.metadata()["data"] != data_digest(spec, split != "train"):
            raise UserError(
                f"{path} was scored on other data than {spec.input('data')}."
                " Run the workflow to score the marginals again."
            )
        stored = {name: f"{split}.{name}" for name in ("x", "y", "truth")}
        return {
            name: file.get_tensor(key) for name, key in stored.items() if key in list(file.keys())
        }
