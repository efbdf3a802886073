"""The answer to "does duality help?", in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from dualsl.arms import ARMS, ROLES
from dualsl.reporting.gains import FEWEST_SEEDS, HELPS, HURTS, NO_EFFECT, Gain
from dualsl.reporting.pairings import INFERENCE, Pairing
from dualsl.reporting.results import Results
from dualsl.reporting.verdict import Comparison, compare, pairings

PHRASES = {HELPS: "helps", HURTS: "hurts", NO_EFFECT: "has no detectable effect"}
SMALL_GAIN = 0.02  # of the model's own figure: an interval that ends below this settles it
MORE_SEEDS = (4, 5, 6, 8, 10, 15, 20, 30, 50)
TIMES_EXAMPLES = (2, 3, 5, 10, 20, 50)


class Finding(NamedTuple):
    results: Results
    subject: str
    line: Comparison

    @property
    def model(self) -> str:
        return self.results.model_name(self.line.role)


def findings(results: Results) -> Iterator[Finding]:
    """On each model's headline: each arm that has a `subject`, over its strictest control."""
    for role in ROLES:
        metric = results.headline(role)
        for arm in results.arms:
            if subject := ARMS[arm].subject:
                line = compare(results, pairings(results, arm)[-1], role, metric)
                yield Finding(results, subject, line)
        line = compare(results, Pairing("control", "control", INFERENCE), role, metric)
        if line.gain:
            yield Finding(results, "dual inference", line)


def sentences(everything: list[Results]) -> Iterator[str]:
    undecided: list[str] = []
    by_grid: dict[tuple[str, ...], list[Finding]] = {}
    for finding in (finding for results in everything for finding in findings(results)):
        results, gain = finding.results, finding.line.gain
        if finding.line.with_inference:
            continue
        if not gain:
            yield f"{finding.model} ({results.name}): {finding.subject} diverged at every λ."
        elif gain.margin is None:
            undecided.append(results.experiment)
        elif results.cell:
            key = results.experiment, results.variant, finding.line.role, finding.subject
            by_grid.setdefault(key, []).append(finding)
        else:
            yield sentence(finding, gain)
    yield from map(grid_sentence, by_grid.values())
    if undecided:
        yield (
            f"{', '.join(dict.fromkeys(undecided))}: too few seeds to tell whether DSL helps."
            f" A verdict takes {FEWEST_SEEDS}: set seeds to [1, 2, 3]."
        )


def sentence(finding: Finding, gain: Gain) -> str:
    results, subject, line = finding
    control = "the control" if line.pairing.against == "control" else line.pairing.against
    way = "worse" if gain.mean < 0 else "better"
    text = (
        f"{finding.model} ({results.name}, {results.facts['label']}):"
        f" {subject} {PHRASES[gain.verdict]}. Its {line.metric} is"
        f" {abs(gain.mean):{line.style}} {way} than that of {control}"
        f" (95% interval of the gain {line.interval})."
    )
    return f"{text} {outlook(line, gain)}" if gain.verdict == NO_EFFECT else text


def outlook(line: Comparison, gain: Gain) -> str:
    """What an interval that holds zero rules out, or else what would make it narrow enough."""
    small, largest = SMALL_GAIN * abs(line.values.mean()), gain.mean + gain.margin_with(gain.seeds)
    if largest <= small:
        return f"There is no gain larger than {largest:z{line.style}} in {line.metric}."
    needed = max(abs(gain.mean), small - gain.mean)  # a margin that excludes zero, or `small`
    more_seeds = [seeds for seeds in MORE_SEEDS if seeds > gain.seeds]
    seeds = next((seeds for seeds in more_seeds if gain.margin_with(seeds) < needed), None)
    times = next((n for n in TIMES_EXAMPLES if gain.margin_with(gain.seeds, n) < needed), None)
    ways = [f"{seeds} seeds"] * bool(seeds) + [f"{times} times the test examples"] * bool(times)
    both = (
        f"{seeds} seeds and {times} times the test examples"
        for times in TIMES_EXAMPLES
        for seeds in more_seeds
        if seeds <= times * gain.seeds and gain.margin_with(seeds, times) < needed
    )
    enough = ", or ".join(ways) or next(both, "far more seeds and test examples")
    return f"That is too wide to rule out a useful gain: settling it would take about {enough}."


def grid_sentence(cells: list[Finding]) -> str:
    first, parts = cells[0], []
    for verdict, phrase in PHRASES.items():
        places = [
            cell.results.place
            for cell in cells
            if cell.line.gain and cell.line.gain.verdict == verdict
        ]
        if places:
            listed = f" ({'; '.join(places)})" * (verdict != NO_EFFECT)
            parts.append(f"{phrase} in {len(places)} of {first.results.cells} cells{listed}")
    name = f"{first.results.grid_name}, {first.results.facts['label']}"
    return f"{first.model} ({name}): {first.subject} {', and '.join(parts)}."
