"""A file's bytes as text."""

import codecs
import re
from typing import NamedTuple

import chardet

from service.probability.problems import Problem, invalid, quoted

USUAL_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# Python's codecs for other things than files. They can be slow, or make half of a surrogate pair.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}
_LINE_END = re.compile(r"\r\n?|\n")


class Decoded(NamedTuple):
    text: str
    notes: tuple[str, ...]  # They name the encoding, if it was a guess.


def decoded(data: bytes, charset: str | None) -> Decoded:
    encoding = charset or chardet.detect(data, include_encodings=USUAL_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    encoding = encoding or "utf-8"
    try:
        if codecs.lookup(encoding).name in _NOT_CHARSETS:
            raise LookupError
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise _not_text(encoding, data[: error.start].decode(encoding, "replace")) from None
    except (LookupError, ValueError):
        raise invalid(f"There is no charset {quoted(encoding)}. Try utf-8, utf-16 or cp1252.", "charset") from None
    if "\0" in text:
        raise _not_text(encoding, text[: text.index("\0")])
    return Decoded(text, ())


def _not_text(encoding: str, before: str) -> Problem:
    line = sum(1 for _ in _LINE_END.finditer(before)) + 1
    detail = f"Line {line:,} is not text in {quoted(encoding)}. Check format=, or name the encoding with charset=."
    return Problem("bad-file", detail, line=line)
