import gzip
import json
import logging
import math
import re
import zlib
from pathlib import Path

from stumper._core.errors import InputError
from stumper._core.limits import check_text_size

logger = logging.getLogger(__name__)

# Left free to choose, the library misreads short files as other code pages, even those in UTF-8.
_TYPED = ["utf_8", "utf_16", "utf_32", "cp1252"]
# The library's own limit. Other code pages, read as this one, are over it.
_MOST_CHAOS = 0.2


def read_text(path: Path) -> str:
    """The text of a Unicode file, such as JSON, which may be gzipped."""
    data = _read_bytes(path)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from None


def read_typed_text(path: Path) -> str:
    """The text of a file from an editor or a spreadsheet, with each line ending in a line feed."""
    # `bench live` must run on a host that has only torch and transformers.
    from charset_normalizer import from_bytes

    fitting = from_bytes(_read_bytes(path), cp_isolation=_TYPED, threshold=math.inf)
    plausible = (
        candidate for candidate in fitting if candidate.encoding != "cp1252" or candidate.chaos < _MOST_CHAOS
    )
    best = min(plausible, key=lambda candidate: candidate.encoding == "cp1252", default=None)
    if best is None or "\0" in (text := str(best)):
        raise InputError(f"{path}: its encoding is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    if best.encoding == "cp1252" and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        logger.warning("%s is read as Windows-1252. If %r is wrong, save it as UTF-8.", path, word[0])
    return re.sub(r"\r*\n|\r", "\n", text.replace("\ufeff", "")).removesuffix("\x1a")


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_bytes(path: Path) -> bytes:
    try:
        check_text_size(path, path.stat().st_size)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = bytearray()
            while block := file.read(2**24):
                data += block
                check_text_size(path, len(data))
        return bytes(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
