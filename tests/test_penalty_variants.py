"""The placebo, the gap without dropout and the mixture marginal; and the pool of test sets."""

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import torch
from safetensors.torch import load_file

from dualsl.data.dataset import Dataset
from dualsl.errors import UserError
from dualsl.files import read_lines
from dualsl.models.building import build_model
from dualsl.tasks.stages import merge
from dualsl.training.objectives import dual_supervised
from dualsl.training.objectives.objective import Context
from dualsl.training.settings import Lambdas
from dualsl.workflow.plan import make_plan
from support import (
    CPU,
    FEW_STEPS,
    TINY,
    configured,
    read_metrics,
    run_in_process,
    translation_data,
    translators,
    write_pairs,
)

NO_MARGINALS = {"x": torch.zeros(50), "y": torch.zeros(50)}


def test_the_placebos_gaps_have_the_real_spread_and_nothing_of_the_example_or_its_batch(tmp_path):
    data = translation_data(tmp_path)
    models, train = translators(data), data.splits["train"]
    scores = NO_MARGINALS | {"x": 30.0 * torch.tensor(train.x.lengths)}  # gaps that follow length
    context = Context(data, {}, Lambdas(xy=1, yx=1), scores, lambda: models)
    objective = dual_supervised.build(context, placebo=True)
    real = scores["x"] + models["primal"].score(train) - models["dual"].score(train)
    longest = train.take(np.argsort(train.x.lengths)[-5:])
    drawn = torch.stack([objective.other_gaps(models, longest) for _ in range(2000)])
    assert drawn.mean(0).abs().max() < 0.1 * real.std() < real[longest.rows].min() - real.mean()
    assert drawn.std(0).tolist() == pytest.approx([real.std(correction=0).item()] * 5, rel=0.1)


def test_without_dropout_in_the_gap_the_penalty_is_that_of_the_whole_models(tmp_path):
    data = translation_data(tmp_path)
    models, train = translators(data, dropout=0.5), data.splits["train"]
    clean = (models["primal"].score(train) - models["dual"].score(train))[:8]
    for model in models.values():
        model.train()

    def losses(weight):
        torch.manual_seed(0)
        lambdas = Lambdas(xy=weight, yx=weight, dropout_in_gap=False)
        objective = dual_supervised.DualSupervised(*NO_MARGINALS.values(), lambdas)
        return objective(models, train.take(np.arange(8)))["primal"]

    torch.testing.assert_close(losses(1) - losses(0), clean**2, rtol=1e-3, atol=1e-3)
    assert all(model.training for model in models.values())


def test_the_mixture_marginal_is_each_seeds_own_generator_summed_over_labels(in_tmp_path):
    settings = dict.fromkeys(["marginal", "primal", "dual", "judge"], FEW_STEPS) | {
        "data": {"generated": {"train": 60, "valid": 10, "test": 10}},
        "dsl": FEW_STEPS | {"marginal": "mixture"},
        "evaluation": {"samples": 1},
        "extras": [],
    }
    study = {"experiments": ["sentiment"], "seeds": [1, 2], "sentiment": settings}
    plan = run_in_process(until="sentiment/evaluate/all", **study)
    spec = plan.specs["sentiment/dual/dsl-x1-seed2"]
    data = Dataset(spec.input("data"), CPU)
    architecture = configured(**study).experiments["sentiment"].dual.model
    generator = build_model(architecture, "dual", data, spec.input("dual")).eval()
    batch = data.splits["train"].take(np.arange(60))
    given = [generator.log_prob(batch._replace(y=batch.y * 0 + y)).double().exp() for y in (0, 1)]
    found = load_file(spec.input("scores") / "scores.safetensors")["train.x"]
    assert found.tolist() == pytest.approx((sum(given) / 2).log().tolist(), abs=1e-3)
    with pytest.raises(UserError, match="y must be labels"):
        configured(**{"en-de": {"dsl": {"marginal": "mixture"}}})


def test_several_test_sets_are_also_measured_as_one(in_tmp_path):
    for name, (count, first) in {"train": (200, 0), "test": (10, 200), "more": (20, 210)}.items():
        write_pairs(f"{name}.csv", count, first)
    files = {"train": "train.csv", "test": "test.csv", "further_tests": {"more": "more.csv"}}
    data = {"corpus": "files", "files": files, "held_out": 10}
    run_in_process(**merge(TINY, {"en-de": {"data": data, "metrics": {"primal": ["chrf"]}}}))
    outputs, references = [], []
    for split in ("test", "more"):
        outputs += read_lines(
            in_tmp_path / f"results/quick/predictions/en-de/dsl-seed1-primal-{split}.txt"
        )
        references += pd.read_csv(f"{split}.csv")["de"].tolist()
    chrf = read_metrics(".").query("arm == 'dsl' and metric == 'chrf'").set_index("split")["value"]
    pooled = sacrebleu.corpus_chrf(outputs, [references]).score
    assert chrf["test"] != chrf["all test sets"] == pytest.approx(pooled)
    assert (
        "chrF (all test sets)"
        in (in_tmp_path / "results/quick/tables/verdict_en-de.csv").read_text()
    )


@pytest.mark.parametrize(
    ("marginal", "measured"), [("learned", "baseline/dual"), ("mixture", "dual/control")]
)
def test_under_a_mixture_the_automatic_sweep_goes_by_the_control(marginal, measured):
    config = configured(sweep="auto", seeds=[2], sentiment={"dsl": {"marginal": marginal}})
    needs = make_plan(config).specs["sentiment/sweep/auto"].needs
    assert needs["dual"] == f"sentiment/{measured}-seed1"
