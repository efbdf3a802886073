"""What training and evaluation ask of a model."""

import math
from array import array
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn

from dualsl.data.dataset import Batch, Split
from dualsl.data.examples import Grouped
from dualsl.data.sides import Side
from dualsl.errors import UserError


class Decoding(BaseModel):
    """How outputs are generated. An experiment's `evaluation` sets these, and may add others."""

    model_config = ConfigDict(extra="allow", frozen=True)

    beam: int = 1
    nbest: int = 1  # how many of the beam to keep
    samples: int = 100  # for each label, for the judge
    length: int = 100  # the most tokens of a sample
    temperature: float = 1.0
    seed: int = 0  # example n draws from `seed` + n


class Candidate(NamedTuple):
    text: str
    score: float  # by which it was ranked


class Model(nn.Module):
    """A marginal, primal or dual model: anything that gives each example a log-probability."""

    sides = "xy"  # what it reads of a pair; batches are bucketed by these lengths
    initial_examples = 64  # the most that `initialise` is given
    valid_beam = 1
    has_beam = False  # its outputs are `Beams`

    def log_prob(self, batch: Batch) -> Tensor:
        """[batch], in nats and fp32."""
        raise UserError(f"{type(self).__name__} needs a method `log_prob`.")

    def checked_log_prob(self, batch: Batch) -> Tensor:
        if (log_probs := self.log_prob(batch)).shape != batch.rows.shape:
            raise UserError(
                f"{type(self).__name__}.log_prob must give one number for each of the"
                f" {len(batch.rows)} examples, not the shape {list(log_probs.shape)}."
            )
        return log_probs

    def generate(self, split: Split, decoding: Decoding) -> list[Any]:
        """An output for each example's given side, in the data's order."""
        raise UserError(f"{type(self).__name__} needs a method `generate` for this.")

    def outputs(self, split: Split, target: Side, decoding: Decoding) -> "Outputs":
        return Outputs(self, split, target, decoding)

    def loss_scale(self, batch: Batch) -> Tensor | float:
        """The model's loss is −loss_scale · log_prob."""
        return 1.0

    def log_prob_and_loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The true log-probabilities, for the gap, and the supervised loss: each [batch]."""
        log_probs = self.checked_log_prob(batch)
        return log_probs, -self.loss_scale(batch) * log_probs

    def replayable(self, batch: Batch) -> bool:
        """Whether its training step on such a batch may be recorded as a CUDA graph.

        The step must then run the same kernels for every batch of that shape, never read a value
        on the host, nor raw text, and give the same results with further padding.
        """
        return False

    def initialise(self, batch: Batch) -> None:
        """Data-dependent initialisation, before training from scratch."""

    def fit_directly(self, split: Split) -> None:
        """Fits any part that takes no steps, before training from scratch."""

    def calibrate(self, valid: Split) -> None:
        """Sets any buffers that validation data decides, before each validation."""

    def leave_untrained(self) -> None:
        """Its stage has no `training`. If it can be built again as it is, it need store nothing."""

    def export(self, weights: Path, folder: Path) -> None:
        """May write a folder in another library's format, from its file of weights."""

    def ensembled(self, second: Self) -> "Model":
        """With a second model of its own architecture and direction, for `ensemble_control`."""
        return Mixture(self, second)

    def score(self, split: Split, limit: int | None = None) -> Tensor:
        """Log-probabilities of the split's first `limit` examples, on the CPU."""
        return self.collect(self.checked_log_prob, split.batches(self.sides, limit=limit))

    @torch.no_grad()
    def collect(self, function: Callable[[Batch], Tensor], batches: Iterable[Batch]) -> Tensor:
        """`function` of each example in evaluation mode, put back in the data's order."""
        self.eval()
        # Not as tensors: small ones kept between large ones would fragment the heap by gigabytes.
        rows, values = array("q"), array("f")
        for batch in batches:
            result = function(batch)
            rows.extend(batch.rows.tolist())
            values.extend(result.flatten().tolist())
        by_batch = torch.frombuffer(values, dtype=torch.float32).view(-1, *result.shape[1:])
        return by_batch[torch.frombuffer(rows, dtype=torch.int64).argsort()]


class Mixture(Model):
    """The mean of two models' probabilities. Only the first generates."""

    def __init__(self, first: Model, second: Model) -> None:
        super().__init__()
        self.first, self.second, self.sides = first, second, first.sides

    def log_prob(self, batch: Batch) -> Tensor:
        return self.first.log_prob(batch).logaddexp(self.second.log_prob(batch)) - math.log(2)

    def loss_scale(self, batch: Batch) -> Tensor | float:
        return self.first.loss_scale(batch)

    def generate(self, split: Split, decoding: Decoding) -> list[Any]:
        return self.first.generate(split, decoding)


class Outputs:
    """What a model gives for a split. Each part is computed when it is first asked for."""

    original: "Outputs | None" = None  # of which these are a reranking

    def __init__(self, model: Model, split: Split, target: Side, decoding: Decoding) -> None:
        self.model, self.split, self.target, self.decoding = model, split, target, decoding

    @cached_property
    def log_probs(self) -> Tensor:
        """Of the data's own pairs, summed over each example's rows."""
        if isinstance(self.split, Grouped):
            return torch.from_numpy(self.split.summed(self.row_log_probs.numpy()))
        return self.row_log_probs

    @cached_property
    def row_log_probs(self) -> Tensor:
        """No choice among candidates changes these."""
        return self.original.row_log_probs if self.original else self.score()

    def score(self) -> Tensor:
        return self.model.score(self.split.whole if isinstance(self.split, Grouped) else self.split)

    @cached_property
    def predictions(self) -> list[Any]:
        with torch.no_grad():
            return self.model.eval().generate(self.split, self.decoding)

    @cached_property
    def answers(self) -> list[Any]:
        """The predictions as users get them: for a translator, with UNK replaced."""
        return self.predictions

    def candidates(self, count: int) -> list[list[Candidate]]:
        """Up to so many answers for each example, the best first."""
        raise UserError(
            "only built-in and pretrained translators and classifiers rank their candidates."
        )

    def words(self, tokenise: Callable[[str], str], of_answers: bool = False) -> list[str]:
        """The predictions, cut into words for BLEU."""
        return list(map(tokenise, self.answers if of_answers else self.predictions))

    def files(self) -> dict[str, list[str]]:
        """The lines to save, by the file's ending. Nothing is generated just for this."""
        return {"txt": list(map(str, self.predictions))} if "predictions" in vars(self) else {}

    def with_choice(self, **parts: Any) -> Self:
        """The outputs that follow from another choice among the model's candidates."""
        chosen = type(self)(self.model, self.split, self.target, self.decoding)
        vars(chosen).update(parts, original=self)
        return chosen
