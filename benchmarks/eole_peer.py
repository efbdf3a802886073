"""eole, set up with our tokens, our vocabularies and a model as like ours as it can build."""

import json
from pathlib import Path

import numpy as np
from turns import Worker
from workloads import PRECISION, Workload

from dualsl.data.text.vocabulary import END, UNK, Vocabulary
from dualsl.files import write_lines

SCRIPT = Path(__file__).with_name("eole_side.py").absolute()


class Eole:
    def __init__(self, python: Path, work: Workload, folder: Path) -> None:
        self.python, self.work, self.folder = python, work, folder
        folder.mkdir(parents=True, exist_ok=True)
        self.words = {}
        for side in "xy":
            self.words[side] = words = Vocabulary.load(work.data.folder, side).words
            words[UNK] = "<unk>"
            write_lines(folder / f"vocabulary.{side}", (f"{word}\t1" for word in words[UNK + 1 :]))

    def write(self, split: str, side: str, rows: np.ndarray) -> str:
        sentences = self.work.data.splits[split].side(side).take(rows).tolist()
        lines = (" ".join(self.words[side][n] for n in each if n > END) for each in sentences)
        write_lines(path := self.folder / f"{split}.{side}", lines)
        return str(path)

    def model(self) -> dict:
        ours = self.work.stage("primal").model
        shared = {
            "share_decoder_embeddings": ours.tied,
            "embeddings": {"word_vec_size": ours.embedding},
        }
        if ours.name == "transformer":
            shared["embeddings"]["position_encoding_type"] = "SinusoidalInterleaved"
            sizes = {"hidden_size": ours.embedding, "transformer_ff": ours.hidden}
            return (
                shared
                | sizes
                | {"architecture": "transformer", "layers": ours.layers, "heads": ours.heads}
            )
        rnn = {"rnn_type": "GRU", "layers": 1, "hidden_size": ours.hidden}
        return shared | {
            "architecture": "custom",
            "encoder": rnn | {"encoder_type": "brnn"},
            "decoder": rnn | {"decoder_type": "rnn", "global_attention": "mlp"},
        }

    def trainer(self, rows: np.ndarray, steps_a_turn: int, **changes) -> Worker:
        work, ours = self.work, self.work.stage("primal").model
        training = {
            "model_path": str(self.folder / "model"),
            "compute_dtype": PRECISION,
            "use_amp": PRECISION == "fp32",  # then it only chooses torch's faster optimiser
            "log_attention_entropy": False,
            "num_workers": 0,
            "self_attn_backend": "pytorch",
            "bucket_size": len(rows),
            "batch_size": work.batch_size,
            "optim": "adamw",
            "learning_rate": 1e-4,
            "param_init_method": "xavier_uniform",
            "dropout": [ours.dropout],
            "attention_dropout": [0.0],
            "label_smoothing": ours.label_smoothing,
            "save_checkpoint_steps": 10**9,
        }
        config = {
            "seed": 1,
            "src_vocab": str(self.folder / "vocabulary.x"),
            "tgt_vocab": str(self.folder / "vocabulary.y"),
            **dict.fromkeys(["src_vocab_size", "tgt_vocab_size"], 10**6),
            "data": {
                "train": {
                    "path_src": self.write("train", "x", rows),
                    "path_tgt": self.write("train", "y", rows),
                }
            },
            "model": self.model(),
            "training": training | changes,
        }
        tokens = int(work.data.splits["train"].y.lengths[rows].sum())
        return self.start("train", config=config, steps=steps_a_turn, tokens=tokens)

    def translator(self, split: str, count: int, beam: int, **changes) -> Worker:
        config = {
            "model_path": str(self.folder / "model"),
            "src": self.write(split, "x", np.arange(count)),
            "output": str(self.folder / "output"),
            "compute_dtype": PRECISION,
            "self_attn_backend": "pytorch",
            "beam_size": beam,
            "batch_size": 30,
            "max_length": 100,
        }
        return self.start("predict", config=config | changes)

    def start(self, action: str, **settings) -> Worker:
        (path := self.folder / f"{action}.json").write_text(json.dumps(settings))
        return Worker([self.python, SCRIPT, action, path], self.folder / f"{action}.log")
