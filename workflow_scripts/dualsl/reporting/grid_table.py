"""A grid's cells, side by side."""

from dualsl.reporting.comparisons import model_label, summary
from dualsl.reporting.findings import findings
from dualsl.reporting.results import Results
from dualsl.reporting.table import Cell, Table


def grid_table(cells: list[Results]) -> Table:
    rows: list[list[Cell]] = []
    found = [finding for results in cells for finding in findings(results)]
    for results, subject, line in sorted(found, key=lambda finding: finding.subject):
        baseline = summary(results.values("baseline", line.role, line.metric.name), line.style)
        model = model_label(results, line.role)
        rows.append([subject, *results.cell.values(), model, baseline, *line.gain_cells])
    first = cells[0]
    header = ["Method", *first.cell, "Model", "Baseline", "Gain", "95% interval", "Verdict"]
    note = (
        f"{first.facts['label']}; on test data. Each gain is over the method's control. The"
        f" intervals allow for the {first.cells} cells."
    )
    return Table(f"grid_{first.grid_name}", f"The grid of {first.grid_name}", header, rows, [note])
