"""Tables 5 and 6."""

from collections.abc import Iterator

from dualsl.files import read_lines
from dualsl.reporting.comparisons import data_notes, labelled_comparison, labelled_details
from dualsl.reporting.results import Results
from dualsl.reporting.table import Table

CLASSES_SHOWN = 10


def tables(results: list[Results]) -> Iterator[Table]:
    yield labelled_comparison("table5_sentiment", "Table 5. Sentiment, on test data", results)
    yield reviews(results)
    yield labelled_details("sentiment_details", results, {})


def reviews(results: list[Results]) -> Table:
    rows, notes = [], data_notes(results)
    for each in results:
        written = {
            name: read_lines(each.prediction_file(arm, "dual", "samples.txt"))
            for arm, name in each.arms_with_results().items()
        }
        settings = each.about["evaluation"]
        for position in range(min(len(each.facts["classes"]), CLASSES_SHOWN)):
            for name, lines in written.items():
                label, text = lines[position * settings["samples"]].split("\t")
                rows.append([label, each.qualified(name, results), text])
        notes.append(
            "Each label's first sample of the first seed, from the same noise for every model, at"
            f" temperature {settings['temperature']:g}, without UNK, and cut at"
            f" {settings['length']} tokens."
        )
    title = "Table 6. Reviews generated for each label"
    return Table("table6_reviews", title, ["Label", "Model", "Review"], rows, notes)
