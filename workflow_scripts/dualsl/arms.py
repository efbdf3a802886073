"""The arms: the ways in which a study trains its pair of models. Nothing else defines one."""

from dataclasses import dataclass, field
from typing import Any, Literal

ROLES = ("primal", "dual")
DSL, LIKELIHOOD = "dual_supervised", "likelihood"
SECOND = "second_"  # before a role: the second member of an ensemble

# How an arm's outputs are chosen. `plain`: by each model alone, with the published rule of dual
# inference reported beside that. The others rerank them with all that validation data can tune.
Decoder = Literal["plain", "with partner", "without partner"]


@dataclass(frozen=True)
class Arm:
    name: str
    control: str | None  # the arm over which its gain is measured
    extra: str | None = None  # the entry of `extras` that adds it; without one it always runs
    rival: str | None = None  # a stricter control, which then decides its verdict

    # Training. Without a `section`, each model is trained on its own.
    section: str | None = "dsl"  # the experiment's key that holds its settings
    start: str = "baseline"  # the arm whose models it trains further
    untrained: tuple[str, ...] = ()  # the models that start from scratch instead
    objective: str = LIKELIHOOD  # a module of training/objectives, unless the section picks one
    options: dict[str, Any] = field(default_factory=dict)  # for that module's `build`
    penalty: Literal["base λ", "each λ"] | None = None  # the λ at which it is run, if any
    lambda_of: str | None = None  # it is reported at the λ that this other arm selects
    decoder: Decoder = "plain"
    # It does not train: each of its models is its control's, with a second one trained likewise.
    ensemble: bool = False
    test_curve: bool = False  # it follows `dsl.test_curve`, as the two arms of Figure 1b do

    # Reports.
    in_evidence: bool = False  # it has a column in the table of evidence
    subject: str | None = None  # what the verdict calls it, if it gets a sentence
    note: str | None = None  # under the table of evidence
    predicts: bool = True  # `dualsl predict` may choose it


def dsl_from(name: str, extra: str, **start: Any) -> list[Arm]:
    """A control and DSL at the base λ, from another start than the baselines."""
    control = Arm(f"{name}_control", start.get("start", "baseline"), extra, **start)
    return [
        control,
        Arm(f"{name}_dsl", control.name, extra, objective=DSL, penalty="base λ", **start),
    ]


COLD_STARTS = {"cold_primal": ("primal",), "cold_dual": ("dual",), "cold_both": ROLES}

ARMS = {
    arm.name: arm
    for arm in [
        Arm("baseline", None, section=None, in_evidence=True),
        Arm("control", "baseline", test_curve=True, in_evidence=True),
        Arm(
            "dsl",
            "control",
            objective=DSL,
            penalty="each λ",
            test_curve=True,
            in_evidence=True,
            subject="DSL",
        ),
        Arm(
            "placebo",
            "control",
            extra="placebo",
            objective=DSL,
            penalty="each λ",
            options={"placebo": True},
            lambda_of="dsl",
            in_evidence=True,
            note="The placebo is DSL with gaps that are drawn at random from other examples'.",
            predicts=False,
        ),
        Arm(
            "dsl_true",
            "control",
            extra="true_marginals",
            objective=DSL,
            penalty="each λ",
            options={"true_marginals": True},
            lambda_of="dsl",
            in_evidence=True,
            note="dsl_true is DSL with the true marginals in place of the learned ones.",
        ),
        Arm("mrt_control", "baseline", extra="mrt", section="mrt"),
        Arm("mrt", "mrt_control", extra="mrt", section="mrt", objective="minimum_risk"),
        Arm("pairs_only", "baseline", extra="unpaired", section="unpaired"),
        Arm("unpaired", "pairs_only", extra="unpaired", section="unpaired", objective="round_trip"),
        Arm(
            "plus_control",
            "baseline",
            extra="plus",
            section="plus",
            decoder="without partner",
            in_evidence=True,
        ),
        Arm(
            "ensemble_control",
            "plus_control",
            extra="plus",
            section="plus",
            decoder="without partner",
            ensemble=True,
        ),
        Arm(
            "plus",
            "plus_control",
            extra="plus",
            rival="ensemble_control",
            section="plus",
            decoder="with partner",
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


def join(*parts: str) -> str:
    """The name of a run or a file, from its variant, arm, seed and so on."""
    return "-".join(filter(None, parts))


def trained_control(arm: Arm) -> Arm | None:
    """Its control, if that has the same settings and so must run on the same hardware."""
    control = ARMS[arm.control] if arm.control else None
    return control if control and control.section == arm.section and not arm.ensemble else None
