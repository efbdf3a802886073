"""The tokenisers of pretrained models, whose files lie in `pretrained/` beside the data."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

# Loading never runs a model's own code, and never asks the network.
LOCAL: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
NO_LIMIT = 10**6


@contextmanager
def quietly() -> Iterator[None]:
    """Without Transformers' progress bars, and its advice to those who call it by hand."""
    from transformers import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


@quietly()
def load_config(folder: Path) -> Any:
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder, **LOCAL)
    config._attn_implementation = None  # which could name code on the hub
    return config


@quietly()
def load_tokeniser(folder: Path) -> Any:
    """A special token that a text spells out stays text."""
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder, split_special_tokens=True, **LOCAL)


def positions_of(config: Any, tokeniser: Any) -> int:
    """The most tokens that the model can read."""
    positions = getattr(config, "max_position_embeddings", None)
    return int(min(positions, tokeniser.model_max_length)) if positions else NO_LIMIT


@lru_cache(4)
def limited_tokenisers(folders: tuple[Path, ...]) -> list[tuple[Any, int]]:
    tokenisers = list(map(load_tokeniser, folders))
    limits = map(positions_of, map(load_config, folders), tokenisers)
    return list(zip(tokenisers, limits, strict=True))
