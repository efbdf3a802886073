"""Where the Snakefile, its rules and the presets are: inside the wheel, or at a checkout's root."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
HOME = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]

# Fresh pages are slow. So glibc keeps each step's activations for the next, and torch asks for huge
# pages for the tensors that are too large for that.
HUGE_PAGES = {"THP_MEM_ALLOC_ENABLE": "1"}
MALLOC = {"MALLOC_TRIM_THRESHOLD_": str(2**29), "MALLOC_MMAP_THRESHOLD_": str(2**25)} | HUGE_PAGES
