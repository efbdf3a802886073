"""Tables 1, 3 and 7, and the metrics beyond the paper's BLEU."""

from collections.abc import Iterator

from dualsl.files import read_lines
from dualsl.reporting.comparisons import (
    arm_cells,
    comparison,
    data_notes,
    printed,
    summary,
)
from dualsl.reporting.results import ARMS, Results
from dualsl.reporting.table import MISSING, Cell, Table
from dualsl.workflow.runs import ROLES

EXAMPLES = 2
FURTHER_METRICS = {
    "sacrebleu": "sacreBLEU",
    "length_ratio": "Length ratio",
    "perplexity": "Perplexity",
}


def tables(results: list[Results]) -> Iterator[Table]:
    lines = [(direction(each, role), each, role) for each in results for role in ROLES]
    yield comparison("table1_bleu", "Table 1. Tokenised case-sensitive BLEU on test data", lines)
    yield details(results)
    yield examples(results)
    yield language_models(results)


def direction(results: Results, role: str) -> str:
    usual = results.name == "-".join(results.facts["languages"].values())
    return results.model_name(role) + ("" if usual else f" ({results.name})")


def details(results: list[Results]) -> Table:
    rows: list[list[Cell]] = []
    notes = data_notes(results)
    for each in results:
        for role in ROLES:
            for metric, name in FURTHER_METRICS.items():
                rows.append([direction(each, role), name, *arm_cells(each, role, metric)])
        rows.append([each.name, "Duality loss", *arm_cells(each, "pair", "duality")])
        notes.append(f"sacreBLEU is on detokenised text: {each.about['notes']['sacrebleu']}.")
        if paper := each.paper.get("pair"):
            before, after = paper["duality"]
            notes.append(
                f"The paper's duality loss for {each.name} falls from {before} to {after}"
                f" ({each.paper['data']})."
            )
    header = ["Model", "Metric", *ARMS.values()]
    title = "Further metrics on test data"
    return Table("translation_details", title, header, rows, notes)


def examples(results: list[Results]) -> Table:
    rows = []
    for each in results:
        data = each.folder / "work" / each.about["data"]
        languages = each.facts["languages"]
        texts = {
            f"Source ({languages[side].capitalize()})": read_lines(data / f"test.{side}.txt")
            for side in "xy"
        }
        outputs = {
            f"{name} ({each.model_name(role)})": read_lines(
                each.prediction_file(arm, role, "test.txt")
            )
            for role in ROLES
            for arm, name in each.arms_with_results().items()
        }
        # Lines on which the arms disagree come first: at most two distinct outputs means none do.
        agreed = [len(set(lines)) <= 2 for lines in zip(*outputs.values(), strict=True)]
        for line in sorted(range(len(agreed)), key=agreed.__getitem__)[:EXAMPLES]:
            place = f"{each.name}, line {line + 1}"
            rows += [[place, name, lines[line]] for name, lines in (texts | outputs).items()]
    note = "The first test lines on which the arms differ, from the first seed."
    header = ["Example", "System", "Text"]
    return Table("table3_examples", "Table 3. Examples", header, rows, [*data_notes(results), note])


def language_models(results: list[Results]) -> Table:
    rows = [
        [
            each.name,
            language.capitalize(),
            summary(each.values("baseline", f"marginal_{side}", "perplexity", "valid").iloc[:1]),
            printed(each.paper.get(f"marginal_{side}")),
            each.paper.get("data", MISSING).partition(",")[0],
        ]
        for each in results
        for side, language in each.facts["languages"].items()
    ]
    header = ["Experiment", "Language", "Perplexity", "Paper", "Paper's data"]
    title = "Table 7. Validation perplexity of the language models"
    note = "Each is trained once, for all seeds. The end mark and UNK count as words."
    return Table("table7_language_models", title, header, rows, [*data_notes(results), note])
