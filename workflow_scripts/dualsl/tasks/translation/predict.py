"""Raw text in, raw text out."""

from dualsl.data.dataset import Dataset, Split
from dualsl.data.readers.lines import one_line
from dualsl.data.text.language import MAX_TOKENS, languages_of
from dualsl.errors import UserError
from dualsl.tasks.translation.models import Translation, Translator


def encode(data: Dataset, side: str, line: str) -> list[int]:
    language = languages_of(data)[side]
    tokens = language.split(one_line(line))
    if len(tokens) > MAX_TOKENS:
        raise UserError(f"{len(tokens):,} tokens, over the limit of {MAX_TOKENS:,}.")
    return language.vocabulary.encode(tokens)


def predict(
    model: Translator, split: Split, lines: list[str], data: Dataset, settings: dict, seed: int
) -> list[str]:
    return as_text(model, model.translate(split, settings["beam"], align=True), lines)


def as_text(model: Translator, translations: list[Translation], lines: list[str]) -> list[str]:
    """With UNK replaced, from the source `lines`."""
    return [
        model.target.join(
            model.replace_unknown(each, model.source.split(one_line(line)) if each.unknown else [])
        )
        for each, line in zip(translations, lines, strict=True)
    ]
