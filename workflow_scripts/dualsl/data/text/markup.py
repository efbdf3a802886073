"""The text of HTML. Most reviews are not HTML, so what only resembles it stays as it is."""

import html
import re
from html.entities import html5
from html.parser import HTMLParser

from lxml.html import defs

# Where none of these follows, `<` is text: a comment, a tag of HTML's or with an attribute's value.
STRAY_BRACKET = re.compile(
    rf"<(?!!--|!doctype|/?(?:{'|'.join(sorted(defs.tags))}|main|\w+[:-]\w+)\s*/?>"
    r"""|[a-z][\w:-]*+\s(?:\s*+[\w:-]++=|[^<>=]*+=\s*["'])[^<>]*+>)""",
    re.IGNORECASE,
)
# Browsers read `&reg` in `rock&regular`. Here an entity needs its semicolon.
ENTITY = re.compile(r"&(#\d{1,7};|#x[\da-f]{1,6};|\w+;)?", re.IGNORECASE)
INSIDE_WORDS = defs.font_style_tags | defs.phrase_tags | {"a", "span", "font", "mark", "wbr"}
UNSEEN = ("script", "style")


class TextParser(HTMLParser):
    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.opened: dict[str, int] = {}  # how many parts came before each tag

    def handle_data(self, data: str) -> None:
        self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: list) -> None:
        self.opened[tag] = len(self.parts)
        self.parts.append("" if tag in INSIDE_WORDS else " ")

    def handle_endtag(self, tag: str) -> None:
        if tag in UNSEEN and tag in self.opened:  # only once closed, or it could hide all the rest
            del self.parts[self.opened.pop(tag) :]
        self.parts.append("" if tag in INSIDE_WORDS else " ")


def strip_markup(text: str) -> str:
    text = text.replace("<br />", " ")  # the only tag of most texts that have one
    if "&" in text:
        text = ENTITY.sub(keep_entity, text)
    if "<" not in text:
        return html.unescape(text)
    closed, end, rest = text.rpartition("-->")
    parser = TextParser()
    parser.feed(STRAY_BRACKET.sub("&lt;", closed + end + rest.replace("<!--", "&lt;!--")))
    parser.close()
    return "".join(parser.parts)


def keep_entity(match: re.Match[str]) -> str:
    name = match[1] or ""
    return match[0] if name in html5 or name.startswith("#") else f"&amp;{name}"
