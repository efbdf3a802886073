"""The tables of each task."""

from collections.abc import Iterator

from dualsl.files import read_lines
from dualsl.metrics.built_in import bpd, perplexity
from dualsl.reporting import translation_tables
from dualsl.reporting.comparisons import (
    comparison,
    data_notes,
    headline_lines,
    labelled_comparison,
    labelled_details,
)
from dualsl.reporting.results import Results
from dualsl.reporting.table import Table

CLASSES_SHOWN = 10


def tables(results: list[Results]) -> Iterator[Table]:
    match results[0].about["paper_section"]:
        case "translation":
            yield from translation_tables.tables(results)
        case "sentiment":
            title = "Table 5. Sentiment, on test data"
            yield labelled_comparison("table5_sentiment", title, results, perplexity)
            yield reviews(results)
            yield labelled_details("sentiment_details", results, {})
        case "images":
            yield labelled_comparison(
                "table4_images", "Table 4. Images, on test data", results, bpd
            )
            classes = (name for experiment in results for name in experiment.facts["classes"])
            by_class = {f"bpd_{name}": f"Bits/dim, {name}" for name in classes}
            yield labelled_details("images_details", results, by_class)
        case _ if results[0].facts.get("verbatim"):
            yield from translation_tables.tables_of_pairs(results)
        case _:
            name = f"results_{results[0].about['task']}"
            yield comparison(name, "Results on test data", headline_lines(results))


def reviews(results: list[Results]) -> Table:
    rows, notes = [], data_notes(results)
    for experiment in results:
        written = {
            name: read_lines(experiment.prediction_file(arm, "dual", "samples.txt"))
            for arm, name in experiment.arms_with_results().items()
        }
        settings = experiment.about["evaluation"]
        for position in range(min(len(experiment.facts["classes"]), CLASSES_SHOWN)):
            for name, lines in written.items():
                label, text = lines[position * settings["samples"]].split("\t", 1)
                rows.append([label, experiment.qualified(name, results), text])
        notes.append(
            "Each label's first sample of the first seed, from the same noise for every model, at"
            f" temperature {settings['temperature']:g}, without UNK, and cut at"
            f" {settings['length']} tokens."
        )
    title = "Table 6. Reviews generated for each label"
    return Table("table6_reviews", title, ["Label", "Model", "Review"], rows, notes)
