"""Keys, and the access file that gives each a name and says what it may write."""

import tomllib
from dataclasses import dataclass, field
from typing import Any

from service.base.problems import quoted, suggestion

EVERY_NAME = ("",)
LONGEST_NAME = 128
_FIELDS = ("key", "write")


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)
    prefixes: tuple[str, ...]  # It may write the names that start with one of these.
    name: str | None = None


def is_usable(secret: str) -> bool:
    """Whether it can be sent in a header."""
    return bool(secret) and secret.isascii() and secret.isprintable() and " " not in secret


def read_access_file(text: str) -> tuple[Key, ...]:
    """It raises ValueError, with a cause that never quotes a secret."""
    try:
        sections = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not TOML (at {str(error).rpartition('(at ')[2]}") from None
    if not sections:
        raise ValueError("it has no section, such as [growth]")
    return tuple(_named_key(name, section) for name, section in sections.items())


def _named_key(name: str, section: Any) -> Key:
    if not isinstance(section, dict):
        raise ValueError("each key must be in a section, such as [growth]")
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise ValueError(f"a section's name must have 1 to {LONGEST_NAME} printable characters")
    for unknown in section.keys() - _FIELDS:
        raise ValueError(f"[{name}] has no field {quoted(unknown)}. {suggestion(unknown, _FIELDS).rstrip('.')}")
    secret, prefixes = section.get("key"), section.get("write", [])
    if not (isinstance(secret, str) and is_usable(secret)):
        raise ValueError(f"[{name}] needs a key of printable ASCII without spaces")
    if not (isinstance(prefixes, list) and all(isinstance(prefix, str) for prefix in prefixes)):
        raise ValueError(f'in [{name}], write must be a list of the starts of names, such as ["growth-"]')
    if any("*" in prefix for prefix in prefixes):
        raise ValueError(f'in [{name}], write takes the starts of names, without "*". "" stands for every name')
    return Key(secret, tuple(prefixes), name)
