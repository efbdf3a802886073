"""What a pretrained model is told beside its input, where the settings leave that open."""

from typing import Any

import langcodes

from dualsl.data.sides import Side
from dualsl.data.text.language_tags import language_of
from dualsl.errors import UserError, unknown
from dualsl.models.pretrained.settings import HuggingFace


def label_words(settings: HuggingFace, side: Side) -> list[str]:
    for name in settings.labels.keys() - set(side.classes):
        raise UserError(f"the `labels` of {settings.name}: {unknown('class', name, side.classes)}")
    return [settings.labels.get(name, name) for name in side.classes]


def languages_of(given: Side | None, target: Side) -> list[str]:
    """The source's and the target's, if this is translation."""
    if not given or "languages" not in target.facts or target.facts.get("verbatim"):
        return []
    return [language_of(target.facts["languages"][side.name]) for side in (given, target)]


def prefix_for(settings: HuggingFace, config: Any, languages: list[str]) -> str:
    if settings.prefix is not None:
        return settings.prefix
    if (
        config.model_type != "t5"
        or not languages
        or not all(map(langcodes.tag_is_valid, languages))
    ):
        return ""
    source, target = (langcodes.get(language).display_name() for language in languages)
    return f"translate {source} to {target}: "


def tags_for(settings: HuggingFace, tokeniser: Any, languages: list[str]) -> list[str]:
    """Of a model such as mBART or NLLB, which marks each text with its language."""
    if not hasattr(tokeniser, "set_tgt_lang_special_tokens"):
        if settings.tags:
            raise UserError(f"{settings.name} takes no language `tags`. Use its `prefix`.")
        return []
    known = list(getattr(tokeniser, "lang_code_to_id", None) or tokeniser.all_special_tokens)
    for tag in set(settings.tags or ()) - set(known):
        raise UserError(f"{settings.name}: {unknown('language tag', tag, known)}")
    found = [[tag for tag in known if language_of(tag) == language] for language in languages]
    if not settings.tags and list(map(len, found)) != [1, 1]:
        raise UserError(
            f"{settings.name} needs `tags`: those of its source's and its target's language,"
            f" such as {', '.join([tag for tags in found for tag in tags] or known[-2:])}."
        )
    return list(settings.tags or (tags[0] for tags in found))
