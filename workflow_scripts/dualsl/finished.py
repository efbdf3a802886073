"""A finished pair of models, loaded from its self-contained folder."""

import os
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from torch import Tensor

from dualsl.arms import ARMS, ROLES
from dualsl.data.columns import Column, column_of
from dualsl.data.dataset import Dataset, Split
from dualsl.data.examples import examples_of
from dualsl.data.readers.lines import one_line
from dualsl.duality import gap
from dualsl.errors import BadExampleError, UserError, WeightsMismatchError
from dualsl.files import SECOND_MEMBERS, read_model_description
from dualsl.import_paths import ImportPath
from dualsl.metrics import built_in
from dualsl.metrics.metric import Metric, load_metric
from dualsl.model_files import check_vocabularies, check_weights, damaged
from dualsl.models.building import build_model, prior_log_probs, target_of
from dualsl.models.built_in import MOST_BEAM
from dualsl.models.kernels.precision import true_fp32
from dualsl.models.model import Candidate, Decoding, Model, Outputs
from dualsl.tasks.lookup import BUILT_IN, find_task, stored_architecture, untrusted


class Scores(NamedTuple):
    """One value for each pair, in nats."""

    log_px: Tensor
    log_py_given_x: Tensor
    log_py: Tensor
    log_px_given_y: Tensor
    gap: Tensor


class Finished:
    def __init__(
        self, folder: Path, device: torch.device, task: str | None, modules: Collection[str]
    ) -> None:
        self.about = read_model_description(folder)
        self.arm = ARMS.get(self.about["arm"], ARMS["baseline"])  # or one that was added elsewhere
        self.task: str = task or self.about["task"]
        self.trusted = [*modules, *([task] if task else [])]
        if self.task not in (*BUILT_IN, *self.trusted):
            raise untrusted(folder, self.task)
        check_vocabularies(folder, self.about)
        self.data, self.recipe = Dataset(folder, device), find_task(self.task)
        self.corpus: Any = self.recipe.model_fields["data"].annotation
        self.model = cache(self._model)

    def _model(self, role: str) -> Model:
        """`primal`, `dual`, `marginal_x` or `marginal_y`, as a torch module."""
        folder, settings = self.data.folder, self.about["models"][role]
        architecture = stored_architecture(self.recipe, role, settings, self.trusted, folder)
        check_weights(folder / f"{role}.safetensors")
        try:
            model = build_model(architecture, role, self.data, folder)
            if self.arm.ensemble and role in ROLES:
                second = build_model(architecture, role, self.data, folder / SECOND_MEMBERS)
                model = model.ensembled(second)
            return model.eval()
        except (OSError, SafetensorError, WeightsMismatchError) as error:
            raise damaged(folder, str(error).partition("\n")[0]) from None

    @true_fp32()
    def predict(
        self,
        inputs: Sequence[Any],
        dual: bool = False,
        seed: int = 0,
        dual_inference: bool | None = None,
        beam: int | None = None,
    ) -> list[Any]:
        """y for each x or, with `dual`, x for each y. A blank input gives a blank output.

        Inputs and outputs are raw text, labels or images. For models that sample, the input
        number n, not counting blanks, draws from `seed` + n. `dual_inference` is on by default for
        the `plus` arm, whose figures include it.
        """
        rows, outputs = self._outputs(inputs, dual, dual_inference, beam, seed=seed)
        answers = dict(zip(rows, outputs.answers if outputs else (), strict=True))
        return [answers.get(row, "") for row in range(len(inputs))]

    @true_fp32()
    def nbest(
        self,
        inputs: Sequence[Any],
        count: int,
        dual: bool = False,
        dual_inference: bool | None = None,
        beam: int | None = None,
    ) -> list[list[Candidate]]:
        """Up to `count` translations or labels for each input, the best first. A blank has none.

        Unless `beam` is given, it widens to `count` if it must.
        """
        if count < 1:
            raise UserError(f"nbest must be at least 1, not {count}.")
        if beam is not None and count > beam:
            raise UserError(f"a beam of {beam} cannot hold the {count} best. Widen it.")
        rows, outputs = self._outputs(inputs, dual, dual_inference, beam, nbest=count)
        found = dict(zip(rows, outputs.candidates(count) if outputs else (), strict=True))
        return [found.get(row, []) for row in range(len(inputs))]

    def _outputs(
        self,
        inputs: Sequence[Any],
        dual: bool,
        dual_inference: bool | None,
        beam: int | None,
        seed: int = 0,
        nbest: int = 1,
    ) -> tuple[list[int], Outputs | None]:
        """The rows that are not blank, and their outputs if there are any."""
        values = self._stripped(inputs)
        if not (rows := [row for row, value in enumerate(values) if value != ""]):
            return rows, None
        side, read = "y" if dual else "x", self._as_read
        column = self._encode(side, values, rows)
        split = Split("input", column, column, lambda _, row: read(side, values[rows[row]]))
        role = "dual" if dual else "primal"
        return rows, self._decode(role, split, dual_inference, beam, seed=seed, nbest=nbest)

    def _decode(
        self,
        role: str,
        split: Split,
        dual_inference: bool | None,
        beam: int | None = None,
        **changes: int,
    ) -> Outputs:
        weights = self.inference_weights(role, dual_inference)
        decoding = Decoding(**self.about["evaluation"] | changes)
        if self.model(role).has_beam:
            if beam is None:
                beam = max(decoding.nbest, weights["beam"] if weights else decoding.beam)
            if not 1 <= beam <= MOST_BEAM:
                raise UserError(f"a beam holds 1 to {MOST_BEAM} translations, not {beam}.")
            decoding = decoding.model_copy(update={"beam": beam})
            weights = weights and weights | {"beam": beam}
        elif beam is not None:
            raise UserError(
                f"the {role} model has no beam: only built-in and pretrained translators do."
            )
        outputs = self.model(role).outputs(split, target_of(role, self.data), decoding)
        if weights:
            outputs = self.recipe.reranker.load()(self.model, role).rerank(outputs, weights)
        return outputs

    def inference_weights(self, role: str, wanted: bool | None) -> dict[str, Any] | None:
        """Those that validation data chose, if the model's candidates are to be ranked again."""
        weights: dict[str, Any] | None = self.about["inference"].get(role)
        if wanted and not weights:
            raise UserError(
                f"the {role} model has no candidates for dual inference to rank, or its study"
                " had `dual_inference: false`."
            )
        if wanted and self.arm.decoder == "without partner":
            raise UserError(f"{self.arm.name} is an arm without dual inference. Choose another.")
        if wanted is None:
            wanted = self.arm.decoder != "plain"
        return weights if wanted else None

    @true_fp32()
    def score(self, xs: Sequence[Any], ys: Sequence[Any]) -> Scores:
        if not (len(xs) or len(ys)):
            return Scores(*torch.empty(5, 0))
        split = self._pairs(xs, ys)
        log_px, log_py = (
            self.model(role).score(split)
            if role in self.about["models"]
            else prior_log_probs(target_of(role, self.data), split)
            for role in ("marginal_x", "marginal_y")
        )
        terms = log_px, self.model("primal").score(split), log_py, self.model("dual").score(split)
        return Scores(*terms, gap(*terms))

    @true_fp32()
    def evaluate(
        self, xs: Sequence[Any], ys: Sequence[Any], dual_inference: bool | None = None
    ) -> dict[str, dict[str, float]]:
        """Each model's metrics on these pairs, measured as its study measured its test set."""
        if not (len(xs) or len(ys)):
            raise UserError("there are no pairs to evaluate on.")
        split, measured = self._pairs(xs, ys), {}
        for role in ROLES:
            metrics, examples = self._metrics(role), examples_of(split, target_of(role, self.data))
            wanted = dual_inference if role in self.about["inference"] else None
            outputs = self._decode(role, examples, wanted)
            measured[role] = {
                metric.name: metric.summarise(metric.measure(outputs)) for metric in metrics
            }
        return measured

    def _metrics(self, role: str) -> list[Metric]:
        """Those that its study asked for, and then the task's."""
        asked = list(map(ImportPath, self.about.get("metrics", {}).get(role, [])))
        usual = self.recipe.usual_metrics(role)
        for path in asked:
            is_built_in = path.module == built_in.__name__
            if not (is_built_in or path in usual or path.module in self.trusted):
                raise untrusted(self.data.folder, path.module)
        return list(map(load_metric, dict.fromkeys(asked + usual)))

    def _pairs(self, xs: Sequence[Any], ys: Sequence[Any]) -> Split:
        if len(xs) != len(ys):
            raise UserError(f"{len(xs):,} values of x but {len(ys):,} of y.")
        values = {"x": self._stripped(xs), "y": self._stripped(ys)}
        x, y = (self._encode(side, values[side], range(len(xs))) for side in "xy")

        def text(side: str, row: int) -> str:
            return self._as_read(side, values[side][row])

        def references(side: str) -> list[tuple[str, ...]]:
            is_text = self.recipe.sides[side] == "text"
            return [(one_line(value),) for value in values[side]] if is_text else []

        facts = self.data.sides["x"].facts
        grouped = "languages" in facts and facts.get("group_rows") is not False
        return Split("input", x, y, text, references, grouped)

    def _as_read(self, side: str, text: str) -> str:
        return str(self.corpus.as_read(self.data.sides[side], text))

    def _encode(self, side: str, values: list[Any], rows: Sequence[int]) -> Column:
        encoded = []
        for row in rows:
            try:
                encoded.append(self.corpus.encode(self.data.sides[side], values[row]))
            except UserError as error:
                raise BadExampleError(row, str(error)) from None
        return column_of(encoded, self.data.device)

    def _stripped(self, values: Sequence[Any]) -> list[Any]:
        """Without white space at the ends, unless it may be the indentation of a sentence."""
        if isinstance(values, str):
            raise TypeError("expected a list of inputs, not one string")
        strip = str.rstrip if self.corpus.keeps_indentation else str.strip
        return [strip(value) if isinstance(value, str) else value for value in values]


def load(
    folder: str | os.PathLike[str],
    device: str | torch.device = "cpu",
    task: str | None = None,
    modules: Collection[str] = (),
) -> Finished:
    """Opens a folder from `results/PRESET/models/EXPERIMENT/`.

    Your own code runs only if you name it: the `task`, or the `modules` of your architectures.
    """
    return Finished(Path(folder), torch.device(device), task, modules)
