"""Importing this lets a process that has nothing to save end without unloading its libraries.

Unloading torch takes two seconds, and triton then prints a page of warnings.
"""

import atexit
import os


def exit_at_once(importer: int) -> None:
    if os.getpid() == importer:  # its forks end in their own way
        os._exit(0)


atexit.register(exit_at_once, os.getpid())
