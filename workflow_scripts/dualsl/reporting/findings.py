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
            yield f"{finding.model} in {results.name}: {finding.subject} diverged at every λ."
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
    start = f"{finding.model} in {results.name}, on {results.facts['label']}: {subject}"
    control = "the control" if line.pairing.against == "control" else line.pairing.against
    score = f"{line.values.mean():{line.style}}"
    if not (gain.mean or gain.margin):
        return (
            f"{start} {PHRASES[NO_EFFECT]}. It and {control} both score {score} in {line.metric},"
            f" alike on all {results.facts['counts']['test']:,} test rows, so this test set cannot"
            " tell them apart. A larger or harder one might."
        )
    way = "worse" if gain.mean < 0 else "better"
    text = (
        f"{start} {PHRASES[gain.verdict]}. Its {line.metric} of {score} is"
        f" {abs(gain.mean):{line.gain_style}} {way} than that of {control}"
        f" (95% interval of the gain {line.interval})."
    )
    return f"{text} {outlook(line, gain)}" if gain.verdict == NO_EFFECT else text


def outlook(line: Comparison, gain: Gain) -> str:
    """What an interval that holds zero rules out, or else what would make it narrow enough."""
    small, largest = SMALL_GAIN * abs(line.values.mean()), gain.mean + gain.margin_with(gain.seeds)
    if largest <= small:
        return f"There is no gain larger than {largest:z{line.gain_style}} in {line.metric}."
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
    return (
        f"That is too wide to rule out a gain of {SMALL_GAIN:.0%} of that score: settling it would"
        f" take about {enough}."
    )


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
    where = f"{first.results.grid_name}, on {first.results.facts['label']}"
    return f"{first.model} in {where}: {first.subject} {', and '.join(parts)}."
