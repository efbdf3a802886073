"""Any two texts: translation's models and methods, without its assumptions about languages."""

from dualsl.arms import ROLES
from dualsl.data.parallel.any_texts import AnyTexts
from dualsl.tasks.translation import TextToText


class Settings(TextToText):
    task_metrics = {role: ["sacrebleu", "exact_match", "length_ratio"] for role in ROLES}

    data: AnyTexts
