"""Times a whole run of the workflow, rule by rule, and then a rerun with nothing to do.

Its arguments are Snakemake's. Run it on Linux, in a folder without results:

    python benchmarks/pipeline.py --cores 1 --resources gpu=1
"""

import ctypes
import json
import os
import resource
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER


def timed_run() -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "snakemake", *sys.argv[1:]], check=True)
    return time.monotonic() - started


def main() -> None:
    # The jobs' parent outlives Snakemake, and their usage counts only once it is waited for.
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1)
    whole, rerun = timed_run(), timed_run()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    newest = max(Path("results").glob("*/provenance.json"), key=lambda path: path.stat().st_mtime)
    seconds: Counter[str] = Counter()
    for name, job in json.loads(newest.read_bytes())["jobs"].items():
        seconds[name.rpartition("/")[0]] += job["seconds"]
    for rule, total in seconds.items():
        print(f"{rule:24}{total:8.0f} s")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"whole run {whole:.0f} s, processor time {usage.ru_utime + usage.ru_stime:.0f} s")
    print(f"largest job {usage.ru_maxrss / 2**20:.2f} GB, rerun with nothing to do {rerun:.1f} s")


if __name__ == "__main__":
    main()
