"""Sentences for the user whose remedy names options, which each front spells in its own way."""

import json
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string import Formatter
from typing import Any

# The commonest remedy. Its values are an option and the choices.
ONE_OF = "Set {} to one of: {}."


@dataclass(frozen=True)
class Option:
    """An option that a remedy names, by its Python keyword, and perhaps the value to give it.

    ``label|labels`` names two options, either of which will do.
    """

    name: str
    value: str | float | None = None

    def as_keyword(self) -> str:
        value = "" if self.value is None else json.dumps(self.value, ensure_ascii=False)
        return " or ".join(f"{name}={value}" for name in self.name.split("|"))

    def as_flag(self) -> str:
        value = "" if self.value is None else f" {shlex.quote(str(self.value))}"
        return " or ".join(f"{flag_of(name)}{value}" for name in self.name.split("|"))


def flag_of(keyword: str) -> str:
    """An option's flag. A keyword such as ``as_`` ends in an underscore only for Python's sake."""
    return f"--{keyword.rstrip('_').replace('_', '-')}"


class Message(str):
    """A cause and its remedy. As a string, it names options as Python keywords.

    ``cause`` is taken as it is, so it may hold the user's own text. ``remedy`` is another
    message, or a literal template: ``{bag}`` names an option, ``{bag:none}`` also its value,
    and each ``{}`` takes the next of ``values``, which is text, a message or an option.

    >>> note = Message("No column '{x}'.", "Give {label_kind:count}, or {bag:{}}.", "plot")
    >>> print(note)
    No column '{x}'. Give label_kind="count", or bag="plot".
    >>> worded(note, Option.as_flag)
    "No column '{x}'. Give --label-kind count, or --bag plot."
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, cause: str, remedy: str = "", *values: Any) -> "Message":
        filled = [remedy] if isinstance(remedy, Message) else _filled(remedy, iter(values))
        return cls.joined(cause, " " if cause and remedy else "", *filled)

    @classmethod
    def joined(cls, *pieces: str | Option) -> "Message":
        """Text, messages and options, end to end."""
        parts = tuple(part for piece in pieces for part in getattr(piece, "parts", [piece]) if part)
        message = super().__new__(cls, _spelled(parts, Option.as_keyword))
        message.parts = parts
        return message


def worded(text: str, spell: Callable[[Option], str]) -> str:
    """The text, with the options of a message as ``spell`` writes them."""
    return _spelled(text.parts, spell) if isinstance(text, Message) else text


def _spelled(parts: tuple[str | Option, ...], spell: Callable[[Option], str]) -> str:
    return "".join(spell(part) if isinstance(part, Option) else part for part in parts)


def _filled(template: str, values: Iterator[Any]) -> Iterator[str | Option]:
    for text, name, value, _ in Formatter().parse(template):
        yield text
        if name:
            yield Option(name, next(values) if value == "{}" else value or None)
        elif name is not None:
            given = next(values)
            yield given if isinstance(given, str | Option) else str(given)
