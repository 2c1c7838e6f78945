"""Values, and the ordered set of them that a variable takes."""

import operator
import re
from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import orjson

from service.base.lazy import lazy
from service.base.limits import budget
from service.base.problems import Problem, invalid, quoted, shortened, suggestion, within
from service.probability.values.arrays import Array
from service.probability.values.integers import allow_exact, integers
from service.probability.values.notation import DECIMAL, UNROUNDED, allow_decimal, decimal_places, write_cells
from service.probability.values.numbers import NOISE, Numbers, Rational

# A float stands for the decimal that it prints as. A Decimal is a number that no int64 or float can stand for.
Value = str | bool | int | float | Decimal

_NUMBER = re.compile(rf"-?(?!0[0-9]){DECIMAL}")
_NUMBER_TYPES = {int, float, Decimal}
_BOOLEANS = {"true": True, "false": False}
LONGEST_DECIMAL_BITS = 256  # Of a computed value's denominator. A longer one is written to 17 digits.
SHORT_TEXT = 24  # Characters.
_SHORT = 10**15  # A decimal with fewer digits survives a trip through a double.


def read_value(raw: Any) -> Value:
    """The one form of a value, so that 1 and 1.0 are the same."""
    kind = type(raw)
    if kind is str or kind is bool or (kind is int and abs(raw) < 2**63):
        return raw
    if kind not in _NUMBER_TYPES:
        raise invalid("A value must be text, a number, true or false.")
    number = as_decimal(raw)
    if number.copy_abs() < 2**63:
        nearest = float(number)
        if nearest.is_integer() and number == number.to_integral_value():
            return int(number)
        if Decimal(repr(nearest)) == number:
            return nearest
    allow_decimal(number)
    return number.normalize(UNROUNDED)


def as_decimal(number: Any) -> Decimal:
    return Decimal(repr(number) if type(number) is float else number)


def is_number(value: Any) -> bool:
    return type(value) in _NUMBER_TYPES


def spelling(value: Value) -> str:
    """A value as JSON writes it, without quotes. No two values of a variable are spelled alike."""
    if type(value) is str:
        return value
    if type(value) is Decimal and 0 <= value.adjusted() < 1000:
        return f"{value:f}"
    return str(value).lower()


def dumps(document: Any) -> bytes:
    """JSON, in which a Decimal keeps all its digits."""
    return orjson.dumps(document, default=lambda number: orjson.Fragment(spelling(number)))


def shown(value: Value) -> str:
    return quoted(value) if isinstance(value, str) else shortened(spelling(value))


def spelled_by(text: str) -> Value | None:
    """The number or boolean that a text spells, if any."""
    return read_value(Decimal(text)) if len(text) < 100 and _is_short_number(text) else _BOOLEANS.get(text.lower())


def _is_short_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) and abs(Decimal(text).adjusted()) < 1000


def outcome(names: Sequence[str], values: Sequence[Value]) -> str:
    return shortened(", ".join(f"{name} = {shown(value)}" for name, value in zip(names, values, strict=True)), 400)


class Domain:
    """The values of a variable, in order. A value's position is its code."""

    def __init__(self, values: list[Value]) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    @lazy
    def kinds(self) -> set[type]:
        return set(map(type, self.values))

    @lazy
    def numeric(self) -> bool:
        return self.kinds <= _NUMBER_TYPES

    @lazy
    def spellings(self) -> list[str]:
        if len(self) > 1000:
            budget().retain(150 * len(self), "An index of the values")
        return list(map(spelling, self.values))

    @lazy
    def codes(self) -> dict[str, int]:
        return dict(zip(self.spellings, range(len(self)), strict=True))

    @lazy
    def numbers(self) -> Numbers:
        """The values of a numeric domain."""
        return exact_numbers(self.values)

    @lazy
    def floats(self) -> Array:
        """The values of a numeric domain, rounded."""
        return np.array(self.values, float)

    def value(self, code: int) -> Value:
        return self.decode(np.array([code]))[0]

    def find(self, raw: Any) -> int | None:
        """The code of a value, matched by type or else by how it is written."""
        if type(raw) is str:
            code = self.codes.get(raw)
            if code is None and (meant := spelled_by(raw)) is not None:
                code = self.codes.get(spelling(meant))
                return None if code is None or type(self.values[code]) is str else code
            return code
        written = spelling(read_value(raw))
        others = [written.title(), written.upper()] if type(raw) is bool else [str(raw)]
        return next((self.codes[form] for form in [written, *others] if form in self.codes), None)

    def code(self, variable: str, raw: Any) -> int:
        code = self.find(raw)
        if code is None:
            value = read_value(raw)
            hint = suggestion(spelling(value), self.spellings)
            raise Problem("unknown-value", f"{quoted(variable)} has no value {shown(value)}. {hint}")
        return code

    def observed_code(self, variable: str, raw: Any) -> int | None:
        """As `code`, but None for a number or boolean that such a variable never takes: unlucky, not mistaken."""
        code = self.find(raw)
        if code is not None:
            return code
        meant = spelled_by(raw) if type(raw) is str else raw
        if (is_number(meant) and self.kinds & _NUMBER_TYPES) or (type(meant) is bool and bool in self.kinds):
            return None
        return self.code(variable, raw)

    def codes_of(self, other: "Domain") -> Array | None:
        """The code here of each of the other's values, or -1. None if the two are the same."""
        if other is self or (self.values == other.values and bool not in self.kinds | other.kinds):
            return None
        return np.array([-1 if code is None else code for code in map(self.find, other.values)])

    @lazy
    def _long_texts(self) -> Array | None:
        """The length of each value, unless all are short."""
        if not self.kinds & {str, Decimal} or max(map(len, self.spellings)) <= SHORT_TEXT:
            return None
        return np.array([len(text.encode()) for text in self.spellings])

    def text_bytes(self, codes: Callable[[], Array]) -> int:
        """What long values add when those with these codes are written out. Short ones are counted by the cell."""
        return 0 if self._long_texts is None else int(self._long_texts[codes()].sum())

    def decode(self, codes: Array) -> list[Value]:
        return list(map(self.values.__getitem__, codes.tolist()))


def encode(variable: str, column: Sequence[Any], declared: Domain | None = None) -> tuple[Domain, Array]:
    """A column as its domain and codes. Undeclared values come in order of appearance. A place is a row."""
    kinds = set(map(type, column))
    if not kinds <= {str, bool, *_NUMBER_TYPES}:
        with within(next(row for row, raw in enumerate(column) if isinstance(raw, list | dict | None))):
            read_value(None)
    # Python takes true for 1, so in such a mixture the type goes into the key.
    mixed = bool in kinds and bool(kinds & _NUMBER_TYPES)
    keys: Sequence[Any] = list(zip(map(type, column), column, strict=True)) if mixed else column
    position = dict.fromkeys(keys, 0)
    distinct: list[Any] = [raw for _, raw in position] if mixed else list(position)
    position.update(zip(list(position), range(len(position)), strict=True))
    codes = np.fromiter(map(position.__getitem__, keys), np.intp, len(keys))
    if declared is None and (kinds <= {str} or (kinds == {int} and max(map(abs, distinct)) < 2**63)):
        return Domain(distinct), codes
    found: dict[str, int] = {}
    values: list[Value] = []
    recoded = []
    try:
        for raw in distinct:
            if declared is not None:
                recoded.append(declared.code(variable, raw))
                continue
            value = read_value(raw)
            code = found.setdefault(spelling(value), len(values))
            if code == len(values):
                values.append(value)
            elif type(values[code]) is not type(value):
                raise invalid(f"{quoted(variable)} cannot hold both {shown(values[code])} and {shown(value)}.")
            recoded.append(code)
    except Problem:
        with within(int(np.argmax(codes == len(recoded)))):
            raise
    return declared or Domain(values), np.array(recoded, np.intp)[codes]


def listed_domain(variable: str, values: Sequence[Any]) -> Domain:
    if not values:
        raise invalid(f"{quoted(variable)} needs at least one value.")
    domain, codes = encode(variable, values)
    if len(domain) < len(values):
        repeat = int(np.argmax(codes != np.arange(len(codes))))
        raise invalid(f"{quoted(variable)} lists {shown(domain.values[codes[repeat]])} twice.", repeat)
    return domain


def range_domain(start: Decimal, stop: Decimal, step: Decimal) -> Domain:
    """Exact decimals from `start` to `stop`, which is included if a step lands on it."""
    for number in (start, stop, step):
        allow_decimal(number)
    if not step or (steps := (Fraction(stop) - Fraction(start)) / Fraction(step)) < 0:
        raise invalid(f"Steps of {shown(step)} never lead from {shown(start)} to {shown(stop)}.")
    count = int(steps) + 1
    budget().allow_entries(count, "The range", "Take a larger step.")
    budget().retain(8 * count, "The range")
    budget().spend(100 * count, 24 * count, "The range")
    allow_exact(count, 2 * max(Rational.of(number).bits for number in (start, stop, step)))
    return ComputedDomain(Rational.of(start) + Rational(np.arange(count)) * Rational.of(step))


class ComputedDomain(Domain):
    """Distinct numbers, kept unrounded. There may be millions, so they are written as values only on demand."""

    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.numeric = True

    def __len__(self) -> int:
        return len(self.numbers)

    @lazy
    def values(self) -> list[Value]:
        budget().retain(48 * len(self), "The list of values")
        return number_values(self.numbers)

    @lazy
    def floats(self) -> Array:
        return self.numbers.floats()

    def decode(self, codes: Array) -> list[Value]:
        is_few = 0 < len(codes) < len(self) // 1000
        return number_values(self.numbers[codes]) if is_few else super().decode(codes)


def number_values(numbers: Numbers) -> list[Value]:
    """Numbers as values: the exact decimal where there is one, else the nearest double."""
    if isinstance(numbers, Rational):
        numerators, denominators = numbers.arrays
        if denominators.size == 1 and numerators.dtype != object and denominators.item() == 1:
            return numerators.tolist()
        if numbers.bits > 24:
            budget().spend(len(numbers) * (4000 + numbers.bits**2 / 100), 0, "Writing the values")
            return list(map(_fraction_value, numbers.fractions()))
        return [int(number) if number.is_integer() else number for number in numbers.floats().tolist()]
    budget().spend(2000 * len(numbers), 0, "Writing the values")
    cells = zip(write_cells(abs(numbers), exact=False), numbers.signs().tolist(), strict=True)
    return [
        read_value(Decimal(cell).copy_sign(Decimal(sign)) if type(cell) is str else _tidied(cell) * sign)
        for cell, sign in cells
    ]


def _tidied(number: float) -> float:
    """A short decimal, if the number counts as equal to one: log(1000) / log(10) is 3."""
    short = float(f"{number:.12g}")
    return short if abs(short - number) <= NOISE * number else number


def _fraction_value(fraction: Fraction) -> Value:
    numerator, denominator = fraction.as_integer_ratio()
    is_decimal = denominator.bit_length() <= LONGEST_DECIMAL_BITS and pow(10, LONGEST_DECIMAL_BITS, denominator) == 0
    if is_decimal:
        return read_value(
            Context(numerator.bit_length() + LONGEST_DECIMAL_BITS, Emax=MAX_EMAX).divide(numerator, denominator)
        )
    if abs(numerator.bit_length() - denominator.bit_length()) < 990:
        return read_value(float(fraction))
    return read_value(Decimal(Rational.of(fraction).scientific()[0]))


def exact_numbers(values: Sequence[Any]) -> Rational:
    """Numeric values over one denominator."""
    kinds = set(map(type, values))
    if kinds == {int}:
        return Rational(integers(values))
    if Decimal not in kinds:
        floats = np.array(values, float)
        for scale in (10**places for places in range(16)):
            scaled = np.rint(floats * scale)
            if abs(scaled).max() >= _SHORT:
                break
            if (scaled / scale == floats).all():
                return Rational(scaled.astype(np.int64), integers([scale]))
    decimals = list(map(as_decimal, values))
    places = max(map(decimal_places, decimals))
    allow_exact(len(decimals), 3.33 * (places + max(0, *map(Decimal.adjusted, decimals))))
    return Rational(integers([int(number.scaleb(places, UNROUNDED)) for number in decimals]), integers([10**places]))


def ascending(numbers: Numbers) -> Array:
    """The positions of distinct numbers, from least to greatest."""
    return np.argsort(numbers.ranked()[1], kind="stable")


def is_whole(numbers: Rational) -> Array:
    return numbers.compare(operator.eq, numbers.floor())
