"""The pairs of models that an experiment compares."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from dualsl.arms import ARMS, join
from dualsl.workflow.sweep import AUTOMATIC_SCALES


@dataclass(frozen=True)
class Run:
    variant: str
    arm: str
    lambda_scale: float
    seed: int
    automatic: bool = False  # `lambda_scale` is a place in an automatic sweep, from 1
    second: bool = False  # it gives the second members of that seed's ensembles

    @property
    def name(self) -> str:
        scale = f"{'auto' if self.automatic else 'x'}{self.lambda_scale:.12g}"
        parts = self.arm, scale if self.lambda_scale else "", "second" * self.second
        return join(self.variant, *parts, f"seed{self.seed}")

    def beside(self, arm: str) -> "Run":
        """That of an arm without a λ, for the same variant and seed."""
        return Run(self.variant, arm, 0.0, self.seed, second=self.second)


def list_runs(
    variants: list[str], seeds: list[int], sweep: list[float] | None, extras: list[str]
) -> Iterator[Run]:
    """A `sweep` of None is automatic."""
    swept = sorted(set(sweep or map(float, range(1, AUTOMATIC_SCALES + 1))) - {0})
    scales = {None: [0.0], "base λ": [1.0], "each λ": swept}
    arms = [arm for arm in ARMS.values() if arm.extra in (None, *extras)]
    for variant, seed, arm in product(variants, sorted(set(seeds)), arms):
        for scale in scales[arm.penalty]:
            yield Run(variant, arm.name, scale, seed, not sweep and arm.penalty == "each λ")
