"""metrics.csv → every figure, as .png and .pdf."""

from pathlib import Path

import matplotlib

from dualsl.reporting.results import by_task, load_results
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
    for task, results in by_task(load_results(folder.parent)).items():
        for plot in figures(results):
            # The report finds each figure's section and caption in the file itself.
            about = {"Source": task, "Description": plot.caption}
            plot.figure.savefig(folder / f"{plot.name}.png", dpi=200, metadata=about)
            plot.figure.savefig(folder / f"{plot.name}.pdf", metadata={"CreationDate": None})
