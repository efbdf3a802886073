"""The pairs of models that an experiment compares."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from dualsl.workflow.sweep import RUNGS

ROLES = ("primal", "dual")
COLD_STARTS = {"cold_primal": ("primal",), "cold_dual": ("dual",), "cold_both": ROLES}
METHODS = ("mrt", "unpaired")  # arms that train the baselines further, but not by DSL
PLUS = ("plus_control", "plus")
# Extras that change one thing about DSL. They run at each λ, and are reported at DSL's.
LIKE_DSL = {"placebo": "placebo", "true_marginals": "dsl_true"}


@dataclass(frozen=True)
class Run:
    variant: str
    arm: str
    lambda_scale: float
    seed: int
    on_ladder: bool = False  # `lambda_scale` is a rung of an automatic sweep

    @property
    def name(self) -> str:
        scale = f"{'rung' if self.on_ladder else 'x'}{self.lambda_scale:.12g}"
        return join(self.variant, self.arm, scale if self.lambda_scale else "", f"seed{self.seed}")

    @property
    def cold(self) -> tuple[str, ...]:
        """The models that start untrained."""
        return COLD_STARTS.get(self.arm.rpartition("_")[0], ())

    @property
    def start(self) -> "Run":
        """The run whose models it starts from."""
        method = self.arm.rpartition("_")[0]
        return Run(self.variant, method if method in METHODS else "baseline", 0.0, self.seed)


def join(*parts: str) -> str:
    return "-".join(filter(None, parts))


def control_of(arm: str) -> str:
    """The arm over which its gain is measured."""
    start, _, last = arm.rpartition("_")
    if arm in ("dsl", *LIKE_DSL.values()):
        return "control"
    if arm == "plus" or last == "dsl":
        return f"{start or arm}_control"
    return start if start in METHODS else "baseline"


def list_runs(
    variants: list[str], seeds: list[int], sweep: list[float] | None, extras: list[str]
) -> Iterator[Run]:
    """A `sweep` of None is automatic."""
    scales = sorted(set(sweep or map(float, range(1, RUNGS + 1))) - {0})
    swept = ["dsl", *(arm for extra, arm in LIKE_DSL.items() if extra in extras)]
    arms = [("baseline", 0.0), ("control", 0.0), *product(swept, scales)]
    arms += [(method, 0.0) for method in METHODS if method in extras]
    arms += [(arm, 0.0) for arm in PLUS if "plus" in extras]
    starts = [*(COLD_STARTS if "cold_start" in extras else ()), *{"unpaired"} & set(extras)]
    for start in starts:
        arms += [(f"{start}_control", 0.0), (f"{start}_dsl", 1.0)]
    for variant, seed, (arm, scale) in product(variants, sorted(set(seeds)), arms):
        yield Run(variant, arm, scale, seed, on_ladder=not sweep and arm in swept)
