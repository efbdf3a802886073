"""The pairs of models that an experiment compares."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

ROLES = ("primal", "dual")
COLD_STARTS = {"cold_primal": ("primal",), "cold_dual": ("dual",), "cold_both": ROLES}
METHODS = ("mrt", "unpaired")  # arms that train the baselines further, but not by DSL


@dataclass(frozen=True)
class Run:
    variant: str
    arm: str
    lambda_scale: float
    seed: int

    @property
    def name(self) -> str:
        scale = f"x{self.lambda_scale:.12g}" if self.lambda_scale else ""
        return join(self.variant, self.arm, scale, f"seed{self.seed}")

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


def list_runs(
    variants: list[str], seeds: list[int], sweep: list[float], extras: list[str]
) -> Iterator[Run]:
    arms = [("baseline", 0.0), ("control", 0.0)]
    arms += [("dsl", scale) for scale in sorted(set(sweep) - {0})]
    arms += [(method, 0.0) for method in METHODS if method in extras]
    starts = [*(COLD_STARTS if "cold_start" in extras else ()), *{"unpaired"} & set(extras)]
    for start in starts:
        arms += [(f"{start}_control", 0.0), (f"{start}_dsl", 1.0)]
    for variant, seed, (arm, scale) in product(variants, sorted(set(seeds)), arms):
        yield Run(variant, arm, scale, seed)
