"""SentencePiece subwords, learnt from raw text. They can spell anything, so there is no UNK."""

import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from dualsl.data.readers.lines import MAX_LINE_BYTES
from dualsl.data.text.spacing import spacing_file
from dualsl.errors import UserError
from dualsl.files import read_json, write_json

WHITE_SPACE = re.compile(r"^\s+|\s{2,}|[^\S ]")  # any but one space between words
# SentencePiece writes a space as ▁, so a real ▁ travels as a noncharacter.
SPACE_MARK, ESCAPED_MARK = "▁", "\ufdd0"


class Subwords:
    """They keep the kinds of white space that they have learnt. Any other kind is one space."""

    def __init__(self, model: bytes, white_space: Iterable[str]) -> None:
        self.processor = SentencePieceProcessor(model_proto=model)
        self.white_space = set(white_space)

    @classmethod
    def learn(cls, lines: Sequence[str], size: int) -> "Subwords":
        model = io.BytesIO()
        try:
            SentencePieceTrainer.train(
                sentence_iterator=(line.replace(SPACE_MARK, ESCAPED_MARK) for line in lines),
                model_writer=model,
                model_type="bpe",  # unigram models cut frequent words up, if few words are distinct
                vocab_size=size,  # its three special tokens stand in for ours
                hard_vocab_limit=False,
                byte_fallback=True,
                normalization_rule_name="identity",
                remove_extra_whitespaces=False,
                allow_whitespace_only_pieces=True,
                max_sentence_length=2 * MAX_LINE_BYTES,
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
        runs = (run for line in lines if not is_plain(line) for run in WHITE_SPACE.finditer(line))
        return cls(model.getvalue(), map(kind_of, runs))

    @classmethod
    def load(cls, folder: Path, side: str) -> "Subwords":
        spacing = spacing_file(folder, side)
        white_space = read_json(spacing)["white_space"] if spacing.exists() else []
        return cls((folder / f"vocabulary.{side}.model").read_bytes(), white_space)

    def save(self, folder: Path, side: str) -> None:
        (folder / f"vocabulary.{side}.model").write_bytes(self.processor.serialized_model_proto())
        write_json(spacing_file(folder, side), {"white_space": sorted(self.white_space)})

    def pieces(self) -> list[str]:
        return [self.processor.id_to_piece(number) for number in range(3, len(self.processor))]

    def split(self, line: str) -> list[str]:
        text = self.respaced(line).replace(SPACE_MARK, ESCAPED_MARK)
        return list(self.processor.encode(text, out_type=str))

    def join(self, pieces: Sequence[str]) -> str:
        """Always one line: a line feed that a model spells out as a byte was never learnt."""
        text = self.processor.decode_pieces(list(pieces)) if pieces else ""
        return self.respaced(text).replace(ESCAPED_MARK, SPACE_MARK)

    def respaced(self, line: str) -> str:
        def learnt(run: re.Match[str]) -> str:
            return run[0] if kind_of(run) in self.white_space else " " * (run.start() > 0)

        return (line if is_plain(line) else WHITE_SPACE.sub(learnt, line)).rstrip()


def is_plain(line: str) -> bool:
    """A quick test that a line holds nothing for `WHITE_SPACE` to find."""
    return line.isprintable() and "  " not in line and not line.startswith(" ")


def kind_of(run: re.Match[str]) -> str:
    """Its characters, after ^ if it indents the line, and before + if it is longer than one."""
    return "^" * (run.start() == 0) + "".join(sorted(set(run[0]))) + "+" * (len(run[0]) > 1)
