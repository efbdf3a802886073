import pytest

from dualsl.arms import ARMS
from dualsl.workflow.plan import make_plan
from dualsl.workflow.sweep import automatic_scales
from support import configured


@pytest.mark.parametrize(
    ("shifts", "expected"),
    [
        ([10, 10], [0.2, 1, 7, 40]),
        ([1, 2], [1, 7, 50, 400]),
        ([0.001, 0.001], [1, 10_000, 70_000, 400_000]),
        ([8000, 8000], [0.0003, 0.001, 0.009, 1]),
    ],
)
def test_it_spans_weak_to_strong_and_holds_the_papers_lambda(shifts, expected):
    assert automatic_scales(shifts) == expected


def test_it_is_the_default_for_users_files_only(tmp_path):
    (tmp_path / "reviews.csv").touch()
    own = {"corpus": "files", "files": {"train": str(tmp_path / "reviews.csv")}}
    for data, automatic in (({"corpus": "generated"}, False), (own, True)):
        config = configured(preset="small", experiments=["sentiment"], sentiment={"data": data})
        assert ("sentiment/sweep/auto" in make_plan(config).specs) == automatic
    assert "en-de/dual/dsl-auto4-seed1" in make_plan(configured(sweep=["Auto"])).specs


def test_no_choice_of_seeds_changes_the_automatic_sweep():
    def spec(seeds):
        specs = make_plan(configured(sweep="auto", seeds=seeds)).specs
        return specs["en-de/sweep/auto"], specs["en-de/dual/dsl-auto1-seed2"]

    assert spec([2]) == spec([2, 1]) == spec([0, 2])


def test_each_arm_has_its_own_control():
    expected = {
        "dsl": "control",
        "placebo": "control",
        "plus": "plus_control",
        "mrt": "mrt_control",
    }
    expected |= {"cold_both_dsl": "cold_both_control", "unpaired_control": "unpaired"}
    assert {arm: ARMS[arm].control for arm in expected} == expected


def test_the_plus_control_never_trains_for_less():
    longer = {"plus": {"training": {"epochs": 10, "max_steps": 100}}}
    specs = make_plan(configured(extras=["plus"], sentiment=longer)).specs
    training = specs["sentiment/dual/plus_control-seed1"].settings["training"]
    assert (training["epochs"], training["max_steps"]) == (17, 170)
    needs = specs["en-de/evaluate/all"].needs
    assert needs["plus_control-seed1/primal"] == needs["plus-seed1/primal"]
