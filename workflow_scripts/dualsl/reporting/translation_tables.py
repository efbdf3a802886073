"""Tables 1, 2, 3 and 7, the start from unpaired text, and the metrics beyond the paper's BLEU."""

from collections.abc import Iterable, Iterator
from itertools import product

from dualsl.arms import ROLES
from dualsl.files import read_lines
from dualsl.metrics import built_in
from dualsl.reporting.caveats import caveats, grouping
from dualsl.reporting.comparisons import (
    Line,
    arm_cells,
    comparison,
    data_notes,
    gain,
    printed,
    summary,
)
from dualsl.reporting.results import MAIN_ARMS, Results
from dualsl.reporting.table import MISSING, Cell, Table

EXAMPLES = 2
REPLACED = "bleu_unk_replaced"
FURTHER_METRICS = {
    "sacrebleu": "sacreBLEU",
    "length_ratio": "Length ratio",
    "perplexity": "Perplexity",
}


def tables(results: list[Results]) -> Iterator[Table]:
    yield bleu(results)
    yield unknown_replaced(results)
    if unpaired := [
        experiment for experiment in results if not experiment.where(arm="unpaired").empty
    ]:
        yield unpaired_starts(unpaired)
    yield details(results)
    yield examples(results, "table3_examples", "Table 3. Examples")
    yield language_models(results)


def tables_of_pairs(results: list[Results]) -> Iterator[Table]:
    """Every metric that an experiment asks for, with none of the paper's figures."""
    task, lines, notes = results[0].about["task"], [], []
    for experiment in results:
        for split, (role, side) in product(experiment.test_sets, zip(ROLES, "yx", strict=True)):
            name = experiment.model_name(role) + f" ({split})" * (split != "test")
            for metric in experiment.metrics(role):
                label = experiment.qualified(f"{name} {metric}", results)
                lines.append(Line(label, experiment, role, metric, split))
                if signature := experiment.about["notes"].get(f"{metric.name} {side} {split}"):
                    notes.append(f"{label}: {signature}.")
        notes += caveats(experiment.facts)
    yield comparison(f"results_{task}", "Results on test data", lines, notes, with_paper=False)
    yield examples(results, f"examples_{task}", "Examples")


def bleu(results: list[Results]) -> Table:
    lines = [
        Line(
            direction(experiment, role) + f" ({split})" * (split != "test"),
            experiment,
            role,
            built_in.bleu,
            split,
        )
        for experiment in results
        for split in experiment.test_sets
        for role in ROLES
    ]
    return comparison(
        "table1_bleu", "Table 1. Tokenised BLEU on test data", lines, bleu_notes(results)
    )


def bleu_notes(results: list[Results]) -> Iterator[str]:
    yield "BLEU is case-sensitive with one reference, unless noted."
    for experiment in results:
        facts = experiment.facts
        yield from grouping(facts)
        for role, side in zip(ROLES, "yx", strict=True):
            if facts["lowercase"] or facts["languages"][side] in facts["ignore_case"]:
                yield f"{direction(experiment, role)} ignores case."
            for split in experiment.test_sets:
                if (count := facts["references"][split][side]) > 1:
                    yield f"{direction(experiment, role)} has {count} references on {split}."


def replaced_cells(results: Results, role: str, arms: Iterable[str]) -> list[Cell]:
    return [
        MISSING if results.where(arm=arm).empty else summary(results.values(arm, role, REPLACED))
        for arm in arms
    ]


def unknown_replaced(results: list[Results]) -> Table:
    arms = {"baseline": "NMT (baseline)", "mrt_control": "MRT's control", "mrt": "MRT"}
    arms |= {"control": "Control", "dsl": "DSL"}
    rows = [
        [
            direction(experiment, role),
            *replaced_cells(experiment, role, arms),
            gain(
                built_in.bleu_unk_replaced,
                *(experiment.values(arm, role, REPLACED) for arm in ("dsl", "control")),
            ),
            *map(printed, experiment.paper.get(role, {}).get("table2", [None] * 3)),
        ]
        for experiment in results
        for role in ROLES
    ]
    header = ["Model", *arms.values(), "Δ control", "Paper NMT", "Paper MRT", "Paper DSL"]
    note = (
        "Each UNK becomes the dictionary's word for the source word with most attention, or that"
        " word itself. MRT is minimum risk training from the baseline (extras=[mrt]). The paper's"
        " figures are on WMT14, newstest2014."
    )
    title = "Table 2. Tokenised BLEU on test data, with UNK replacement"
    notes = [*data_notes(results), *bleu_notes(results), note]
    return Table("table2_unk_replaced", title, header, rows, notes)


def unpaired_starts(results: list[Results]) -> Table:
    arms = ["baseline", "pairs_only", "unpaired", "unpaired_control", "unpaired_dsl"]
    rows, notes = [], data_notes(results)
    for experiment in results:
        for role in ROLES:
            control, dsl = (experiment.values(arm, role, REPLACED) for arm in arms[-2:])
            paper = experiment.paper.get(role, {}).get("unpaired", [None] * 2)
            cells = replaced_cells(experiment, role, arms)
            rows.append(
                [
                    direction(experiment, role),
                    *cells,
                    gain(built_in.bleu_unk_replaced, dsl, control),
                    *map(printed, paper),
                ]
            )
        for side, count in experiment.facts["unpaired"].items():
            text = f"{count:,} further sentences" if count else "that side of the training pairs"
            language = experiment.facts["languages"][side]
            notes.append(f"{experiment.name}: the unpaired {language} text is {text}.")
    header = ["Model", "Baseline", "Pairs only", "Unpaired", "Then control", "Then DSL"]
    header += ["Δ control", "Paper unpaired", "Paper DSL"]
    notes.append("DSL uses the base λ. The paper's figures are on WMT14, newstest2014.")
    title = "DSL from models that learnt from unpaired text: test BLEU with UNK replacement"
    return Table("unpaired_starts", title, header, rows, notes)


def direction(results: Results, role: str) -> str:
    usual = results.name == "-".join(results.facts["languages"].values())
    return results.model_name(role) + ("" if usual else f" ({results.name})")


def details(results: list[Results]) -> Table:
    rows: list[list[Cell]] = []
    notes = data_notes(results)
    for experiment in results:
        for role in ROLES:
            for metric, name in FURTHER_METRICS.items():
                rows.append(
                    [direction(experiment, role), name, *arm_cells(experiment, role, metric)]
                )
        rows.append([experiment.name, "Duality loss", *arm_cells(experiment, "pair", "duality")])
        for role, side in zip(ROLES, "yx", strict=True):
            signature = experiment.about["notes"][f"sacrebleu {side} test"]
            notes.append(
                f"sacreBLEU of {direction(experiment, role)}, on detokenised text: {signature}."
            )
        if paper := experiment.paper.get("pair"):
            before, after = paper["duality"]
            notes.append(
                f"The paper's duality loss for {experiment.name} falls from {before} to {after}"
                f" ({experiment.paper['data']})."
            )
    header = ["Model", "Metric", *MAIN_ARMS.values()]
    title = "Further metrics of translation, on test data"
    return Table("translation_details", title, header, rows, notes)


def examples(results: list[Results], table: str, title: str) -> Table:
    rows = []
    for experiment in results:
        data = experiment.folder / "work" / experiment.about["data"]
        languages = experiment.facts["languages"]
        texts = {
            f"Source ({languages[side].capitalize()})": read_lines(data / f"test.{side}.txt")
            for side in "xy"
        }
        outputs = {
            f"{name} ({experiment.model_name(role)})": read_lines(
                experiment.prediction_file(arm, role, "test.txt")
            )
            for role in ROLES
            for arm, name in experiment.arms_with_results().items()
        }
        # Lines on which the arms disagree come first: at most two distinct outputs means none do.
        agreed = [len(set(lines)) <= 2 for lines in zip(*outputs.values(), strict=True)]
        for line in sorted(range(len(agreed)), key=agreed.__getitem__)[:EXAMPLES]:
            place = f"{experiment.name}, line {line + 1}"
            rows += [[place, name, lines[line]] for name, lines in (texts | outputs).items()]
    note = "From the first seed: the first test lines on which the arms differ, if any do."
    header = ["Example", "System", "Text"]
    return Table(table, title, header, rows, [*data_notes(results), note])


def language_models(results: list[Results]) -> Table:
    rows = [
        [
            experiment.name,
            language.capitalize(),
            summary(
                experiment.values("baseline", f"marginal_{side}", "perplexity", "valid").iloc[:1]
            ),
            printed(experiment.paper.get(f"marginal_{side}")),
            experiment.paper.get("data", MISSING).partition(",")[0],
        ]
        for experiment in results
        for side, language in experiment.facts["languages"].items()
    ]
    header = ["Experiment", "Language", "Perplexity", "Paper", "Paper's data"]
    title = "Table 7. Validation perplexity of the language models"
    note = "Each is trained once, for all seeds. The end mark and UNK count as tokens."
    return Table("table7_language_models", title, header, rows, [*data_notes(results), note])
