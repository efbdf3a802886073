"""A finished pair of models, loaded from its self-contained folder."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from dualsl.arms import ARMS
from dualsl.data.dataset import Arrays, Dataset, Sequences, Split
from dualsl.duality import gap
from dualsl.errors import BadExampleError, UserError
from dualsl.files import read_model_description
from dualsl.model_files import check_vocabularies, check_weights, damaged
from dualsl.models.building import build_model, prior_log_probs
from dualsl.models.model import Model
from dualsl.tasks.lookup import BUILT_IN, task_module


class Scores(NamedTuple):
    """One value for each pair, in nats."""

    log_px: Tensor
    log_py_given_x: Tensor
    log_py: Tensor
    log_px_given_y: Tensor
    gap: Tensor


class Finished:
    def __init__(self, folder: Path, device: torch.device, task: str | None) -> None:
        self.about = read_model_description(folder)
        self.arm = ARMS.get(self.about["arm"], ARMS["baseline"])  # or one that was added elsewhere
        self.task: str = task or self.about["task"]
        if not task and self.task not in BUILT_IN:
            raise UserError(
                f"{folder} needs the code of the task '{self.task}', and loading a model never runs"
                " code by itself. Name that module: in config.yaml, or as `load(..., task=...)`."
            )
        check_vocabularies(folder, self.about)
        self.data = Dataset(folder, device)
        self.coding = task_module(self.task, "predict")
        if not all(hasattr(self.coding, name) for name in ("encode", "predict")):
            raise UserError(f"{self.task}.py needs the functions `encode` and `predict` for this.")
        self.indented = self.task == "translation"
        self.model = cache(self._model)

    def _model(self, role: str) -> Model:
        """`primal`, `dual`, `marginal_x` or `marginal_y`, as a torch module."""
        folder, settings = self.data.folder, self.about["models"][role]
        check_weights(folder / f"{role}.safetensors")
        try:
            return build_model(self.task, role, settings, self.data, folder).eval()
        except (OSError, SafetensorError, RuntimeError) as error:
            raise damaged(folder, str(error).partition("\n")[0]) from None

    def predict(
        self,
        inputs: Sequence[Any],
        dual: bool = False,
        seed: int = 0,
        dual_inference: bool | None = None,
    ) -> list[Any]:
        """y for each x or, with `dual`, x for each y. A blank input gives a blank output.

        Inputs and outputs are raw text, labels or images. For models that sample, the input
        number n, not counting blanks, draws from `seed` + n. `dual_inference` is on by default for
        the `plus` arm, whose figures include it.
        """
        role = "dual" if dual else "primal"
        values, weights = (
            stripped(inputs, self.indented),
            self.inference_weights(role, dual_inference),
        )
        rows = [row for row, value in enumerate(values) if value != ""]
        outputs: list[Any] = [""] * len(values)
        if rows:
            column = self._encode("y" if dual else "x", values, rows)
            given, settings = [values[row] for row in rows], self.about["evaluation"]
            split = Split("input", column, column)
            if weights:
                kind = task_module(self.task, "inference").Inference
                found = kind(self.model, role, self.data, settings).predict(split, given, weights)
            else:
                found = self.coding.predict(
                    self.model(role), split, given, self.data, settings, seed
                )
            for row, output in zip(rows, found, strict=True):
                outputs[row] = output
        return outputs

    def inference_weights(self, role: str, wanted: bool | None) -> dict[str, Any] | None:
        """Those that validation data chose, if the model's candidates are to be ranked again."""
        weights: dict[str, Any] | None = self.about["inference"].get(role)
        if wanted and not weights:
            raise UserError(f"the {role} model has no candidates for dual inference to rank.")
        if wanted and self.arm.recipe == "alone":
            raise UserError(f"{self.arm.name} is an arm without dual inference. Choose another.")
        if wanted is None:
            wanted = self.arm.recipe != "dual"
        return weights if wanted else None

    def score(self, xs: Sequence[Any], ys: Sequence[Any]) -> Scores:
        if len(xs) != len(ys):
            raise UserError(f"{len(xs):,} values of x but {len(ys):,} of y.")
        if not xs:
            return Scores(*torch.empty(5, 0))
        rows = range(len(xs))
        split = Split(
            "input",
            self._encode("x", stripped(xs, self.indented), rows),
            self._encode("y", stripped(ys, self.indented), rows),
        )
        log_px, log_py = (
            self.model(role).score(split)
            if role in self.about["models"]
            else prior_log_probs(self.data, split, role[-1])
            for role in ("marginal_x", "marginal_y")
        )
        terms = log_px, self.model("primal").score(split), log_py, self.model("dual").score(split)
        return Scores(*terms, gap(*terms))

    def _encode(self, side: str, values: list[Any], rows: Sequence[int]) -> Arrays | Sequences:
        encoded = []
        for row in rows:
            try:
                encoded.append(self.coding.encode(self.data, side, values[row]))
            except UserError as error:
                raise BadExampleError(row, str(error)) from None
        if isinstance(encoded[0], list):
            return Sequences.of(encoded, self.data.device)
        return Arrays(np.array(encoded), self.data.device)


def stripped(values: Sequence[Any], indentation: bool) -> list[Any]:
    """Without white space at the ends, unless it may be the `indentation` of a sentence."""
    if isinstance(values, str):
        raise TypeError("expected a list of inputs, not one string")
    strip = str.rstrip if indentation else str.strip
    return [strip(value) if isinstance(value, str) else value for value in values]


def load(
    folder: str | os.PathLike[str], device: str | torch.device = "cpu", task: str | None = None
) -> Finished:
    """Opens a folder from `results/PRESET/models/EXPERIMENT/`. `task` names your own module."""
    return Finished(Path(folder), torch.device(device), task)
