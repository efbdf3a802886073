"""The test sets of WMT and NIST. They look like XML, but have bare `&`."""

import re
from pathlib import Path
from xml.sax.saxutils import unescape

from dualsl.errors import UserError
from dualsl.readers.lines import stream_lines

ENDINGS = (".sgm", ".sgml", ".xml")
TRANSLATOR_OR_SEGMENT = re.compile(
    r"""<\w+ [^<>]*?\b(?:sysid|refid)=["']?([^"'>]+)|<seg\b[^<>]*>(.*?)</seg>""", re.IGNORECASE
)


def read_segments(path: Path) -> list[list[str]]:
    """The segments of each translator in the file: NIST keeps four references in one."""
    sets: dict[str, list[str]] = {}
    translator = ""
    for match in TRANSLATOR_OR_SEGMENT.finditer(" ".join(stream_lines(path))):
        if match[1]:
            translator = match[1]
        else:
            text = unescape(match[2].strip(), {"&quot;": '"', "&apos;": "'"})
            sets.setdefault(translator, []).append(text)
    if not sets:
        raise UserError(f"{path} holds no <seg>...</seg> elements.")
    return list(sets.values())
