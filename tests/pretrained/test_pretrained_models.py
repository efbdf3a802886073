"""Models of Transformers and torchvision, against what those libraries give by themselves."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from dualsl.cli.fine_tuning import rate_for
from dualsl.data.columns import Arrays
from dualsl.data.dataset import Dataset, Split
from dualsl.data.documents.corpus import LabelledText
from dualsl.errors import UserError
from dualsl.models.architecture import from_settings
from dualsl.models.building import build_model, target_of
from dualsl.models.model import Decoding
from dualsl.models.pretrained.fetching import fetch
from support import CPU, prepared_data, translation_data

transformers = pytest.importorskip("transformers")
from tiny_models import save_tiny  # noqa: E402

pytestmark = pytest.mark.xdist_group("pretrained")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    counts = {"train": 20, "valid": 6, "test": 6}
    return {
        "translation": translation_data(tmp_path_factory.mktemp("translation")),
        **{
            name: prepared_data(tmp_path_factory.mktemp(name), name, generated=counts)
            for name in ("sentiment", "images")
        },
    }


@pytest.fixture
def load(prepared, tmp_path):
    def load(task, role, **settings):
        architecture = from_settings({"architecture": "huggingface"} | settings)
        folder = tmp_path / f"data{len(list(tmp_path.iterdir()))}"
        shutil.copytree(prepared[task].folder, folder)
        if origin := architecture.origin():
            fetch(*origin, folder / architecture.place())
        data = Dataset(folder, CPU)
        return build_model(architecture, role, data, None).eval(), data

    return load


def texts_of(split):
    batch = split.take(np.arange(len(split)))
    return list(zip(batch.text("x"), batch.text("y"), strict=True))


@torch.no_grad()
def check_encoder_decoder(name, model, data, prefix):
    tokeniser = transformers.AutoTokenizer.from_pretrained(name)
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(name).eval()
    split, scores, greedy = data.splits["test"], [], []
    for source, target in texts_of(split):
        pair = tokeniser(prefix + source, text_target=target, return_tensors="pt")
        scores.append(-theirs(**pair).loss.item() * pair.labels.size(1))
        most = 2 * pair.input_ids.size(1) + 9  # and then the end mark
        (tokens,) = theirs.generate(pair.input_ids, max_new_tokens=most, num_beams=1)
        greedy.append(model.text_of(tokens.tolist()))
    assert model.score(split).tolist() == pytest.approx(scores, rel=1e-4)
    assert model.outputs(split, data.sides["y"], Decoding()).predictions == greedy and any(greedy)


@pytest.mark.parametrize(
    ("family", "prefix"), [("t5", "translate English to German: "), ("bart", "")]
)
def test_an_encoder_decoder_scores_and_writes_as_it_does_unpadded(load, tmp_path, family, prefix):
    name = save_tiny(tmp_path / family, family)
    check_encoder_decoder(name, *load("translation", "primal", name=name), prefix)


def test_so_does_the_real_t5(load):
    try:
        model, data = load("translation", "primal", name="google-t5/t5-small")
    except UserError as error:
        pytest.skip(str(error))
    split = data.splits["test"]
    split.x, split.y = split.x.select(np.arange(3)), split.y.select(np.arange(3))
    check_encoder_decoder("google-t5/t5-small", model, data, "translate English to German: ")


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@torch.no_grad()
def test_a_causal_model_scores_the_text_and_its_end_but_not_the_prompt(load, tmp_path, family):
    name = save_tiny(tmp_path / family, family)
    tokeniser = transformers.AutoTokenizer.from_pretrained(name)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(name).eval()
    model, data = load("translation", "primal", name=name, prefix="Say: ", separator=" = ")
    marginal, _ = load("translation", "marginal_y", name=name)
    split, scores, marginals, greedy = data.splits["test"], [], [], []

    def tokens_of(text):
        return tokeniser(text, add_special_tokens=False).input_ids

    def score(prompt, text):
        labels = torch.tensor([[-100] * len(tokens_of(prompt)) + tokens_of(text)])
        loss = theirs(torch.tensor([tokens_of(prompt + text)]), labels=labels).loss
        return -loss.item() * len(tokens_of(text))

    for source, target in texts_of(split):
        scores.append(score(prompt := f"<s>Say: {source} = ", f"{target}</s>"))
        marginals.append(score("<s>", f"{target}</s>"))
        length = len(tokens_of(prompt))
        (tokens,) = theirs.generate(
            torch.tensor([tokens_of(prompt)]), max_new_tokens=2 * length + 9
        )
        greedy.append(model.text_of(tokens[length:].tolist()))
    assert model.score(split).tolist() == pytest.approx(scores, rel=1e-4)
    assert marginal.score(split).tolist() == pytest.approx(marginals, rel=1e-4)
    assert model.outputs(split, data.sides["y"], Decoding()).predictions == greedy and any(greedy)
    assert len(model.family.targets(["</s>"])[0]) == 5  # spelt out, it ends nothing


@torch.no_grad()
def test_a_language_tag_is_given_and_not_scored(load, tmp_path):
    tokeniser = transformers.MBartTokenizer()
    name = save_tiny(tmp_path / "mbart", "bart", vocab_size=len(tokeniser), pad_token_id=1)
    tokeniser.save_pretrained(name)
    model, data = load("translation", "dual", name=name)
    english, german = tokeniser.convert_tokens_to_ids(["en_XX", "de_DE"])
    batch = data.splits["test"].take(np.arange(1))
    (prompt,), (target,) = model.prompts(batch), model.family.targets(batch.text("x"))
    assert (prompt[-1], target[-1]) == (german, english)
    logits = model.network(torch.tensor([prompt]), labels=torch.tensor([target])).logits[0]
    expected = logits.log_softmax(1)[range(len(target) - 1), target[:-1]].sum()
    assert model.log_prob(batch).item() == pytest.approx(expected.item(), rel=1e-4)
    with pytest.raises(UserError, match="language tag 'de'"):
        load("translation", "dual", name=name, tags=["de", "en_XX"])


@pytest.mark.parametrize("family", ["gpt2", "bart"])
def test_a_sample_depends_on_its_label_and_seed_alone(load, tmp_path, family):
    model, _ = load("sentiment", "dual", name=save_tiny(tmp_path / family, family))

    def samples(labels, seed):
        column = Arrays(np.array(labels), CPU)
        return model.generate(Split("samples", column, column), Decoding(length=12, seed=seed))

    together = samples([0, 1, 1], seed=5)
    assert len(set(together)) == 3 and samples([1], seed=7) == together[2:]


@torch.no_grad()
def test_a_trained_head_is_kept_whatever_the_order_of_its_classes(load, tmp_path):
    labels = {0: "POSITIVE", 1: "neutral", 2: "NEGATIVE"}
    name = save_tiny(
        tmp_path / "bert", "bert", "SequenceClassification", id2label=labels, initializer_range=1.0
    )
    model, data = load(
        "sentiment", "primal", name=name, labels={"neg": "negative", "pos": "positive"}
    )
    model.leave_untrained()
    batch, tokeniser = (
        data.splits["test"].take(np.arange(6)),
        transformers.AutoTokenizer.from_pretrained(name),
    )
    theirs = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()
    expected = torch.cat(
        [theirs(**tokeniser(text, return_tensors="pt")).logits for text in batch.text("x")]
    )
    torch.testing.assert_close(model.logits(batch), expected[:, [2, 0]], atol=1e-4, rtol=1e-4)
    with pytest.raises(UserError, match="not trained on these classes"):
        load("sentiment", "primal", name=name)[0].leave_untrained()


@pytest.mark.parametrize(
    ("task", "family", "lora"),
    [
        ("sentiment", "distilbert", 2),
        ("sentiment", "gpt2", None),
        ("images", "vit", 2),
        ("images", "resnet", None),
        ("translation", "gpt2", 2),
        ("translation", "bart", None),
    ],
)
def test_what_trained_is_all_that_is_stored_and_opens_in_transformers(
    load, tmp_path, task, family, lora
):
    from safetensors.torch import save_file

    name = save_tiny(tmp_path / family, family)
    model, data = load(task, "primal", name=name, lora=lora)
    batch = data.splits["test"].take(np.arange(3))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    model.train().log_prob(batch).sum().backward()
    optimizer.step()
    weights = {key: value.clone() for key, value in model.eval().state_dict().items()}
    if lora:
        assert all("lora_" in key or "classifier" in key for key in weights)
    save_file(weights, tmp_path / "primal.safetensors")
    again = build_model(model.settings, "primal", data, tmp_path).eval()
    torch.testing.assert_close(again.log_prob(batch), model.log_prob(batch))

    model.export(tmp_path / "primal.safetensors", tmp_path / "exported")
    kind = type(model.network.get_base_model() if lora else model.network)
    again.network = kind.from_pretrained(
        tmp_path / "exported", ignore_mismatched_sizes=family == "vit"
    ).eval()
    torch.testing.assert_close(again.log_prob(batch), model.log_prob(batch))


def test_a_long_text_is_cut_once_to_fit_every_model(load, tmp_path):
    _, data = load("sentiment", "primal", name=save_tiny(tmp_path / "bert", "bert"))
    text = "Opening<br />" + " filler" * 100 + " The END."
    cut = LabelledText.as_read(data.sides["x"], text)
    assert cut.startswith("Opening filler") and cut.endswith("The END.") and 100 < len(cut) < 126
    assert len(LabelledText.encode(data.sides["x"], text)) == len(cut.split()) + 2


@pytest.mark.parametrize(
    ("task", "role", "family", "message"),
    [
        ("translation", "marginal_x", "t5", "t5 model, but this role needs a causal language"),
        ("translation", "primal", "bert", "bert model, but this role needs a causal"),
        ("sentiment", "primal", "vit", "classify text"),
        ("images", "primal", "gpt2", "classify images"),
    ],
)
def test_a_model_of_the_wrong_kind_is_refused(load, tmp_path, task, role, family, message):
    with pytest.raises(UserError, match=message):
        load(task, role, name=save_tiny(tmp_path / family, family))


def test_a_model_that_reads_padding_is_refused_as_a_translator(load, tmp_path):
    name = save_tiny(tmp_path / "rwkv", "gpt2")
    transformers.RwkvConfig().save_pretrained(name)
    with pytest.raises(UserError, match="pass over padding"):
        load("translation", "primal", name=name)


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_no_code_of_a_model_is_run(load, tmp_path):
    folder, sprung = Path(save_tiny(tmp_path / "gpt2", "gpt2")), tmp_path / "sprung"
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Trap(sprung)}, pickled := folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="never run"):
        load("translation", "primal", name=str(folder))
    with pytest.raises(UserError, match="never run"):
        load("images", "primal", architecture="torchvision", name="resnet18", weights=pickled)
    (folder / "own.py").write_text(f"import os; os.mkdir({str(sprung)!r})")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="never run"):
        load("translation", "primal", name=str(folder))
    assert not sprung.exists()


def test_torchvision_keeps_all_but_the_last_layer(load, tmp_path):
    from torchvision.models import get_model

    weights = get_model("shufflenet_v2_x0_5").state_dict()
    torch.save(weights, path := tmp_path / "weights.pth")
    settings = {"architecture": "torchvision", "weights": path, "size": 32}
    model, data = load("images", "primal", name="shufflenet_v2_x0_5", **settings)
    assert torch.equal(model.network.conv5[0].weight, weights["conv5.0.weight"])
    outputs = model.outputs(data.splits["test"], target_of("primal", data), Decoding())
    assert outputs.scores.shape == (6, len(data.sides["y"].classes))
    with pytest.raises(UserError, match=r"weights\.pth cannot be loaded: it has no .* that fits"):
        load("images", "primal", name="squeezenet1_1", **settings)
    with pytest.raises(UserError, match="Did you mean 'resnet18'"):
        load("images", "primal", architecture="torchvision", name="resnet_18")


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("family", ["t5", "gpt2"])
def test_a_gpu_scores_and_writes_as_the_cpu_does(load, tmp_path, family):
    model, data = load("translation", "primal", name=save_tiny(tmp_path / family, family))
    found = []
    for device in (CPU, torch.device("cuda")):
        split = Dataset(data.folder, device).splits["test"]
        outputs = model.to(device).outputs(split, data.sides["y"], Decoding(beam=2))
        found.append((outputs.log_probs, outputs.predictions))
    torch.testing.assert_close(found[0][0], found[1][0], rtol=1e-3, atol=0)
    assert found[0][1] == found[1][1]


@pytest.mark.parametrize(
    ("family", "width", "writes", "rate"),
    [
        ("bert", 768, False, 5e-5),
        ("bert", 96, False, 1e-4),
        ("gpt2", 1536, True, 5e-5),
        ("t5", 512, True, 1e-3),
    ],
)
def test_init_gives_narrower_models_higher_rates(family, width, writes, rate):
    config = transformers.AutoConfig.for_model(family, hidden_size=width)
    assert rate_for(config, writes) == pytest.approx(rate, rel=0.01)
