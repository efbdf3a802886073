"""Two processes that take turns at the same work. Standard library only, for the peer's sake."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn


class Turns:
    """A worker's end. Its standard output is kept for the replies."""

    def __init__(self) -> None:
        self.replies = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)

    def wait(self) -> None:
        if not sys.stdin.readline():
            os._exit(0)
        self.started = time.perf_counter()

    def done(self, work: float, **facts: Any) -> None:
        reply = {"work": work, "seconds": time.perf_counter() - self.started}
        # Not getrusage, whose peak a process inherits from its parent.
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        reply["gigabytes"] = int(peak[1]) / 2**20
        print(json.dumps(reply | facts), file=self.replies)

    def serve(self, turn: Callable[[], float], **facts: Any) -> NoReturn:
        while True:
            self.wait()
            self.done(turn(), **facts)


class Worker:
    """The other end. What the worker prints goes to `log`."""

    def __init__(self, command: list, log: Path) -> None:
        self.log = log
        with log.open("w") as file:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": file}
            self.process = subprocess.Popen(list(map(str, command)), text=True, **pipes)

    def take_turn(self) -> dict[str, Any]:
        print(file=self.process.stdin, flush=True)
        if not (reply := self.process.stdout.readline()):
            sys.exit(f"A benchmark failed: see {self.log.absolute()}")
        return json.loads(reply)

    def close(self) -> None:
        self.process.communicate()
