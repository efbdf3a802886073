"""BLEU, sacreBLEU, length ratio and perplexity of a translator."""

import torch
from sacrebleu.metrics.bleu import BLEU

from dualsl.data.dataset import Dataset, Split
from dualsl.data.text.scripts import UNSPACED_CHARACTER, pattern
from dualsl.models.model import Outcome
from dualsl.models.text.softmax import perplexity
from dualsl.tasks.translation.bleu import bleu_statistics, tokenised_bleu
from dualsl.tasks.translation.models import Translation, Translator

TIBETAN = pattern(r"\p{Tibetan}")  # a dot ends its syllables, not a space


def sacrebleu_tokeniser(language: str, references: list[str]) -> str:
    """Its default needs spaces between words, and its choice for Japanese needs MeCab."""
    text = "".join(references)
    unspaced = len(UNSPACED_CHARACTER.findall(text) + TIBETAN.findall(text)) > len(text) / 4
    return "zh" if language == "zh" else "char" if unspaced else "13a"


def evaluate(model: Translator, split: Split, data: Dataset, settings: dict) -> Outcome:
    beams = list(model.search(split, settings["beam"], keep=settings["beam"]))
    outcome = measure(model, model.spell(beams, align=True), split)
    outcome.log_probs, outcome.candidates = model.score(split), beams
    tokens = int(split.side(model.target.side).lengths.sum())
    outcome.metrics["perplexity"] = perplexity(outcome.log_probs, tokens)
    return outcome


def measure(model: Translator, translations: list[Translation], split: Split) -> Outcome:
    """All that depends on the translations, so no log-probabilities."""
    target = model.target
    sources = map(model.source.split, model.source.references(split.name, "txt")[0])
    replaced = map(model.replace_unknown, translations, sources)
    lines = {
        "txt": [target.join(each.tokens) for each in translations],
        "tok": [target.for_bleu(each.tokens) for each in translations],
        "unk_replaced.tok": [target.for_bleu(tokens) for tokens in replaced],
    }
    references = target.references(split.name)
    bleu, bleu_replaced = (
        tokenised_bleu(lines[ending], references, target.ignore_case)
        for ending in ("tok", "unk_replaced.tok")
    )
    raw = target.references(split.name, "txt")
    tokeniser = sacrebleu_tokeniser(target.words.language, raw[0])
    sacrebleu = BLEU(target.ignore_case, force=True, tokenize=tokeniser)
    plain = sacrebleu.corpus_score(lines["txt"], raw)

    metrics = {
        "bleu": bleu.score,
        "bleu_unk_replaced": bleu_replaced.score,
        "sacrebleu": plain.score,
        "length_ratio": bleu.ratio,
    }
    notes = {f"sacrebleu {target.side} {split.name}": str(sacrebleu.get_signature())}
    statistics = bleu_statistics(lines["tok"], references, target.ignore_case)
    return Outcome(torch.empty(0), metrics, lines, notes, statistics)
