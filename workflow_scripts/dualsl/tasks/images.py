"""Images: the primal model classifies an image, and the dual model draws one for a class."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from dualsl.data.images.corpus import LabelledImages
from dualsl.models.built_in import PixelCNNArchitecture, ResNetArchitecture
from dualsl.strict import Strict
from dualsl.tasks.experiment import Experiment


class Evaluation(Strict):
    samples: Annotated[int, Field(ge=1, le=1000)] = 100  # images drawn for each class
    temperature: PositiveFloat = 1.0


class Settings(Experiment):
    sides = {"x": "images", "y": "labels"}
    architectures = {
        "marginal": PixelCNNArchitecture,
        "primal": ResNetArchitecture,
        "dual": PixelCNNArchitecture,
        "judge": ResNetArchitecture,
    }
    paper_section = "images"

    data: LabelledImages
    plus: None = None
    evaluation: Evaluation = Evaluation()
