"""Where the Snakefile, its rules and the presets are: inside the wheel, or at a checkout's root."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
HOME = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]

# glibc would hand each step's activations back to the system, and fault them in again at the next.
MALLOC = {"MALLOC_TRIM_THRESHOLD_": str(2**29), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
