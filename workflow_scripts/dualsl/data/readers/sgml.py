"""The test sets of WMT and NIST. They look like XML, but have bare `&`."""

import re
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import unescape

from dualsl.data.readers.lines import stream_lines
from dualsl.errors import UserError

ENDINGS = (".sgm", ".sgml", ".xml")
TAG = re.compile(r"<seg\b[^<>]*>(.*?)</seg>|<(?:doc|refset)\b([^<>]*)>", re.IGNORECASE)
ATTRIBUTE = re.compile(r"""(\w+)=("[^"]*"|'[^']*'|\S+)""")


def read_segments(path: Path) -> list[dict[tuple[str, int], str]]:
    """Each translator's segments, by document and place. NIST keeps four references in a file."""
    sets: dict[str, dict[tuple[str, int], str]] = {}
    translator, document = "", ""
    places: Counter[tuple[str, str]] = Counter()
    for match in TAG.finditer(" ".join(stream_lines(path))):
        if match[1] is None:
            found = {
                name.lower(): value.strip("\"'") for name, value in ATTRIBUTE.findall(match[2])
            }
            translator = found.get("sysid") or found.get("refid") or translator
            document = found.get("docid", document)
        else:
            places[translator, document] += 1
            text = unescape(match[1].strip(), {"&quot;": '"', "&apos;": "'"})
            sets.setdefault(translator, {})[document, places[translator, document]] = text
    if not sets:
        raise UserError(f"{path} holds no <seg>...</seg> elements.")
    return list(sets.values())
