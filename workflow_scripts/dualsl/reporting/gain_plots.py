"""The gains with their intervals: all of them at a glance, and along each axis of a grid."""

from collections.abc import Iterator
from itertools import product

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dualsl.arms import ROLES
from dualsl.reporting.curves import LEAST_RANGE, Plot
from dualsl.reporting.findings import Finding, findings
from dualsl.reporting.gains import HELPS, HURTS, NO_EFFECT, TOO_FEW
from dualsl.reporting.results import Results

COLOURS = {HELPS: "#009E73", HURTS: "#D55E00", NO_EFFECT: "#444444", TOO_FEW: "#999999"}
MOST_ROWS = 60  # past which only DSL is shown, and past that only the first


def overview(everything: list[Results]) -> Iterator[Plot]:
    """A panel for each metric, since their units differ. There is none if every run diverged."""
    found = [one for results in everything for one in findings(results) if one.line.gain]
    if len(found) > MOST_ROWS:
        found = [one for one in found if one.line.pairing.arm == "dsl"][:MOST_ROWS]
    if not found:
        return
    by_metric: dict[str, list[Finding]] = {}
    for one in sorted(found, key=lambda one: one.subject):
        by_metric.setdefault(str(one.line.metric), []).append(one)
    heights = [len(rows) + 1 for rows in by_metric.values()]
    figure = Figure(figsize=(6, 0.3 + sum(0.16 * n + 0.4 for n in heights)), layout="constrained")
    data = "; ".join(dict.fromkeys(results.facts["label"] for results in everything))
    figure.suptitle(data, fontsize="small", color="#444444", wrap=True)
    panels = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    for panel, (metric, rows) in zip(panels, by_metric.items(), strict=True):
        draw_rows(panel, rows, named=len(everything) > 1)
        panel.set_xlabel(f"← worse      {metric}      better →")
    caption = (
        "Each gain over its control on test data, with its 95% interval. Green helps, red hurts,"
        f" and black has no detectable effect. A hollow point has no interval. On {data}."
    )
    yield Plot("gains", caption, figure)


def draw_rows(panel: Axes, rows: list[Finding], named: bool) -> None:
    reach, labels = 0.0, []
    for place, (results, subject, line) in enumerate(rows):
        assert line.gain
        colour, margin = COLOURS[line.gain.verdict], line.gain.margin
        filling = "white" if margin is None else colour
        panel.errorbar(line.gain.mean, place, xerr=margin, fmt="o", color=colour, mfc=filling)
        least = LEAST_RANGE / 2 * abs(line.values.mean())
        reach = max(reach, least, 1.1 * (abs(line.gain.mean) + min(margin or 0, 100 * least)))
        where = f" ({results.place or results.name})" * named
        labels.append(f"{subject}: {results.model_name(line.role)}{where}")
    panel.axvline(0, color="#999999", linewidth=0.8, zorder=0)
    panel.set_yticks(range(len(rows)), labels)
    panel.set(ylim=(len(rows) - 0.3, -0.7), xlim=(-(reach or 1), reach or 1))
    panel.tick_params(axis="y", length=0)
    panel.spines["left"].set_visible(False)


def along_axes(cells: list[Results]) -> Iterator[Plot]:
    """A line for each kind of gain, at each setting of the other axes."""
    first = cells[0]
    found = [one for results in cells for one in findings(results) if one.line.gain]
    for number, axis in enumerate(first.cell, 1):
        values = list(dict.fromkeys(results.cell[axis] for results in cells))
        figure = Figure(figsize=(6.75, 3), layout="constrained")
        figure.suptitle(f"{first.grid_name}: {first.facts['label']}", fontsize="small")
        lines: dict[str, list[Finding]] = {}
        for one in found:
            others = (f"{key} {value}" for key, value in one.results.cell.items() if key != axis)
            lines.setdefault(", ".join([one.subject, *others]), []).append(one)
        one_metric = len({str(first.headline(role)) for role in ROLES}) == 1
        panels = dict(zip(ROLES, figure.subplots(1, 2, sharey=one_metric), strict=True))
        for role, (rank, (label, members)) in product(ROLES, enumerate(lines.items())):
            aside = 0.3 * ((rank + 0.5) / len(lines) - 0.5)  # so that no interval hides another
            points = [
                (values.index(results.cell[axis]) + aside, line.gain.mean, line.gain.margin or 0)
                for results, _, line in members
                if line.role == role and line.gain
            ]
            if points:
                x, y, margins = zip(*points, strict=True)
                panels[role].errorbar(x, y, margins, marker="o", color=f"C{rank}", label=label)
        for role, panel in panels.items():
            panel.axhline(0, color="#999999", linewidth=0.8, zorder=0)
            panel.set_xticks(range(len(values)), [value[:20] for value in values])
            metric = first.headline(role)
            panel.set(title=first.model_name(role), xlabel=axis, ylabel=f"Improvement in {metric}")
            least = LEAST_RANGE / 2 * abs(first.values("control", role, metric.name).mean())
            low, high = panel.get_ylim()
            panel.set_ylim(min(low, -least), max(high, least))
        legend = panels["primal"].get_legend_handles_labels()
        figure.legend(*legend, loc="outside lower center", ncols=2)
        caption = (
            f"On the test set of {first.facts['label']}. The 95% intervals allow for the grid."
        )
        title = f"Gains against {axis}, for {first.grid_name}"
        yield Plot(f"grid_{first.grid_name}_{number}", caption, figure, title)
