"""The arms: the ways in which a study trains its pair of models. Nothing else defines one."""

from dataclasses import dataclass, field
from typing import Any, Literal

ROLES = ("primal", "dual")

# How an arm's outputs are chosen. `dual`: by each model alone, with the published rule of dual
# inference reported beside that. `plus`: by all that validation data can tune. `alone`: the same,
# without the partner.
Recipe = Literal["dual", "plus", "alone"]


@dataclass(frozen=True)
class Arm:
    name: str
    control: str | None  # the arm over which its gain is measured
    extra: str | None = None  # the entry of `extras` that adds it; without one it always runs

    # Training. Without a `section`, each model is trained on its own.
    section: str | None = "dsl"  # the experiment's key that holds its settings
    start: str = "baseline"  # the arm whose models it trains further
    untrained: tuple[str, ...] = ()  # the models that start from scratch instead
    objective: str | None = None  # the task's module that builds it; by default, likelihood
    options: dict[str, Any] = field(default_factory=dict)  # for that objective, or the penalty
    penalty: Literal["base λ", "each λ"] | None = None  # adds the duality penalty to likelihood
    lambda_of: str | None = None  # it is reported at the λ that this other arm selects
    recipe: Recipe = "dual"

    # Reports.
    in_figures: bool = False  # Figure 1b draws its course
    in_evidence: bool = False
    subject: str | None = None  # what the verdict calls it, if it gets a sentence
    note: str | None = None  # under the table of evidence
    predicts: bool = True  # `dualsl predict` may choose it


def dsl_from(name: str, extra: str, **start: Any) -> list[Arm]:
    """A control and DSL at the base λ, from another start than the baselines."""
    control = Arm(f"{name}_control", start.get("start", "baseline"), extra, **start)
    return [control, Arm(f"{name}_dsl", control.name, extra, penalty="base λ", **start)]


COLD_STARTS = {"cold_primal": ("primal",), "cold_dual": ("dual",), "cold_both": ROLES}

ARMS = {
    arm.name: arm
    for arm in [
        Arm("baseline", None, section=None, in_evidence=True),
        Arm("control", "baseline", in_figures=True, in_evidence=True),
        Arm("dsl", "control", penalty="each λ", in_figures=True, in_evidence=True, subject="DSL"),
        Arm(
            "placebo",
            "control",
            extra="placebo",
            penalty="each λ",
            options={"placebo": True},
            lambda_of="dsl",
            in_evidence=True,
            note="The placebo is DSL with each batch's gaps dealt to the wrong examples.",
            predicts=False,
        ),
        Arm(
            "dsl_true",
            "control",
            extra="true_marginals",
            penalty="each λ",
            options={"true_marginals": True},
            lambda_of="dsl",
            in_evidence=True,
            note="dsl_true is DSL with the true marginals in place of the learned ones.",
        ),
        Arm("mrt", "baseline", extra="mrt", section="mrt", objective="mrt"),
        Arm("unpaired", "baseline", extra="unpaired", section="unpaired", objective="unpaired"),
        Arm(
            "plus_control",
            "baseline",
            extra="plus",
            section="plus",
            objective="plus",
            options={"partner": False},
            recipe="alone",
            in_evidence=True,
        ),
        Arm(
            "plus",
            "plus_control",
            extra="plus",
            section="plus",
            objective="plus",
            options={"partner": True},
            recipe="plus",
            in_evidence=True,
            subject="the plus recipe",
        ),
        *(
            arm
            for name, roles in COLD_STARTS.items()
            for arm in dsl_from(name, "cold_start", untrained=roles)
        ),
        *dsl_from("unpaired", "unpaired", start="unpaired"),
    ]
}
EXTRAS = sorted({arm.extra for arm in ARMS.values() if arm.extra})


def trained_control(arm: Arm) -> Arm | None:
    """Its control, if that has the same settings and so must run on the same hardware."""
    control = ARMS[arm.control] if arm.control else None
    return control if control and control.section == arm.section else None
