"""A study at each combination of some settings, and samples of the training data."""

import contextlib
import logging

import pandas as pd
import pytest

import dualsl
from dualsl.cli.choose import modules_named_in
from dualsl.errors import UserError
from dualsl.files import read_lines
from dualsl.reporting.gains import ExampleErrors, estimate
from dualsl.tasks.stages import merge
from dualsl.workflow.grid import cells_of
from dualsl.workflow.plan import make_plan
from support import (
    TINY,
    configured,
    prepared_data,
    read_metrics,
    run_in_process,
    write_pairs,
)

pytestmark = pytest.mark.xdist_group("grid")

RATE = "dsl.primal_optimizer.rate"


def with_grid(grid, **changes):
    brief = {"dsl": {"test_curve": False, "training": {"validations": 1}}}
    return merge(TINY, {"en-de": brief | {"grid": grid}}) | changes


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("grid")):
        run_in_process(**with_grid({"data.train_size": [50, 150]}, seeds=[1, 2, 3]))
    return folder


def test_each_axis_is_a_column_and_each_cell_a_study(study):
    metrics = read_metrics(study)
    assert list(metrics)[-2:] == ["value", "data.train_size"]
    assert set(metrics["experiment"]) == {"en-de"}
    assert metrics.groupby("data.train_size")["seed"].nunique().to_dict() == {50: 3, 150: 3}
    text = "results/quick/work/en-de-train_size-{}/prepare/data/train.x.txt"
    few, more = (read_lines(study / text.format(size)) for size in (50, 150))
    assert (len(few), len(more)) == (50, 150) and set(few) < set(more)
    assert dualsl.load(study / "results/quick/models/en-de-train_size-50/dsl-seed1").predict(few)


def test_the_report_has_one_table_and_one_plot_and_allows_for_the_cells(study):
    results = study / "results/quick"
    assert len(pd.read_csv(results / "tables/grid_en-de.csv").query("Method == 'DSL'")) == 4
    assert len(list(results.glob("figures/grid_*.png"))) == 1
    assert all("of 2 cells" in line for line in read_lines(results / "verdict.txt"))

    rows = read_metrics(study).query("`data.train_size` == 50 and model == 'dual'")
    values = rows.query("split == 'test'").set_index(["metric", "arm"])["value"].sort_index()
    gains = values["nll", "control"].to_numpy() - values["nll", "dsl"].to_numpy()
    errors = [values[f"gain_se{part}_nll", "dsl"].iloc[0] for part in ("", "_interaction")]
    verdicts = dualsl.results(study).verdicts.query("metric == 'nll' and arm == 'dsl'")
    found = verdicts.query("`data.train_size` == '50' and model == 'dual'")["margin"].item()
    alone, among_two = (estimate(gains, ExampleErrors(*errors), cells).margin for cells in (1, 2))
    assert alone < found == pytest.approx(among_two)


def test_cells_share_their_jobs_and_a_new_cell_trains_only_its_own(in_tmp_path, caplog):
    def trainings(rates):
        caplog.clear()
        with caplog.at_level(logging.INFO):
            run_in_process(**with_grid({RATE: rates}))
        return caplog.text.count("step 6/6")

    assert trainings([0.01, 0.02]) == 4 + 2 * 2  # two marginals and two baselines, once
    assert trainings([0.005, 0.01, 0.02]) == 2


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"data.train_sise": [1]}, "train_size"),
        ({"data.train_size": [0]}, "en-de-train_size-0.data.train_size"),
        ({"data.train_size": [5, 5]}, "each once"),
        ({"data.train_size": []}, "one or more"),
        ({"seeds": [1, 2]}, "cannot be an axis"),
        ({"data.train_size": list(range(1, 202))}, "201 cells"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(UserError, match=message):
        configured(**with_grid(grid))


def test_an_axis_that_changes_nothing_is_refused():
    with pytest.raises(UserError, match="would be the same study"):
        make_plan(configured(**with_grid({"plus.noise": [0.1, 0.2]})))


def test_null_is_a_value_on_the_command_line_too():
    config = configured(**with_grid({"data.train_size": ["100", "null"]}))
    assert [cell.data.train_size for cell in config.experiments.values()] == [100, None]
    assert list(configured(**with_grid("null")).experiments) == ["en-de"]


def test_a_module_that_only_the_grid_names_is_trusted():
    grid = {"primal.model.architecture": ["one:A", "two:B"], "metrics.dual": [["three:f"]]}
    assert list(modules_named_in({"mine": {"grid": grid}})) == ["one", "two", "three"]


def test_any_value_gives_a_name_of_its_own_and_stays_text():
    values = ["a/b", "a b", "A/b", "=1+1", 0.1, [1, 2], {"rate": 1}, None, "x" * 300]
    cells = list(cells_of("mine", {"grid": {"primal.model.prefix": values}}))
    assert len({name.lower() for name, _, _ in cells}) == len(values)
    assert all(len(name) < 70 and name.replace("-", "_").isidentifier() for name, _, _ in cells)
    assert cells[3][1].values == {"primal.model.prefix": "'=1+1"}
    assert [block["primal"]["model"]["prefix"] for _, _, block in cells] == values


def test_the_rest_of_the_pairs_give_one_side_each(tmp_path):
    write_pairs(table := tmp_path / "pairs.csv", 200)
    settings = {"files": {"train": table}, "held_out": 20, "train_size": 60, "rest": "unpaired"}
    data = prepared_data(tmp_path / "data", "en-de", **settings)
    paired, english, german = (
        set(read_lines(data.folder / f"{name}.txt"))
        for name in ("train.x", "unpaired.x", "unpaired.y")
    )
    source_of = {y: x for x, y in pd.read_csv(table).to_numpy()}
    assert (len(paired), len(english), len(german)) == (60, 50, 50)
    assert len(paired | english | set(map(source_of.get, german))) == 160


def test_the_rest_of_labelled_texts_lose_their_labels(tmp_path):
    counts = {"train": 100, "valid": 1, "test": 1}
    data = prepared_data(tmp_path, "sentiment", generated=counts, train_size=30, rest="unpaired")
    assert (data.counts["train"], len(data.all_text("x"))) == (30, 100)
    with pytest.raises(UserError, match=r"images\.data\.rest"):
        configured(images={"data": {"rest": "unpaired"}})
