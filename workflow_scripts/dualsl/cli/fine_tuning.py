"""Settings that suit pretrained models, for `init --pretrained`."""

from importlib.util import find_spec
from typing import Any

from dualsl.arms import ROLES
from dualsl.cli.sizing import Block, Machine
from dualsl.data.text.pretrained import load_config
from dualsl.errors import UserError
from dualsl.models.pretrained.fetching import locate
from dualsl.models.pretrained.network import reading
from dualsl.models.pretrained.settings import MISSING
from dualsl.tasks.stages import merge

BATCH_SIZE = 16
# On a CPU and on a GPU: a baseline's passes, and the most examples that it reads.
EPOCHS, MOST_EXAMPLES = {False: 2, True: 3}, {False: 20_000, True: 300_000}
# The usual rates of fine-tuning. T5's weights are larger than others', and so are its steps.
CLASSIFIER_RATE, WRITER_RATE, T5_RATE = 5e-5, 1e-4, 6.7e-4
USUAL_WIDTH = 768  # of the models that those suit. Narrower layers take longer steps, up to twice
CPU_BEAM = 2  # three large models score each candidate, so a beam of 5 would outlast the training
MOST_WORDS = 300  # of a labelled text, since a large model is slow on long ones
FURTHER = 0.2  # the share of those rates with which the arms train further


def pretrained_model(name: str) -> tuple[Block, Any]:
    """Its `model` settings, held to the revision that the hub has now, and its own config."""
    if not find_spec("transformers"):
        raise UserError(MISSING.format("transformers"))
    folder, revision = locate(name, None)
    with reading(name):
        config = load_config(folder)
    model = {"architecture": "huggingface", "name": name}
    return model | ({"revision": revision} if revision else {}), config


def rate_for(config: Any, writes: bool) -> float:
    usual = (T5_RATE if "t5" in config.model_type else WRITER_RATE) if writes else CLASSIFIER_RATE
    return usual * min(2.0, USUAL_WIDTH / getattr(config, "hidden_size", USUAL_WIDTH))


def with_models(block: Block, pretrained: str | None, marginals: str | None) -> tuple[Block, Block]:
    """The experiment with those models in their roles, and each such role's learning rate."""
    block, rates = dict(block), {}
    two_texts = block["task"] in ("translation", "pairs")
    if marginals:
        if block["task"] == "images":
            raise UserError("--marginals takes a model of text, so it has no meaning for images.")
        model, config = pretrained_model(marginals)
        block["marginal"] = {"model": model, "training": None}
        if not two_texts:
            block["dual"], rates["dual"] = block["dual"] | {"model": model}, rate_for(config, True)
    if pretrained:
        model, config = pretrained_model(pretrained)
        rate = rate_for(config, writes=two_texts)
        for role in ROLES if two_texts else ["primal"]:
            block[role], rates[role] = block[role] | {"model": model}, rate
    if block["task"] == "pairs" and (pretrained or marginals):
        # Pretrained models read every word, so the others must too.
        block = merge(block, {"data": {"copy_practice": 0, "min_count": 1}})
    if block["task"] == "sentiment" and (pretrained or marginals):
        block = merge(block, {"data": {"max_length": MOST_WORDS}})
    return block, rates


def with_schedules(block: Block, rates: Block, examples: int, machine: Machine) -> Block:
    """A few passes at a low rate, and for each arm a fraction of one more."""
    if not rates:
        return block
    block = dict(block)
    epochs = float(f"{min(EPOCHS[machine.gpu], MOST_EXAMPLES[machine.gpu] / examples):.2g}")

    def optimizer(rate: float, passes: float) -> Block:
        warmup = min(500, int(passes * examples / BATCH_SIZE / 10))
        return {"rate": float(f"{rate:.2g}"), "warmup": warmup, "clip": 1, "weight_decay": 0.01}

    training = {"epochs": epochs, "batch_size": BATCH_SIZE, "validations": 2}
    for role, rate in rates.items():
        block[role] = block[role] | {"training": training, "optimizer": optimizer(rate, epochs)}
    further = {"epochs": float(f"{epochs / 4:.2g}"), "batch_size": BATCH_SIZE}
    for section in block.keys() & {"dsl", "plus"}:
        block[section] = block[section] | {"training": further}
        for role, rate in rates.items():
            block[section][f"{role}_optimizer"] = optimizer(FURTHER * rate, epochs / 4)
    if "beam" in block["evaluation"] and not machine.gpu:
        block["evaluation"] = block["evaluation"] | {"beam": CPU_BEAM}
    return block | {"cold_start": block["primal"]["training"]}
