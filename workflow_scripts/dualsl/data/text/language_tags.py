"""Languages, however they are written: `ko`, `kor`, `kor_Hang` or `Korean`."""

from functools import lru_cache

import langcodes


@lru_cache(1000)
def language_of(name: str) -> str:
    """Its shortest code, such as `zh` for `cmn`. Any other name comes back in lower case."""
    try:
        is_name = name.isalpha() and len(name) > 3
        tag = langcodes.standardize_tag(langcodes.find(name) if is_name else name, macro=True)
    except (LookupError, ValueError):
        return name.lower()
    return langcodes.get(tag).language or name.lower()


def is_language(name: str) -> bool:
    """A tag, a language's name, or anything as short as a code."""
    return (name.isalpha() and 2 <= len(name) <= 3) or langcodes.tag_is_valid(language_of(name))
