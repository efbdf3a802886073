"""Each feature beside its peer or baseline, in turns, on the same data and threads: `make bench`.

Writes results/bench.csv. A ratio is our rate over theirs: the median, least and most of the turns.
`ceiling` is the share of this machine's best matrix-product rate at which our side does its own.
BENCH_PRECISION=fp32 gives both sides what a processor without bf16 instructions would.
"""

import argparse
import os
import statistics
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import time_to_bleu
import torch
from eole_peer import Eole
from sides import BEAM, BEAM_SENTENCES, FORCED_LENGTH, TRAINED
from turns import Worker
from workloads import PRECISION, Workload, workload

from dualsl.workflow.home import MALLOC

SIDES = Path(__file__).with_name("sides.py").absolute()
BOTH = ("small", "paper")
CASES = {
    "rnn_train": (*BOTH, "unclustered", "wmt50k"),
    "transformer_train": BOTH,
    "time_to_bleu": ("small",),
    "beam": BOTH,
    "transformer_beam": (*BOTH, "t5"),  # against CTranslate2 in int8
    "transformer_beam_fp32": (*BOTH, "t5"),
    "finetune": ("t5",),
    "dsl_overhead": BOTH,
    "dsl_step": (*BOTH, "unclustered"),
    "resnet_train": BOTH,
    "pixelcnn_train": BOTH,
    "sampling": BOTH,
    "review_train": (*BOTH, "unclustered"),
}
TURNS = {"small": 5, "unclustered": 3, "wmt50k": 3, "paper": 2, "t5": 2}


@cache
def matrix_product_rate(precision: str) -> float:
    """The best over a square and a thin product."""
    kind, rates = torch.bfloat16 if precision == "bf16" else torch.float32, []
    for rows, inner, columns in [(1500, 1500, 1500), (900, 128, 6000)] * 8:
        left, right = torch.randn(rows, inner, dtype=kind), torch.randn(inner, columns, dtype=kind)
        started = time.perf_counter()
        left @ right
        rates.append(2 * rows * inner * columns / (time.perf_counter() - started))
    return max(rates)


def eole_worker(case: str, size: str, work: Workload, python: Path) -> Worker:
    if (case, size) == ("beam", "small"):
        if not TRAINED.exists():
            sys.exit("`beam` uses the models of `time_to_bleu`. Run that case first.")
        return Eole(python, work, time_to_bleu.EOLE).translator("test", BEAM_SENTENCES[size], BEAM)
    eole = Eole(python, work, Path("eole", f"{case}-{size}"))
    if case != "beam":
        return eole.trainer(np.concatenate(work.batches()), work.steps)
    trainer = eole.trainer(np.arange(2), 2, train_steps=1, save_checkpoint_steps=1, batch_size=2)
    trainer.take_turn()
    trainer.close()
    lengths = {"min_length": FORCED_LENGTH - 1, "max_length": FORCED_LENGTH, "max_length_ratio": 0}
    return eole.translator("test", BEAM_SENTENCES[size], BEAM, **lengths)


def compare(case: str, size: str, work: Workload, python: Path) -> dict:
    def own(side: str) -> Worker:
        return Worker([sys.executable, SIDES, case, size, work.local, side], Path(f"{side}.log"))

    against_eole = case in ("rnn_train", "transformer_train", "beam")
    workers = (
        own("ours"),
        eole_worker(case, size, work, python) if against_eole else own("baseline"),
    )
    _, *turns = [[worker.take_turn() for worker in workers] for _ in range(1 + TURNS[size])]
    for worker in workers:
        worker.close()
    rates = np.array([[side["work"] / side["seconds"] for side in turn] for turn in turns])
    ratios, (ours, theirs) = rates[:, 0] / rates[:, 1], turns[-1]
    row = {"ratio": np.median(ratios), "least": ratios.min(), "most": ratios.max()}
    row |= dict(zip(["our_rate", "their_rate"], np.median(rates, 0), strict=True))
    for key in ("gigabytes", "parameters"):
        row |= {f"our_{key}": ours.get(key), f"their_{key}": theirs.get(key)}
    if "operations" in ours:
        seconds = statistics.median(turn[0]["seconds"] for turn in turns)
        row["our_gflops"] = ours["operations"] / seconds / 1e9
        precision = "fp32" if "beam" in case else PRECISION  # decoding never uses bf16
        row["ceiling"] = 1e9 * row["our_gflops"] / matrix_product_rate(precision)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE[:SIZE]", help=", ".join(CASES))
    parser.add_argument("--data", type=Path, required=True, help="the folder of local copies")
    parser.add_argument("--eole", type=Path, required=True, help="the python of eole's environment")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"there is no folder {arguments.data}: give `make bench DATA=DIR`")
    local, python = arguments.data.absolute(), arguments.eole.absolute()
    if os.environ.get("OMP_NUM_THREADS") != str(arguments.threads) or MALLOC.keys() - os.environ:
        # Both sides get the workflow's allocator settings, which are read as a process starts.
        settings = MALLOC | {"OMP_NUM_THREADS": str(arguments.threads)}
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | settings)
    Path("results/bench").mkdir(parents=True, exist_ok=True)
    os.chdir("results/bench")
    print(f"torch {torch.__version__}, {PRECISION}, {arguments.threads} thread(s)", end=", ")
    print(f"matrix products at {matrix_product_rate(PRECISION) / 1e9:.0f} GFLOP/s", flush=True)

    circumstances = {"threads": arguments.threads, "precision": PRECISION}
    table = Path("../bench.csv")  # keeps the rows of cases that are not run now
    earlier = pd.read_csv(table).to_dict("records") if table.exists() else []
    rows = {(row["case"], row["size"]): row for row in earlier}
    for case, size in ((case, size) for case, sizes in CASES.items() for size in sizes):
        if not arguments.cases or {case, f"{case}:{size}"} & set(arguments.cases):
            work = workload(case, size, local)
            work.run("prepare/data")
            if case == "time_to_bleu":
                row = time_to_bleu.compare(work, python)
            else:
                row = compare(case, size, work, python)
            rows[case, size] = {"case": case, "size": size} | row | circumstances
            pd.DataFrame(rows.values()).to_csv(table, index=False, float_format="%.4g")
            print(f"{case} {size}: {row['ratio']:.2f}x", flush=True)
    print(pd.read_csv(table).astype(object).fillna("").to_markdown(index=False))


if __name__ == "__main__":
    main()
