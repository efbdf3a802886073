"""Opens a file that may be compressed, or inside an archive: `corpus.tgz/training/train.en`."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from dualsl.errors import UserError

DECOMPRESSORS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


def compression(path: Path) -> str:
    return path.suffix.lower() if path.suffix.lower() in DECOMPRESSORS else ""


def ending(path: Path) -> str:
    """In lower case, past any for compression: `train.EN.gz` → `.en`."""
    plain = path.with_suffix("") if compression(path) else path
    return plain.suffix.lower()


def container(path: Path) -> Path:
    """The archive that a path leads into, or else the path itself."""
    return next((parent for parent in path.parents if parent.is_file()), path)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a missing or damaged file raises into one message."""
    try:
        yield
    except DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise UserError(f"{path} cannot be read: {error.strerror}.") from None
        cause = str(error).partition("\n")[0].rstrip(".:")
        raise UserError(f"{path} cannot be read: {cause}. Replace it with a whole copy.") from None


def archived_files(path: Path) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    """Each file of a zip or tar archive, in its order. Read one before asking for the next."""
    with path.open("rb") as start:  # a mirror's zip is saved under the name of the original
        is_zip = start.read(4) == b"PK\x03\x04"
    if is_zip:
        with zipfile.ZipFile(path) as zipped:
            yield from ((PurePosixPath(name), zipped.open(name)) for name in zipped.namelist())
        return
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield PurePosixPath(member.name), file
        archive.fileobj.read(-1)  # gzip checks its checksum only at the very end


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with reading(path), ExitStack() as stack:
        if (archive := container(path)) == path:
            file: IO[bytes] | None = stack.enter_context(path.open("rb"))
        else:
            members, wanted = archived_files(archive), path.relative_to(archive).parts
            file = next((file for name, file in members if name.parts == wanted), None)
        if file is None:
            raise UserError(f"{archive} does not hold {path.relative_to(archive)}.")
        decompress = DECOMPRESSORS.get(path.suffix.lower())
        yield stack.enter_context(decompress(file)) if decompress else file
