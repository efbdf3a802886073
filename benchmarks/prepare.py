"""Times the preparation of 200,000 and of 2 million pairs, and measures its memory.

    python benchmarks/prepare.py DATA/wmt/en-fr [CORES]

The small corpus is the Europarl sample. The large one is ten copies of it, in which one word
in 50 is respelled, so that new words keep arriving as they do in real text. Needs Linux.
"""

import gzip
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

SLOWEST_RATIO, MOST_GB = 11, 2


def write_corpus(sample: Path, folder: Path, copies: int) -> None:
    for language in ("en", "fr"):
        words = gzip.decompress((sample / f"train.{language}.gz").read_bytes()).decode().split(" ")
        with (folder / f"train.{language}").open("w", encoding="utf-8", newline="\n") as file:
            for copy in range(copies):
                own = list(words)
                for place in random.Random(copy).sample(
                    range(len(own)), len(own) // 50 * (copy > 0)
                ):
                    own[place] = "abcdefghij"[copy] + own[place]
                file.write(" ".join(own))


def gigabytes(pid: int) -> float:
    """Of the process and its descendants, counting shared pages once."""
    try:
        own = re.search(
            r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE
        )
        children = " ".join(
            path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")
        )
    except OSError:
        return 0
    return (int(own[1]) if own else 0) / 2**20 + sum(map(gigabytes, map(int, children.split())))


def measure(sample: Path, copies: int, cores: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_corpus(sample, folder, copies)
        held_out = [str(sample / f"newstest2013.{language}.gz") for language in ("en", "fr")]
        files = {"train": ["train.en", "train.fr"], "valid": held_out, "test": held_out}
        data = {"corpus": "files", "files": files, "news_crawl": False}
        config = {"preset": "paper", "experiments": ["en-fr"], "en-fr": {"data": data}}
        return time_preparation(folder, config, cores)


def time_preparation(folder: Path, config: dict, cores: str) -> tuple[float, float]:
    """Seconds and gigabytes, for the config's one experiment."""
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    target = f"results/{config['preset']}/work/{config['experiments'][0]}/prepare/data"
    command = [sys.executable, "-m", "dualsl", "run", target, "--cores", cores, "--quiet", "all"]
    started, peak = time.monotonic(), 0.0
    process = subprocess.Popen(command, cwd=folder)
    while process.poll() is None:
        peak = max(peak, gigabytes(process.pid))
        time.sleep(0.1)
    if process.returncode:
        sys.exit("preparation failed")
    return time.monotonic() - started, peak


def main() -> None:
    sample, cores = Path(sys.argv[1]).absolute(), "".join(sys.argv[2:3]) or "all"
    (small, _), (large, memory) = results = [measure(sample, copies, cores) for copies in (1, 10)]
    for pairs, (seconds, peak) in zip((200_000, 2_000_000), results, strict=True):
        print(f"{pairs:>9,} pairs: {seconds:6.1f} s, {peak:.2f} GB")
    projected = large + (large - small) * 10 / 1.8
    print(f"ratio {large / small:.1f}; 12 million pairs would take {projected / 60:.0f} min")
    if large / small > SLOWEST_RATIO or memory > MOST_GB:
        sys.exit(f"over the limits of {SLOWEST_RATIO} times and {MOST_GB} GB")


if __name__ == "__main__":
    main()
