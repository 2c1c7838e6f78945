"""Tables and models as stored bytes. This is a storage format: what it has written, it must always read.

Content is two blobs. The scaffold (a table's names, values and rows; a model as written) seldom changes.
The state (a table's probabilities; the revisions that a model fixes) changes with each revision.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import orjson

from service.base.limits import budget
from service.probability.networks.sources import Model, Reference
from service.probability.tables.frame import Frame
from service.probability.tables.table import Table
from service.probability.values.domains import Domain
from service.probability.values.integers import bit_length, integers
from service.probability.values.numbers import SMALLEST, Numbers, Rational, Rounded
from service.store.blobs import Blob, digest
from service.store.revisions import Revision

_LENGTH = struct.Struct("<I")


class Scaffold(NamedTuple):
    """All of a table but its probabilities."""

    frame: Frame
    description: str
    inexact: bool
    counted: bool

    @staticmethod
    def of(table: Table) -> "Scaffold":
        return Scaffold(table.frame, table.description, table.inexact, table.counted)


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


def _encoded_scaffold(table: Table) -> tuple[dict[str, Any], list[bytes]]:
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


def _scaffold_from(header: dict[str, Any], pieces: Iterator[bytes]) -> Scaffold:
    budget().retain(48 * sum(map(len, header["values"])), "The table", "Use fewer or smaller tables.")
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
    return Scaffold(frame, header["description"], header["inexact"], header.get("counted", False))


def table_scaffold(table: Table) -> Blob:
    return _packed(*_encoded_scaffold(table))


def read_scaffold(blob: bytes) -> Scaffold:
    return _scaffold_from(*_unpacked(blob))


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


def read_table(scaffold: Scaffold, state: bytes) -> Table:
    scaffold.frame.charge()
    (width,), start = _LENGTH.unpack_from(state), _LENGTH.size
    numbers: Numbers
    if width == 0:
        floats = np.frombuffer(state, "<f8", offset=start).astype(float)
        tiny = floats < 0
        numbers = Rounded(np.where(tiny, 1.0, floats), np.where(tiny, floats, 0.0)) if tiny.any() else Rounded(floats)
    else:
        if width < 8:
            numerators = np.frombuffer(state, f"<u{width}", offset=start).astype(np.int64)
        else:
            numerators = integers(
                [int.from_bytes(state[n : n + width], "little") for n in range(start, len(state), width)]
            )
        numbers = Rational(numerators).normalized(scaffold.frame.starts(), reduce=False)
    return Table(scaffold.frame, numbers, scaffold.description, scaffold.inexact, scaffold.counted)


def model_scaffold(model: Model) -> Blob:
    entries: list[Any] = []
    pieces: list[bytes] = []
    for entry in model.tables:
        if isinstance(entry, Reference):
            entries.append({"name": entry.name, "revision": entry.revision, "rename": entry.rename})
        else:
            header, columns = _encoded_scaffold(entry)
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
        else read_table(_scaffold_from(entry, pieces), next(pieces))
        for entry in header["tables"]
    ]
    return Model(tables, header["define"], header["labels"], header["description"])


def model_state(held: Mapping[str, Revision]) -> Blob:
    return Blob.of(orjson.dumps({reference: list(revision) for reference, revision in held.items()}))


def read_model_state(blob: bytes) -> dict[str, Revision]:
    return {reference: Revision(*fields) for reference, fields in orjson.loads(blob).items()}
