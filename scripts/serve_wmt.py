"""Serves samples of WMT text in the real archives' layouts, on loopback. For check_paper.sh.

    python serve_wmt.py DATA

It points the copy of the workflow in the working folder at this server, and then prints a line.
"""

import gzip
import io
import re
import sys
import tarfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from dualsl.data.corpus import Source
from dualsl.data.parallel import wmt
from dualsl.digests import digest_file

SERVED = Path("served")
SHORT = 500  # lines, of each training corpus but the first


class ByName(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        return super().translate_path("/" + path.rpartition("/")[2])


def sample_for(data: Path, split: str, member: str, other: str, code: str) -> list[bytes]:
    if other == "zh":
        year = 2020 if split == "test" else 2017
        stem = "zh/train" if split == "train" else f"wmt/zh-en/newstest{year}"
    else:
        name = re.search(r"newstest\d+", member)
        stem = f"wmt/en-{other}/{name[0] if name else 'train'}"
    return gzip.decompress((data / f"{stem}.{code}.gz").read_bytes()).splitlines()


def write_archives(data: Path) -> list[Source]:
    archives: dict[str, tuple[Source, dict[str, bytes]]] = {}
    for other in wmt.LANGUAGES:
        for split, parts in wmt.layout(other, None, words=False, news_crawl=other == "fr").items():
            for place, part in enumerate(parts):
                for code, (source,) in zip(("en", other), part.values(), strict=True):
                    lines = sample_for(data, split, source.member, other, code)
                    if split == "unpaired" or (split == "train" and place):
                        lines = lines[:SHORT]
                    if source.member.endswith(".sgm"):
                        lines = [b'<seg id="%d">%s</seg>' % pair for pair in enumerate(lines, 1)]
                        lines = [b"<refset>", b'<doc sysid="ref">', *lines, b"</doc>", b"</refset>"]
                    text = b"\n".join([*lines, b""])
                    if (source.member or source.path.name).endswith(".gz"):
                        text = gzip.compress(text)
                    archives.setdefault(source.path.name, (source, {}))[1][source.member] = text
    for name, (_, members) in archives.items():
        if "" in members:
            (SERVED / name).write_bytes(members[""])
            continue
        with tarfile.open(SERVED / name, "w:gz" if name.endswith("gz") else "w") as archive:
            for member, text in members.items():
                entry = tarfile.TarInfo(member)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text))
    return [source for source, _ in archives.values()]


def main() -> None:
    if Path(".git").exists():
        sys.exit("This rewrites the workflow's code. Run it in a copy, as check_paper.sh does.")
    SERVED.mkdir()
    sources = write_archives(Path(sys.argv[1]))
    with HTTPServer(("127.0.0.1", 0), partial(ByName, directory=str(SERVED))) as server:
        module = Path("workflow_scripts/dualsl/data/parallel/wmt.py")
        code = re.sub(
            r'https?://[^/"]+', f"http://127.0.0.1:{server.server_port}", module.read_text("utf-8")
        )
        for source in sources:
            if source.sha256:
                code = code.replace(source.sha256, digest_file(SERVED / source.path.name))
        module.write_text(code, "utf-8")
        print("serving", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
