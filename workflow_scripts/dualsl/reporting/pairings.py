"""What each arm's figures are measured against."""

from typing import NamedTuple

from dualsl.arms import ARMS, Arm

INFERENCE, ALONE = "_dual_inference", "_alone"
ERROR_PREFIXES = ("gain_se", "gain_se_interaction")  # in metrics.csv, for `ExampleErrors`


class Pairing(NamedTuple):
    arm: str
    against: str
    ending: str = ""  # of the arm's metric, where it is set against itself with the other decoder

    def error_name(self, prefix: str, metric: str) -> str:
        rival = f"_over_{self.against}" if self.against == ARMS[self.arm].rival else ""
        return f"{prefix}_{metric}{self.ending}{rival}"


def controls_of(arm: Arm) -> list[Pairing]:
    """The strictest comes last."""
    return [Pairing(arm.name, other) for other in (arm.control, arm.rival) if other]


def pairings_of(arm: Arm) -> list[Pairing]:
    decoders = [Pairing(arm.name, arm.name, ending) for ending in (INFERENCE, ALONE)]
    return controls_of(arm) + decoders
