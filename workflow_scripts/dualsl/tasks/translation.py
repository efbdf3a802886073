"""Translation: the primal model translates x to y, and the dual model y to x."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from dualsl.arms import ROLES, Arm
from dualsl.data.parallel.corpus import ParallelText
from dualsl.import_paths import ImportPath
from dualsl.models.built_in import Beam, LSTMArchitecture, RNNSearchArchitecture, Translating
from dualsl.models.pretrained.settings import HuggingFace
from dualsl.strict import Fraction, Strict
from dualsl.tasks.experiment import Experiment
from dualsl.tasks.stages import OneOptimizer, Synthetic, TwoOptimizers


class MinimumRisk(OneOptimizer):
    architectures = (Translating,)

    samples: Annotated[int, Field(ge=1, le=1000)] = 100
    sharpness: PositiveFloat = 0.005


class Unpaired(OneOptimizer):
    architectures = (Translating,)
    needs_marginals = reads_unpaired = True

    beam: Annotated[int, Field(ge=2, le=20)] = 2
    fluency: Fraction = 0.005  # the language model's share of the reward
    policy_weight: NonNegativeFloat = 0.01  # of the first model's update, against the second's


class Plus(TwoOptimizers):
    architectures = (Translating, HuggingFace)
    reads_unpaired = True

    noise: Fraction = 0.1  # the share of source words that training replaces
    synthetic: Synthetic = 3  # pairs made from unpaired text, for each real one
    dropout: Fraction | None = None  # beside those pairs, in place of a built-in model's own
    beam: Beam = 12

    def objective_for(self, arm: Arm, has_unpaired: bool) -> tuple[str, dict[str, Any]]:
        if not (has_unpaired and self.synthetic):
            # Training never asks the partner, so one run serves `plus` and its control.
            return "noisy_sources", {"noise": self.noise}
        options = {"noise": self.noise, "synthetic": self.synthetic, "dropout": self.dropout}
        return "back_translation", options | {"by_partner": arm.decoder == "with partner"}

    def reranked_beam(self) -> int:
        return self.beam


class Evaluation(Strict):
    beam: Beam = 12
    length: PositiveInt = 1000  # of an output, for users' own architectures


class TextToText(Experiment):
    sides = {"x": "text", "y": "text"}
    architectures = {
        "marginal": LSTMArchitecture,
        "primal": RNNSearchArchitecture,
        "dual": RNNSearchArchitecture,
    }
    reranker = ImportPath("dualsl.inference.beams:BeamReranker")

    mrt: MinimumRisk | None = None
    unpaired: Unpaired | None = None
    plus: Plus | None = None
    evaluation: Evaluation = Evaluation()


class Settings(TextToText):
    task_metrics = {
        role: ["bleu", "bleu_unk_replaced", "sacrebleu", "length_ratio", "perplexity"]
        for role in ROLES
    }
    paper_section = "translation"

    data: ParallelText
