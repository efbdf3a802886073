"""SentencePiece subwords, learnt from raw text. They can spell anything, so there is no UNK."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from dualsl.errors import UserError
from dualsl.readers.lines import MAX_LINE_BYTES


class Subwords:
    def __init__(self, model: bytes) -> None:
        self.processor = SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, lines: Iterable[str], size: int) -> "Subwords":
        model = io.BytesIO()
        try:
            SentencePieceTrainer.train(
                sentence_iterator=iter(lines),
                model_writer=model,
                vocab_size=size,  # its three marks stand in for ours
                hard_vocab_limit=False,
                byte_fallback=True,
                normalization_rule_name="identity",
                max_sentence_length=MAX_LINE_BYTES,
                num_threads=4,  # fixed, since the result depends on it
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            if "smaller than required_chars" not in str(error):
                raise
            raise UserError(
                f"{size:,} subwords cannot hold this text's characters and the 256 bytes."
                " Raise data.vocabulary."
            ) from None
        return cls(model.getvalue())

    @classmethod
    def load(cls, folder: Path, side: str) -> "Subwords":
        return cls((folder / f"vocabulary.{side}.model").read_bytes())

    def save(self, folder: Path, side: str) -> None:
        (folder / f"vocabulary.{side}.model").write_bytes(self.processor.serialized_model_proto())

    def pieces(self) -> list[str]:
        return [self.processor.id_to_piece(number) for number in range(3, len(self.processor))]

    def split(self, line: str) -> list[str]:
        return list(self.processor.encode(line, out_type=str))

    def join(self, pieces: Sequence[str]) -> str:
        """Always one line, even if a model spells out a line feed as a byte."""
        return " ".join(self.processor.decode_pieces(list(pieces)).split()) if pieces else ""
