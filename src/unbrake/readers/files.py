"""Open users' files, and name the file in whatever goes wrong with it."""

import bz2
import io
import lzma
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, TypeGuard

from isal import igzip
from isal.igzip_lib import IsalError

from unbrake.errors import InputError
from unbrake.readers.limits import check_unpacked

PathLike = str | os.PathLike[str]
Format = Literal["workbook", "parquet", "h5ad", "r", "text"]

NOT_TEXT = "this is not UTF-8 text. Save it as 'CSV UTF-8' or as an xlsx workbook"
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": igzip.open,  # four times as fast as the standard library's
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_FORMATS: dict[Format, tuple[bytes, ...]] = {
    "workbook": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    "parquet": (b"PAR1\x15",),
    "h5ad": (b"\x89HDF",),
    "r": (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0", b"A\n2\n", b"A\n3\n"),
}
# Spreadsheets, which choose other encodings than UTF-8, save no larger text.
_LARGEST_DECODED = 64 << 20


@contextmanager
def reading(source: object, otherwise: str = "the input") -> Iterator[None]:
    """Turn a failure to read into our error, led by the source's path or, if it is none, a word."""
    name = source if is_path(source) else otherwise
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {str(error).rstrip('.')}.".replace("?.", "?")) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: {NOT_TEXT}.") from error
    except (EOFError, IsalError, igzip.BadGzipFile, lzma.LZMAError) as error:
        raise InputError(f"{name}: the compressed file is damaged or cut short.") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}.") from error


@contextmanager
def parsing(form: str) -> Iterator[None]:
    """Arrow, HDF5 and the libraries above them raise many kinds of error on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"this is not a readable {form} file ({error})") from error


def is_path(source: Any) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike)


def extension(path: Path) -> str:
    """The extension that tells the format, past any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def locate(source: object) -> tuple[Path, str | None]:
    """The file, and the sheet or R object if one is named as in `clinic.xlsx#Sheet2`."""
    path = Path(os.path.expanduser(str(source)))  # noqa: PTH111 (Path's fails on `~$clinic.xlsx`)
    for at in (at for at, sign in enumerate(path.name) if at and sign == "#"):
        if not path.exists() and (file := path.with_name(path.name[:at])).is_file():
            return file, path.name[at + 1 :]
    return path, None


class _Unpacked(io.RawIOBase):
    """A compressed file's content, up to the limit on unpacking."""

    def __init__(self, packed: IO[bytes], content: IO[bytes]) -> None:
        self._packed, self._content, self._size = packed, content, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._content.read(min(len(buffer), 1 << 22))
        self._size += len(data)
        check_unpacked(self._size, self._packed.tell())
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._content.close()
        self._packed.close()
        super().close()


def open_bytes(path: Path) -> IO[bytes]:
    """A file's bytes, unpacked if they are gzip, bzip2 or xz, whatever its name says."""
    if path.is_fifo() or path.is_char_device():
        raise InputError("this is a pipe or a device, which can be read only once. Name a file")
    stream = path.open("rb")
    start = stream.peek(8)
    for magic, unpack in _UNPACKERS.items():
        if start.startswith(magic):
            return io.BufferedReader(_Unpacked(stream, unpack(stream)), 1 << 16)
    return stream


def file_format(path: Path) -> Format:
    """What a file holds. Its name is no guide: pipelines write tab-separated text as `.xls`."""
    with open_bytes(path) as stream:
        start = stream.read(8)
    return next((name for name, magic in _FORMATS.items() if start.startswith(magic)), "text")


def open_utf8(path: Path) -> IO[bytes]:
    """A text file as UTF-8, also where a spreadsheet saved it as Windows-1252 or UTF-16."""
    stream = open_bytes(path)
    if not stream.seekable() or path.stat().st_size > _LARGEST_DECODED:
        return stream
    with stream:
        if all(map(bytes.isascii, iter(partial(stream.read, 1 << 16), b""))):
            return path.open("rb")
    from bs4 import UnicodeDammit

    # It tries these in order, so valid UTF-8 is never taken for anything else.
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    return io.BytesIO((decoded.unicode_markup or "").encode(errors="replace"))


def open_text(path: Path) -> IO[str]:
    return io.TextIOWrapper(open_utf8(path), encoding="utf-8-sig", newline="")
