import pytest

from dualsl.errors import UserError
from dualsl.workflow.config import load_config
from dualsl.workflow.plan import make_plan
from support import ROOT, configured


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seed": 1}, "unknown setting 'seed'. Did you mean 'seeds'"),
        ({"dual_inference": False}, "dual_inference belongs under an experiment"),
        ({"preset": "smal"}, "Did you mean 'small'"),
        ({"experiments": ["EN_DE"]}, "Did you mean 'en-de'"),
        ({"en-de": {"dsl": {"training": {"epoch": 1}}}}, r"en-de.dsl.training: .*mean 'epochs'"),
        ({"en-de": {"primal": {"model": {"hidden": 0}}}}, r"en-de.primal.model.hidden: .* not 0"),
        ({"en-de": {"task": "translate"}}, "Did you mean 'translation'"),
        ({"en-de": 3}, "en-de must hold"),
        ({"en-de": {"dual": {"optimizer": {"momentum": 0.9}}}}, "needs `name: sgd`"),
        ({"en-de": {"dual": {"optimizer": {"schedule": "exponential"}}}}, "at every step"),
        ({"images": {"primal": {"model": {"depth": 18}}}}, r"depth: must be 6n \+ 2"),
        ({"sweep": [-1]}, "sweep.0: .*greater than or equal to 0"),
        ({"sweep": ["nan"]}, "finite"),
        ({"sweep": []}, "at least one"),
        ({"seeds": []}, "at least 1"),
        ({"extras": ["cold"]}, "cold_start"),
        ({"data": "nowhere"}, "no folder .*nowhere. Correct the path"),
        ({"images": {"variants": {"../x": {}}}}, "only letters"),
    ],
)
def test_a_bad_setting_is_named_with_the_remedy(overrides, message):
    with pytest.raises(UserError, match=message):
        configured(**overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: [1\n", "YAML.*line 1"),
        ("- 1\n", "key: value"),
        ("a: 1\na: 2\n", "'a' is set twice"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=f"mine.yaml.*{message}"):
        load_config(ROOT / "presets", [tmp_path / "mine.yaml"], {})


def test_layers_merge_key_by_key(tmp_path):
    text = "\ufeffseeds: [5]\r\nsweep: [2]\r\nen-de: {primal: {optimizer: {rate: 1e-4}}}\r\n"
    (tmp_path / "mine.yaml").write_bytes(text.encode())
    files = [ROOT / "config.yaml", tmp_path / "mine.yaml"]
    config, preset = load_config(ROOT / "presets", files, {"seeds": "7,8"}), configured()
    assert (config.options.seeds, config.options.sweep) == ([7, 8], [2])
    ours, theirs = config.experiments["en-de"], preset.experiments["en-de"]
    assert ours.primal.optimizer == theirs.primal.optimizer.model_copy(update={"rate": 0.0001})
    assert ours.dual == theirs.dual
    assert config.experiments["en-fr"] == preset.experiments["en-fr"]


def test_null_on_the_command_line_unsets():
    config = configured(seeds="null", images={"variants": {"resnet14": "null"}})
    assert (config.options.seeds, list(config.experiments["images"].variants)) == (
        None,
        ["resnet8"],
    )


def test_spellings_of_one_lambda_are_one_job():
    plans = [make_plan(configured(sweep=sweep)) for sweep in ([0.01], ["1e-2", "0.010", 0])]
    assert plans[0].specs == plans[1].specs


def test_the_control_differs_from_dsl_in_lambda_alone():
    specs = make_plan(configured(sweep=[10])).specs
    for control, dsl in [
        ("en-de/dual/control-seed1", "en-de/dual/dsl-x10-seed1"),
        ("sentiment/dual/cold_dual_control-seed1", "sentiment/dual/cold_dual_dsl-x1-seed1"),
    ]:
        control, dsl = specs[control], specs[dsl]
        penalty = {name: dsl.settings[name] for name in ("lambdas", "lambda_scale")}
        penalty["objective"] = "dualsl.training.objectives.dual_supervised:build"
        assert control.settings["objective"] == "dualsl.training.objectives.likelihood:build"
        assert dsl.settings == control.settings | penalty
        assert dsl.needs == control.needs | {"scores": dsl.needs["scores"]}
    settings = specs["en-de/dual/dsl-x10-seed1"].settings
    assert settings["lambdas"] == {
        "xy": 0.01,
        "yx": 0.01,
        "over_squared_length": False,
        "dropout_in_gap": True,
    }
    assert settings["lambda_scale"] == 10


def test_any_experiment_can_start_cold():
    specs = make_plan(configured(experiments=["en-de"], extras=["cold_start"])).specs
    warm = {
        start: {"primal", "dual"} & set(specs[f"en-de/dual/cold_{start}_dsl-x1-seed1"].needs)
        for start in ("primal", "dual", "both")
    }
    assert warm == {"primal": {"dual"}, "dual": {"primal"}, "both": set()}
    assert not any("cold" in name for name in make_plan(configured(extras=[])).specs)


def test_local_copies_come_first_and_an_altered_one_is_labelled(tmp_path):
    (tmp_path / "multi30k").mkdir()
    (tmp_path / "multi30k/train.en.gz").write_bytes(b"a sample")
    plan = make_plan(configured(preset="small", experiments=["en-de"], data=tmp_path))
    spec = plan.specs["en-de/prepare/data"]
    assert spec.files["train.0.x.0"] == str(tmp_path / "multi30k/train.en.gz")
    assert len(plan.downloads) == 5
    assert "differs from the published files" in spec.label


def test_the_published_checksums_match_the_real_files(shared_data):
    plan = make_plan(configured(preset="small", data=shared_data))
    labels = [spec.label for spec in plan.specs.values() if spec.step == "prepare"]
    assert not plan.downloads
    assert len(labels) > 1 and not any("differs" in label for label in labels)
