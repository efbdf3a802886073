"""`dualsl predict` and `score` as whole processes.

    python benchmarks/commands.py MODEL_FOLDER X Y

X and Y are aligned text files. Their first 10,000 lines are used.
"""

import math
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import dualsl
from dualsl.data.readers.lines import stream_lines

LINES = 10_000
DUALSL = ("-m", "dualsl")


def seconds(work: Callable, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def python(*words: str, lines: list[str] = ()) -> Callable:
    options = {"input": "\n".join(lines), "text": True, "capture_output": True, "check": True}
    return partial(subprocess.run, [sys.executable, *words], **options)


def time_commands(folder: str, *files: str) -> None:
    xs, ys = (list(islice(stream_lines(Path(file)), LINES)) for file in files)
    pairs = [
        "\t".join(side.replace("\t", " ") for side in pair) for pair in zip(xs, ys, strict=True)
    ]
    importing = seconds(python("-c", "import torch"), repeats=3)
    print(f"import torch: {importing:.2f} s")
    for command, lines, columns in (("predict", xs, [xs]), ("score", pairs, [xs, ys])):
        one = seconds(python(*DUALSL, command, folder, lines=lines[:1]), repeats=3)
        whole = own = math.inf
        for _ in range(2):
            method = getattr(dualsl.load(folder), command)  # afresh, since tokenisers remember
            method(*(column[:1] for column in columns))
            own = min(own, seconds(partial(method, *columns)))
            whole = min(whole, seconds(python(*DUALSL, command, folder, lines=lines)))
        print(
            f"{command}: one line {one - importing:+.2f} s; {len(lines):,} lines {whole:.1f} s,"
            f" or {whole - one:.1f} s after starting, against {own:.1f} s in process"
        )


if __name__ == "__main__":
    time_commands(*sys.argv[1:])
