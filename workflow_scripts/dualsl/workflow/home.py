"""Where the Snakefile, its rules and the presets are: inside the wheel, or at a checkout's root."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
HOME = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]
