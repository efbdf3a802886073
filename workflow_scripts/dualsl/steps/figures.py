"""metrics.csv → every figure, as .png and .pdf."""

from collections.abc import Iterator
from pathlib import Path

import matplotlib

from dualsl.reporting.curves import Plot
from dualsl.reporting.gain_plots import along_axes, overview
from dualsl.reporting.results import Results, grids, load_results
from dualsl.reporting.task_figures import figures
from dualsl.workflow.spec import Spec

STYLE: dict = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.ymargin": 0.1,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # venues refuse Type 3 fonts
    "text.parse_math": False,
}


def run(spec: Spec) -> None:
    matplotlib.rcParams.update(STYLE)
    folder = Path(spec.results, "figures")
    folder.mkdir(exist_ok=True)
    for plot in plots(load_results(folder.parent)):
        # The report finds each figure's title and caption in the file itself.
        about = {"Title": plot.title, "Description": plot.caption}
        plot.figure.savefig(folder / f"{plot.name}.png", dpi=200, metadata=about)
        plot.figure.savefig(folder / f"{plot.name}.pdf", metadata={"CreationDate": None})


def plots(everything: list[Results]) -> Iterator[Plot]:
    yield from overview(everything)
    for cells in grids(everything):
        yield from along_axes(cells)
    yield from figures(everything)
