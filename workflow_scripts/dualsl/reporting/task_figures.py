"""The figures of each task."""

from collections.abc import Iterator

from matplotlib.figure import Figure
from matplotlib.image import imread

from dualsl.reporting.curves import Plot, lambda_curve, name_data, training_curve
from dualsl.reporting.results import Results

SAMPLES_SHOWN = 5
CLASSES_SHOWN = 10


def figures(results: list[Results]) -> Iterator[Plot]:
    for experiment in results:
        section = experiment.about["paper_section"]
        if section == "images":
            yield samples(experiment)
        if section == "translation":
            yield lambda_curve(f"figure1a_{experiment.name}", experiment)
            remark = "Decoding is greedy unless valid_beam is set, so BLEU is below the tables'."
            yield training_curve(f"figure1b_{experiment.name}", experiment, remark)
        else:
            yield lambda_curve(f"lambda_{experiment.name}", experiment)


def samples(results: Results) -> Plot:
    classes = [name[:25] for name in results.facts["classes"][:CLASSES_SHOWN]]
    arms = results.arms_with_results()
    figure = Figure(figsize=(7, 4.6), layout="compressed")
    name_data(figure, results)
    panels = figure.subplots(1, len(arms), sharey=True, squeeze=False)[0]
    for panel, (arm, name) in zip(panels, arms.items(), strict=True):
        sheet = imread(results.prediction_file(arm, "dual", "samples.png"))
        side = results.facts["shape"][-1]
        shown = sheet[: len(classes) * side, : SAMPLES_SHOWN * side]
        columns = shown.shape[1] // side
        extent = (0, columns, len(classes), 0)
        panel.imshow(shown, interpolation="none", extent=extent)
        panel.hlines(range(1, len(classes)), 0, columns, "white")
        panel.vlines(range(1, columns), 0, len(classes), "white")
        panel.set_yticks([row + 0.5 for row in range(len(classes))], classes)
        panel.set(title=name, xticks=[], frame_on=False)
        panel.tick_params(length=0)
    caption = (
        f"The first samples of {len(classes)} classes. The generators draw from the same noise."
    )
    title = f"Generated images, for {results.title}"
    return Plot(f"figure2_{results.name}", f"{caption} {results.data_note()}", figure, title)
