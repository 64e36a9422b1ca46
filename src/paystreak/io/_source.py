"""A text file's content, unpacked and as UTF-8."""

import codecs
import gzip
import mmap
import zlib
from pathlib import Path

import charset_normalizer
import numpy as np

from paystreak.core._errors import PaystreakError
from paystreak.io._limits import FREE_UNPACKED_BYTES, check_unpacked
from paystreak.io._raw import Remarks

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]


Content = bytes | mmap.mmap


def utf8_content(path: Path, encoding: str | None, remarks: Remarks) -> Content:
    with path.open("rb") as file:
        is_packed = path.suffix.lower() == ".gz"
        found = (
            _unpacked(path) if is_packed else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        )
    if encoding is None and np.frombuffer(found, np.uint8).max(initial=0) < 128:
        # ASCII has nothing to decode, so a large file need not even be copied.
        remarks.settings["encoding"] = "utf_8"
        return found
    content = bytes(found)
    if encoding is None:
        matches = charset_normalizer.from_bytes(
            content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
        )
        # Bytes are not valid UTF-8 by chance, however like another language they may look.
        best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
        if best is None:
            raise PaystreakError(
                "It is not text in UTF-8, UTF-16, Windows-1252 or GB18030. If it is text, name "
                "its encoding with --encoding."
            )
        encoding = best.encoding
        if encoding != "utf_8":
            remarks.notes.append(f"Read as {encoding} text; --encoding names another.")
            content = _recoded(content, encoding)
    else:
        content = _recoded(content, encoding)
    remarks.settings["encoding"] = encoding
    return content.removeprefix(codecs.BOM_UTF8)


def _recoded(content: bytes, encoding: str) -> bytes:
    try:
        return content.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise PaystreakError(f"It is not {encoding} text ({error}). Check --encoding.") from None


def _unpacked(path: Path) -> bytes:
    try:
        with path.open("rb") as packed, gzip.open(packed) as file:
            content = file.read(FREE_UNPACKED_BYTES)
            if len(content) < FREE_UNPACKED_BYTES:
                return content
            # Measure the rest before holding any of it.
            while file.read(2**24):
                check_unpacked(file.tell(), packed.tell())
            file.seek(0)
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise PaystreakError(f"It is not a whole gzip file ({error}).") from None
