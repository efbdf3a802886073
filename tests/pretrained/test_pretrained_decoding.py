"""Our search and dropout inside Transformers' networks, against what they compute by themselves."""

from itertools import product

import pytest
import torch

from dualsl.models.kernels.cheap_dropout import CheapDropout, attention
from dualsl.models.pretrained.tokens import IGNORED
from dualsl.models.text.beam import search

transformers = pytest.importorskip("transformers")
from dualsl.models.pretrained.decoding import Continuations  # noqa: E402
from dualsl.models.pretrained.families import family_of  # noqa: E402
from tiny_models import FAMILIES, byte_tokeniser, tiny  # noqa: E402

pytestmark = pytest.mark.xdist_group("pretrained")
TEXTS = ["a", "a longer prompt", "middling"]
WRITERS = [name for name, (head, *_) in FAMILIES.items() if head in ("Seq2SeqLM", "CausalLM")]


def writer(name, **changes):
    network = tiny(name, **changes).eval()
    return network, family_of(network.config)(name, byte_tokeniser(FAMILIES[name][2]), 256)


@torch.no_grad()
def searched(family, networks, width, limits):
    prompts = family.prompts(TEXTS)
    hypotheses = Continuations([family.reader(each, prompts) for each in networks], family.end)
    outputs, scores = search(hypotheses, width, torch.tensor(limits), keep=width)
    rows = [[row[row != IGNORED].tolist() for row in beam] for beam in outputs]
    return zip(prompts, rows, scores.tolist(), strict=True)


@pytest.mark.parametrize("name", WRITERS)
def test_greedy_output_is_that_of_generate(name):
    network, family = writer(name)
    limits = [9, 4, 12]
    for (prompt, (ours,), _), limit in zip(
        searched(family, [network], 1, limits), limits, strict=True
    ):
        (theirs,) = network.generate(torch.tensor([prompt]), max_new_tokens=limit - 1).tolist()
        theirs = theirs[1 if network.config.is_encoder_decoder else len(prompt) :]
        assert ours == (theirs if theirs[-1] == family.end else [*theirs, family.end])


@pytest.mark.parametrize("name", WRITERS)
@torch.no_grad()
def test_each_score_in_the_beam_is_that_of_a_fresh_pass(name):
    network, family = writer(name)
    for prompt, beam, scores in searched(family, [network], 3, [7, 3, 5]):
        fresh = [family.log_probs([network], [prompt], [row]).item() / len(row) for row in beam]
        assert scores == pytest.approx(fresh, rel=1e-3) and len(set(map(tuple, beam))) == 3


@pytest.mark.parametrize("name", ["t5", "gpt2"])
def test_it_may_go_on_after_all_have_ended_as_on_a_gpu(name, monkeypatch):
    network, family = writer(name)
    expected = [rows for _, rows, _ in searched(family, [network], 3, [20, 3, 5])]
    monkeypatch.setattr("dualsl.models.text.beam.drops_finished", lambda *_: False)
    assert [rows for _, rows, _ in searched(family, [network], 3, [20, 3, 5])] == expected

    def favour_the_end(module, inputs, logits):
        logits[..., family.end] += 1000

    network.get_output_embeddings().register_forward_hook(favour_the_end)
    assert [rows for _, rows, _ in searched(family, [network], 1, [9] * 3)] == [[[family.end]]] * 3


def test_a_models_forced_and_banned_tokens_hold():
    network, family = writer("bart")
    network.generation_config.forced_bos_token_id = 2
    (_, ((likeliest, *_),), _), *_ = searched(family, [network], 1, [6] * 3)
    network.generation_config.bad_words_ids = [[likeliest]]
    for prompt, (ours,), _ in searched(family, [network], 1, [6] * 3):
        (theirs,) = network.generate(torch.tensor([prompt]), max_new_tokens=6).tolist()
        assert ours[:-1] == theirs[2:] and likeliest not in ours


@torch.no_grad()
def test_an_ensemble_chooses_by_its_mean_log_probability():
    (first, family), (second, _) = writer("gpt2"), writer("gpt2", hidden_size=8)
    for prompt, ((token, _),), _ in searched(family, [first, second], 1, [2] * 3):
        members = [each(torch.tensor([prompt])).logits[0, -1] for each in (first, second)]
        assert token == sum(logits.log_softmax(0) for logits in members).argmax()
    for prompt, (row,), (score,) in searched(family, [first, second], 1, [4] * 3):
        fresh = family.log_probs([first, second], [prompt], [row]).item()
        assert score == pytest.approx(fresh / len(row), rel=1e-3)


@pytest.mark.parametrize(("mask", "scale"), list(product([None, "causal", bool, float], [None, 1])))
def test_our_attention_is_torchs(mask, scale):
    torch.manual_seed(0)
    parts, options = torch.randn(3, 2, 2, 5, 4), {"scale": scale, "is_causal": mask == "causal"}
    if mask in (bool, float):
        bias = torch.randn(2, 1, 5, 5) + 9 * torch.eye(5)
        options["attn_mask"] = bias > 0 if mask is bool else bias
    theirs = torch.nn.functional.scaled_dot_product_attention(*parts, **options)
    torch.testing.assert_close(attention(*parts, **options), theirs)


def test_dropout_in_another_librarys_layers_keeps_its_rate():
    torch.manual_seed(0)
    alike, values = torch.zeros(1, 200, 1), torch.eye(200)[None]
    with CheapDropout():
        plain = torch.nn.Dropout(0.3)(torch.ones(200, 200))
        attended = 200 * torch.nn.functional.scaled_dot_product_attention(
            alike, alike, values, dropout_p=0.3
        )
        assert torch.nn.Dropout(0.3).eval()(values).equal(values)
    for found in (plain, attended):
        assert (found == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
        assert found.max().item() == pytest.approx(1 / 0.7, rel=1e-3)
