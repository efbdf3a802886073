"""How each of the two families of text model is given a prompt, and scores or writes a text."""

from typing import Any

import transformers
from torch import Tensor

from dualsl.errors import UserError
from dualsl.models.pretrained.decoding import CausalReader, EncoderDecoderReader, Reader
from dualsl.models.pretrained.tokens import IGNORED, mean_logits, padded, summed_log_probs

Rows = list[list[int]]


class Family:
    """A text's tokens end with the end mark. Its score is their sum, and nothing of the prompt."""

    auto_class: Any
    task: str  # as peft names it

    def __init__(self, name: str, tokeniser: Any, positions: int) -> None:
        self.name, self.tokeniser, self.positions = name, tokeniser, positions
        if (end := tokeniser.eos_token_id) is None:
            raise UserError(f"{name} has no end mark, so it gives no text a probability.")
        self.end: int = end
        self.pad: int = end if tokeniser.pad_token_id is None else tokeniser.pad_token_id

    def prompts(self, texts: list[str]) -> Rows:
        raise NotImplementedError

    def targets(self, texts: list[str]) -> Rows:
        raise NotImplementedError

    def logits(self, network: Any, prompts: Rows, targets: Rows) -> tuple[Tensor, Tensor]:
        """[rows, length, vocabulary], and the tokens [rows, length] that they predict."""
        raise NotImplementedError

    def log_probs(self, networks: list, prompts: Rows, targets: Rows) -> Tensor:
        """Under one network, or an ensemble."""
        members = [self.logits(network, prompts, targets) for network in networks]
        return summed_log_probs(mean_logits([logits for logits, _ in members]), members[0][1])

    def room(self, prompts: Rows) -> int:
        """The most tokens that can be written after any of these."""
        raise NotImplementedError

    def reader(self, network: Any, prompts: Rows) -> Reader:
        raise NotImplementedError

    def check_length(self, length: int) -> None:
        if length > self.positions:
            raise UserError(
                f"a text takes {length:,} of {self.name}'s tokens, but it can read only"
                f" {self.positions:,}. Lower data.max_length, or shorten the longest held-out text."
            )


class Causal(Family):
    """The prompt and the text are tokenised apart, so that no token spans both."""

    auto_class, task = transformers.AutoModelForCausalLM, "CAUSAL_LM"

    def plain(self, texts: list[str]) -> Rows:
        return list(self.tokeniser(texts, add_special_tokens=False, verbose=False).input_ids)

    def prompts(self, texts: list[str]) -> Rows:
        start = self.tokeniser.bos_token_id
        return [[self.end if start is None else start, *row] for row in self.plain(texts)]

    def targets(self, texts: list[str]) -> Rows:
        return [[*row, self.end] for row in self.plain(texts)]

    def logits(self, network: Any, prompts: Rows, targets: Rows) -> tuple[Tensor, Tensor]:
        pairs, device = list(zip(prompts, targets, strict=True)), network.device
        tokens, real = padded([prompt + target[:-1] for prompt, target in pairs], self.pad, device)
        self.check_length(tokens.size(1))
        following = [[IGNORED] * (len(prompt) - 1) + target for prompt, target in pairs]
        logits = network(input_ids=tokens, attention_mask=real, use_cache=False).logits
        return logits, padded(following, IGNORED, device)[0]

    def room(self, prompts: Rows) -> int:
        self.check_length(longest := max(map(len, prompts)) + 1)
        return self.positions - longest + 1

    def reader(self, network: Any, prompts: Rows) -> Reader:
        return CausalReader(network, *padded(prompts, self.pad, network.device, "left"))


class EncoderDecoder(Family):
    auto_class, task = transformers.AutoModelForSeq2SeqLM, "SEQ_2_SEQ_LM"
    tag: int | None = None  # the target language's token, which is given and so never scored

    def use_tags(self, source: str, target: str) -> None:
        self.tokeniser.src_lang, self.tokeniser.tgt_lang = source, target
        (self.tag,) = set(self.targets([""])[0]) - {self.end}

    def prompts(self, texts: list[str]) -> Rows:
        return [row or [self.end] for row in self.tokeniser(texts, verbose=False).input_ids]

    def targets(self, texts: list[str]) -> Rows:
        rows = self.tokeniser(text_target=texts, verbose=False).input_ids
        return [row if self.end in row[-2:] else [*row, self.end] for row in rows]

    def logits(self, network: Any, prompts: Rows, targets: Rows) -> tuple[Tensor, Tensor]:
        tokens, real = padded(prompts, self.pad, network.device)
        labels, _ = padded(targets, IGNORED, network.device)
        self.check_length(max(tokens.size(1), labels.size(1)))
        outputs = network(input_ids=tokens, attention_mask=real, labels=labels, use_cache=False)
        if self.tag is not None:
            labels = labels.masked_fill(labels == self.tag, IGNORED)
        return outputs.logits, labels

    def room(self, prompts: Rows) -> int:
        self.check_length(max(map(len, prompts)))
        return self.positions - 2  # after the start and any tag

    def reader(self, network: Any, prompts: Rows) -> Reader:
        settings = network.generation_config
        start, forced = settings.decoder_start_token_id, settings.forced_bos_token_id
        opening = [settings.bos_token_id if start is None else start, forced]
        if self.tag is not None:  # mBART's ends its targets, and so starts its decoder
            opening = [self.tag] if self.targets([""])[0][-1] == self.tag else [start, self.tag]
        given = [token for token in opening if token is not None]
        return EncoderDecoderReader(network, *padded(prompts, self.pad, network.device), given)


def family_of(config: Any) -> type[Family] | None:
    kind = type(config)
    if config.is_encoder_decoder:
        return (
            EncoderDecoder if kind in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING else None
        )
    # BERT and its kin have a causal head too, but were trained to look ahead.
    looks_ahead = kind in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(
        config, "is_decoder", False
    )
    return Causal if kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not looks_ahead else None
