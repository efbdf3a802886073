"""BLEU, sacreBLEU, length ratio and perplexity of a translator."""

from sacrebleu.metrics.bleu import BLEU

from dualsl.tasks.translation.bleu import tokenised_bleu
from dualsl.tasks.translation.models import Translator
from dualsl.text.softmax import perplexity
from dualsl.training.dataset import Dataset, Split
from dualsl.training.model import Outcome

# sacreBLEU's own choice for Japanese needs MeCab, and its default needs spaces.
TOKENISERS = {"zh": "zh"} | dict.fromkeys(["ja", "th", "lo", "km", "my", "bo"], "char")


def evaluate(model: Translator, split: Split, data: Dataset, settings: dict) -> Outcome:
    target = model.target
    translations = model.translate(split, settings["beam"], align=True)
    sources = map(model.source.split, model.source.references(split.name, "txt")[0])
    replaced = map(model.replace_unknown, translations, sources)
    lines = {
        "txt": [target.units.join(each.tokens) for each in translations],
        "tok": [target.for_bleu(each.tokens) for each in translations],
        "unk_replaced.tok": [target.for_bleu(tokens) for tokens in replaced],
    }
    references = target.references(split.name)
    bleu, bleu_replaced = (
        tokenised_bleu(lines[ending], references, target.ignore_case)
        for ending in ("tok", "unk_replaced.tok")
    )
    sacrebleu = BLEU(target.ignore_case, force=True, tokenize=TOKENISERS.get(target.code))
    plain = sacrebleu.corpus_score(lines["txt"], target.references(split.name, "txt"))

    log_probs = model.score(split)
    metrics = {
        "bleu": bleu.score,
        "bleu_unk_replaced": bleu_replaced.score,
        "sacrebleu": plain.score,
        "length_ratio": bleu.ratio,
        "perplexity": perplexity(log_probs, int(split.side(target.side).lengths.sum())),
    }
    notes = {f"sacrebleu {target.side} {split.name}": str(sacrebleu.get_signature())}
    return Outcome(log_probs, metrics, lines, notes)
