"""Raw text in, raw text out."""

from dualsl.errors import UserError
from dualsl.readers.lines import tidy
from dualsl.tasks.translation.language import MAX_TOKENS, languages_of
from dualsl.tasks.translation.models import Translator
from dualsl.training.dataset import Dataset, Split


def encode(data: Dataset, side: str, line: str) -> list[int]:
    language = languages_of(data)[side]
    tokens = language.split(tidy(line))
    if len(tokens) > MAX_TOKENS:
        raise UserError(f"{len(tokens):,} tokens, over the limit of {MAX_TOKENS:,}.")
    return language.vocabulary.encode(tokens)


def predict(
    model: Translator, split: Split, lines: list[str], data: Dataset, settings: dict, seed: int
) -> list[str]:
    translations = model.translate(split, settings["beam"], align=True)
    replaced = map(
        model.replace_unknown, translations, (model.source.split(tidy(line)) for line in lines)
    )
    return list(map(model.target.units.join, replaced))
