"""`import dualsl`, and the examples that the docs show."""

import math
import runpy
import shutil
import subprocess
import sys

import pytest
import torch

import dualsl
from support import ROOT, read_metrics


def example(name):
    return runpy.run_path(str(ROOT / "examples" / name))


def test_importing_it_loads_nothing_heavy():
    code = """
import sys, dualsl
assert "torch" not in sys.modules
for name in dualsl.__all__: getattr(dualsl, name)
assert "torch" in sys.modules and not {"snakemake", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_loss_gives_each_model_its_own_lambda_and_leaves_the_marginals():
    terms = torch.tensor(
        [[-3.0, -1], [-1, -2], [-2, -2], [-4, -1]], requires_grad=True
    )  # gaps 2, 0
    dualsl.duality_loss(*terms, lambda_xy=0.5, lambda_yx=0.25).backward()
    assert terms.grad.tolist() == [[0, 0], [1, 0], [0, 0], [-0.5, 0]]


@pytest.mark.parametrize("wrong", [torch.zeros(3, 1), torch.zeros(())])
def test_shapes_that_would_broadcast_are_refused(wrong):
    with pytest.raises(ValueError, match="one log-probability for each pair"):
        dualsl.duality_loss(torch.zeros(3), wrong, torch.zeros(3), torch.zeros(3))


def test_log_probabilities_of_tokens_and_labels():
    logits = torch.tensor([[[1.0, 3], [1, 1], [9, 1]]]).log().bfloat16()
    found = dualsl.token_log_prob(logits, torch.tensor([[1, 0, -100]]))
    assert found.dtype == torch.float32
    assert found.item() == pytest.approx(math.log(0.75 * 0.5), abs=0.01)
    shares = dualsl.label_log_prob(torch.tensor([2, 0, 2, 2])).exp()
    assert shares.tolist() == pytest.approx([0.75, 0.25, 0.75, 0.75])


def test_dual_inference_moves_from_one_model_to_the_other():
    primal, dual, prior = torch.tensor([[0.6, 0.4], [0.1, 0.2], [0.5, 0.5]]).log()
    assert [dualsl.dual_inference(primal, dual, prior, a).argmax() for a in (1, 0.7, 0.6, 0)] == [
        0,
        0,
        1,
        1,
    ]


def test_the_example_of_custom_modules():
    control, dsl = map(example("custom_modules.py")["run"], (0, 1))
    assert dsl["duality"] < control["duality"] / 2
    assert dsl["error"] < 20  # of 67 by chance


def test_the_trainer_takes_any_two_modules():
    parts = example("custom_modules.py")
    (x, y), valid = parts["draw"](600), parts["draw"](300)
    primal, dual = parts["Classifier"](), parts["Generator"]()
    history = dualsl.train(
        *(primal, dual, (x, y), valid, parts["log_marginal"](x), dualsl.label_log_prob(y)),
        training=dualsl.Training(epochs=8, batch_size=30, validations=4),
        optimizer=dualsl.Optimizer(rate=0.05),
    )
    torch.testing.assert_close(dual.means, parts["CENTRES"], atol=0.25, rtol=0)
    best = min(record["value"] for record in history if record["model"] == "primal")
    assert -primal(*valid).mean().item() == pytest.approx(best) and best < 0.5


def test_the_example_of_t5():
    pytest.importorskip("transformers")
    parts = example("t5.py")
    try:
        marginal = parts["Marginal"]()
        parts["Translator"]("")
    except OSError:
        pytest.skip("the models cannot be downloaded")
    english, german = (
        ["A dog runs.", "Two men are talking outside."],
        ["Ein Hund rennt.", "Zwei Männer reden draußen."],
    )
    tokens = marginal.tokenizer(
        f"<|endoftext|>{english[0]}<|endoftext|>", return_tensors="pt"
    ).input_ids
    alone = -marginal.model(tokens, labels=tokens).loss.item() * (tokens.numel() - 1)
    assert marginal(english)[0].item() == pytest.approx(alone, rel=1e-4)
    history = parts["fine_tune"](english, german, epochs=4)
    assert history[-1] < history[0]


def test_a_task_of_the_users_own(tmp_path):
    shutil.copytree(ROOT / "examples/own_task", tmp_path, dirs_exist_ok=True)

    def command(*words, text=""):
        done = subprocess.run(
            [sys.executable, "-m", "dualsl", *words],
            cwd=tmp_path,
            input=text,
            text=True,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        assert "preset=small" not in done.stderr  # the advice that ends `quick`
        return done.stdout

    command("run", "--cores", "1", "--config", "evaluate_together=true")
    metrics = read_metrics(tmp_path).query("split == 'test' and metric == 'loss' and arm == 'dsl'")
    entropies = [0.5 * math.log(2 * math.pi * math.e * variance) for variance in (1, 1 / 5)]
    assert metrics["value"].tolist() == pytest.approx(entropies, abs=0.06)
    assert "Primal loss" in (tmp_path / "results/quick/report.html").read_text("utf-8")
    assert float(command("predict", "line", text="1\n")) == pytest.approx(2, abs=0.2)

    status = ["status", "--config", "evaluate_together=true"]
    assert "stale" not in command(*status)
    module = tmp_path / "regression.py"
    module.write_text(module.read_text("utf-8").replace("nn.ReLU", "nn.Tanh"), "utf-8")
    assert "line: 10 stale" in command(*status)
    with pytest.raises(dualsl.UserError, match="never runs code by itself"):
        dualsl.load(tmp_path / "results/quick/models/line/dsl-seed1")
