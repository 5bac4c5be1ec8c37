"""How an option is declared. Its flag and its Python keyword derive from the declaration."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any


def option(default: Any, help: str, metavar: str = "TEXT", *, per_input: bool = False) -> Any:
    """A dataclass field that is a data option, with the text that ``--help`` shows for it.

    One that is ``per_input`` describes a single input, so a model does not apply it to new data.
    """
    return field(
        default=default, metadata={"help": help, "metavar": metavar, "per_input": per_input}
    )


@dataclass(frozen=True, kw_only=True)
class MediumOptions:
    """The base of a medium's own options. Values are text, numbers, or tuples of text."""

    def portable(self) -> dict[str, Any]:
        """The options that decide the instances and their features, whatever the input."""
        return {f.name: getattr(self, f.name) for f in fields(self) if not f.metadata["per_input"]}

    def files(self) -> dict[str, Path]:
        """The files and folders that the options name and a project needs again, by option."""
        return {}
