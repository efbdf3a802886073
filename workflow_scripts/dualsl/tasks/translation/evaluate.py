"""BLEU, sacreBLEU, length ratio and perplexity of a translator."""

from sacrebleu.metrics.bleu import BLEU
from sacremoses import MosesDetokenizer

from dualsl.files import read_lines
from dualsl.tasks.translation.bleu import tokenised_bleu
from dualsl.tasks.translation.models import Translator
from dualsl.text.softmax import perplexity
from dualsl.training.dataset import Dataset, Split
from dualsl.training.model import Outcome


def evaluate(model: Translator, split: Split, data: Dataset, settings: dict) -> Outcome:
    tokenised = model.translate(split, settings["beam"])
    bleu = tokenised_bleu(tokenised, [model.references(split)])

    detokenizer = MosesDetokenizer(data.facts["languages"][model.target])
    plain = [detokenizer.detokenize(line.split(), unescape=False) for line in tokenised]
    references = read_lines(data.folder / f"{split.name}.{model.target}.txt")
    sacrebleu = BLEU(force=True)

    log_probs = model.score(split)
    metrics = {
        "bleu": bleu.score,
        "sacrebleu": sacrebleu.corpus_score(plain, [references]).score,
        "length_ratio": bleu.ratio,
        "perplexity": perplexity(log_probs, int(split.side(model.target).lengths.sum())),
    }
    notes = {"sacrebleu": str(sacrebleu.get_signature())}
    return Outcome(log_probs, metrics, {"txt": plain, "tok": tokenised}, notes)
