"""Tables and models as stored bytes. This is a storage format: what it has written, it must always read.

Content has two parts. The shape (a table's names, values and rows; a model as written) seldom changes.
The state (a table's probabilities; the revisions that a model fixes) changes with each revision.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import orjson

from service.probability.integers import bit_length, integers
from service.probability.limits import budget
from service.probability.numbers import SMALLEST, Numbers, Rational, Real
from service.probability.sources import Model, Reference
from service.probability.tables.table import Frame, Table
from service.probability.values import Domain

_LENGTH = struct.Struct("<I")


class Shape(NamedTuple):
    frame: Frame
    description: str
    inexact: bool
    counted: bool


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class Blob(NamedTuple):
    digest: str
    data: bytes

    @staticmethod
    def of(data: bytes) -> "Blob":
        return Blob(digest(data), data)


def _packed(header: Any, pieces: Sequence[bytes]) -> Blob:
    """JSON, in which a number too long for a double is ["its digits"], then arrays; each after its length."""
    parts = [orjson.dumps(header, default=lambda number: [str(number)]), *pieces]
    data = b"".join([piece for part in parts for piece in (_LENGTH.pack(len(part)), part)])
    return Blob(digest(data), zlib.compress(data, 1))  # Builds of zlib compress differently, so it is hashed first.


def _unpacked(blob: bytes) -> tuple[Any, Iterator[bytes]]:
    data = zlib.decompress(blob)

    def pieces() -> Iterator[bytes]:
        end = 0
        while end < len(data):
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(data, end)[0]
            yield data[start:end]

    parts = pieces()
    return orjson.loads(next(parts)), parts


def _code_type(size: int) -> str:
    return "<u1" if size <= 2**8 else "<u2" if size <= 2**16 else "<u4"


def _shape_parts(table: Table) -> tuple[dict[str, Any], list[bytes]]:
    frame = table.frame
    header = {
        "given": frame.given,
        "variables": frame.variables,
        "values": [domain.values for domain in frame.domains],
        "complete": frame.listed is None,
        "description": table.description,
        "inexact": table.inexact,
    }
    if table.counted:
        header["counted"] = True
    columns = zip(frame.listed or (), frame.sizes, strict=False)
    return header, [codes.astype(_code_type(size)).tobytes() for codes, size in columns]


def _shape_from(header: dict[str, Any], pieces: Iterator[bytes]) -> Shape:
    budget().keep(48 * sum(map(len, header["values"])), "The table", "Use fewer or smaller tables.")
    domains = tuple(
        Domain([Decimal(v[0]) if type(v) is list else v for v in values] if list in set(map(type, values)) else values)
        for values in header["values"]
    )
    codes = (
        None
        if header["complete"]
        else [np.frombuffer(next(pieces), _code_type(len(d))).astype(np.intp) for d in domains]
    )
    frame = Frame(tuple(header["given"]), tuple(header["variables"]), domains, codes)
    return Shape(frame, header["description"], header["inexact"], header.get("counted", False))


def table_shape(table: Table) -> Blob:
    return _packed(*_shape_parts(table))


def read_shape(blob: bytes) -> Shape:
    return _shape_from(*_unpacked(blob))


def table_state(table: Table) -> bytes:
    """A width in bytes, then numerators of that width, over their distribution's total. Width 0 means
    doubles, a negative one being the log of a probability too small for a double."""
    numbers = table.probabilities
    if isinstance(numbers, Rational):
        width = -(-bit_length(numbers.numerators) // 8)
        if width > 8:
            return _LENGTH.pack(width) + b"".join([n.to_bytes(width, "little") for n in numbers.numerators.tolist()])
        width = 1 << (width - 1).bit_length()
        return _LENGTH.pack(width) + numbers.numerators.astype(f"<u{width}").tobytes()
    floats = numbers.floats()
    if (tiny := (floats < SMALLEST) & (numbers.signs() > 0)).any():
        floats = np.where(tiny, numbers.logs(), floats)
    return _LENGTH.pack(0) + floats.astype("<f8").tobytes()


def read_table(shape: Shape, state: bytes) -> Table:
    shape.frame.keep()
    (width,), start = _LENGTH.unpack_from(state), _LENGTH.size
    numbers: Numbers
    if width == 0:
        floats = np.frombuffer(state, "<f8", offset=start).astype(float)
        tiny = floats < 0
        numbers = Real(np.where(tiny, 1.0, floats), np.where(tiny, floats, 0.0)) if tiny.any() else Real(floats)
    else:
        if width < 8:
            numerators = np.frombuffer(state, f"<u{width}", offset=start).astype(np.int64)
        else:
            numerators = integers(
                [int.from_bytes(state[n : n + width], "little") for n in range(start, len(state), width)]
            )
        numbers = Rational(numerators).normalized(shape.frame.starts(), reduce=False)
    return Table(shape.frame, numbers, shape.description, shape.inexact, shape.counted)


def model_shape(model: Model) -> Blob:
    entries: list[Any] = []
    pieces: list[bytes] = []
    for entry in model.tables:
        if isinstance(entry, Reference):
            entries.append({"name": entry.name, "revision": entry.revision, "rename": entry.rename})
        else:
            header, columns = _shape_parts(entry)
            entries.append(header)
            pieces += [*columns, table_state(entry)]
    return _packed(
        {"tables": entries, "define": model.define, "labels": model.labels, "description": model.description}, pieces
    )


def read_model(blob: bytes) -> Model:
    header, pieces = _unpacked(blob)
    tables = [
        Reference(entry["name"], entry["revision"], tuple(map(tuple, entry["rename"])))
        if "name" in entry
        else read_table(_shape_from(entry, pieces), next(pieces))
        for entry in header["tables"]
    ]
    return Model(tables, header["define"], header["labels"], header["description"])
