"""Fine-tunes two T5 models together, English to German and back, with GPT-2 as the marginals.

    pip install '.[huggingface]'
    python examples/t5.py train.en train.de

It shows the wiring for a loop of your own; for a whole study, use `dualsl init --pretrained`.
DistilGPT2 knows little German, so for real work give y a marginal of its own.
"""

import sys
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

import dualsl

TRANSLATOR, MARGINAL = "google-t5/t5-small", "distilbert/distilgpt2"
IGNORED = -100


class Translator(torch.nn.Module):
    def __init__(self, prompt: str) -> None:
        super().__init__()
        self.prompt, self.tokenizer = prompt, AutoTokenizer.from_pretrained(TRANSLATOR)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(TRANSLATOR, use_safetensors=True)

    def forward(self, sources: list[str], targets: list[str]) -> Tensor:
        """log P(target | source). The model's own `loss` is a mean over tokens: not this."""
        prompts = [self.prompt + source for source in sources]
        batch = self.tokenizer(prompts, text_target=targets, padding=True, return_tensors="pt")
        labels = batch.pop("labels")
        labels[labels == self.tokenizer.pad_token_id] = IGNORED
        return dualsl.token_log_prob(self.model(**batch, labels=labels).logits, labels, IGNORED)


class Marginal:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MARGINAL, pad_token="<|endoftext|>")
        self.model = AutoModelForCausalLM.from_pretrained(MARGINAL, use_safetensors=True).eval()

    def __call__(self, texts: list[str]) -> Tensor:
        """log P(text), with its first word and its end."""
        mark = self.tokenizer.eos_token
        batch = self.tokenizer(
            [mark + text + mark for text in texts], padding=True, return_tensors="pt"
        )
        targets = batch.input_ids.masked_fill(batch.attention_mask == 0, IGNORED)[:, 1:]
        return dualsl.token_log_prob(self.model(**batch).logits[:, :-1], targets, IGNORED)


def fine_tune(
    english: list[str], german: list[str], epochs: int = 1, size: int = 8, weight: float = 0.01
) -> list[float]:
    """Returns the duality loss at each step. A `weight` of 0 gives the control."""
    torch.manual_seed(0)
    batches = [slice(start, start + size) for start in range(0, len(english), size)]
    marginal = Marginal()
    log_px = dualsl.score_marginal(marginal, (english[rows] for rows in batches))
    log_py = dualsl.score_marginal(marginal, (german[rows] for rows in batches))
    primal = Translator("translate English to German: ").train()
    dual = Translator("translate German to English: ").train()
    optimizer = torch.optim.AdamW([*primal.parameters(), *dual.parameters()], lr=3e-4)

    history = []
    for rows in batches * epochs:
        log_py_given_x, log_px_given_y = (
            primal(english[rows], german[rows]),
            dual(german[rows], english[rows]),
        )
        terms = log_px[rows], log_py_given_x, log_py[rows], log_px_given_y
        loss = (
            -log_py_given_x.mean()
            - log_px_given_y.mean()
            + dualsl.duality_loss(*terms, weight, weight)
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        history.append(dualsl.gap(*terms).square().mean().item())
        print(f"step {len(history)}: duality loss {history[-1]:.0f}")
    return history


def first_lines(path: str, count: int = 200) -> list[str]:
    with Path(path).open(encoding="utf-8-sig", newline="\n") as file:
        return [line.strip() for line in islice(file, count)]


if __name__ == "__main__":
    fine_tune(*map(first_lines, sys.argv[1:3]))
