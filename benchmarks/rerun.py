"""Times a rerun with nothing to do, of a finished study of 500 jobs on 50,000 image files.

    python benchmarks/rerun.py

The study is real but tiny, and takes a few minutes to make.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

IMAGES, SEEDS, MOST_SECONDS = 50_000, 56, 5


def write_project() -> None:
    random = np.random.default_rng(0)
    for number in range(IMAGES):
        (folder := Path("photos", f"class{number % 10}")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (8, 8), np.uint8)).save(folder / f"{number}.png")
    one_step = {"training": {"max_steps": 1, "examples": 32}}
    images = {
        "data": {"corpus": "files", "files": {"train": "photos"}, "held_out": 20},
        "variants": {"resnet8": None, "resnet14": None},
        "evaluation": {"samples": 1},
        **dict.fromkeys(["marginal", "primal", "dual", "judge", "dsl"], one_step),
    }
    config = {"experiments": ["images"], "seeds": list(range(1, SEEDS + 1)), "sweep": [1, 10]}
    config |= {"evaluate_together": False, "images": images}
    Path("config.yaml").write_text(yaml.safe_dump(config))


def run() -> tuple[float, str]:
    started = time.monotonic()
    words = [sys.executable, "-m", "dualsl", "run"]
    output = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    return time.monotonic() - started, output


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_project()
        run()
        jobs = len(list(Path("results/quick/work").glob("*/*/*")))
        reruns = [run() for _ in range(4)]
    if not all("Nothing to be done" in output for _, output in reruns):
        sys.exit("A rerun had work to do.")
    first, *later = (seconds for seconds, _ in reruns)
    print(f"{jobs} jobs: the first rerun {first:.1f} s, later ones {np.median(later):.1f} s")
    if max(first, *later) > MOST_SECONDS:
        sys.exit(f"over the limit of {MOST_SECONDS} s")


if __name__ == "__main__":
    main()
