"""A rule for making bags or groups, as the line of text that a recipe holds."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from bagstudio.core.errors import InputError

BAGS, GROUPS = "bags", "groups"


@dataclass(frozen=True)
class RuleText:
    """A rule in its parts.

    ``bags windows column=time size=20``: what it makes, in which way, and its settings.
    """

    makes: str
    way: str
    settings: Sequence[tuple[str, str]]

    @classmethod
    def parse(cls, text: str) -> "RuleText":
        try:
            makes, way, *pairs = shlex.split(text)
        except ValueError:
            makes = ""
        if makes not in (BAGS, GROUPS) or not all("=" in pair for pair in pairs):
            raise InputError(f"'{text}' is no rule. Write it like: bags windows size=20.")
        return cls(makes, way, [pair.partition("=")[::2] for pair in pairs])

    def __str__(self) -> str:
        pairs = (f"{name}={shlex.quote(value)}" for name, value in self.settings)
        return " ".join((self.makes, self.way, *pairs))


def bag_rules(rules: Sequence[str]) -> tuple[str, ...]:
    """The rules that make bags, without those that make groups."""
    return tuple(rule for rule in rules if rule.startswith(BAGS))


def windows_along(rules: Sequence[str]) -> str | None:
    """The column along which the last bags were cut as windows, "" for the input's order, or None
    if they are no windows."""
    last = [RuleText.parse(rule) for rule in bag_rules(rules)[-1:]]
    return dict(last[0].settings).get("column", "") if last and last[0].way == "windows" else None
