"""The background: the class that the other classes are found in."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bagstudio.core.errors import BackgroundError
from bagstudio.core.labels import Labels
from bagstudio.core.words import listed

IMPLICIT = "none"
_CHOOSE = "Set {background} to one of: {}."
USUAL_NAMES = frozenset(
    {"0", "-1", "0.0", "-1.0", "false", "no", "none", "negative", "normal", "healthy", "benign"}
    | {"good", "ok", "control", "inactive", "other", "background"}
)


def find_background(classes: Iterable[Any], named: Any = None) -> Any:
    """The class named, in any letter case, else the only one with a usual name, else None."""
    names = list(classes)
    if named is None:
        usual = [name for name in names if _folded(name) in USUAL_NAMES]
        return usual[0] if len(usual) == 1 else None
    found = [name for name in names if name == named or _folded(name) == _folded(named)]
    if not found:
        raise BackgroundError(
            f"The background '{named}' is not a class.", _CHOOSE, listed(names, 12)
        )
    return named if named in found else found[0]


def missing_background(classes: Iterable[Any]) -> BackgroundError:
    """The error for a method that needs a background where the names do not settle it."""
    return BackgroundError(
        "Which class is the background, the one that the others are found in?",
        _CHOOSE,
        listed(classes, 12),
    )


def with_set_background(labels: Labels, named: Any = None) -> Labels:
    """Give sets of classes their background: ``none`` is added where no class is one, and the
    background is marked in exactly the sets that hold nothing else."""
    if not labels.multilabel.any():
        return labels
    names = labels.classes.tolist()
    background = named if named is not None else find_background(names)
    if background is None:
        background = IMPLICIT if not names or isinstance(names[0], str) else min(min(names), 0) - 1
    if _folded(background) not in map(_folded, names):
        labels = labels.with_classes([*names, background])
    names = labels.classes.tolist()
    column = names.index(find_background(names, background))
    values, sets = labels.values.copy(), labels.multilabel
    values[sets, column] = 0
    values[sets, column] = ~values[sets].any(axis=1)
    return replace(labels, values=values)


def _folded(name: Any) -> str:
    return str(name).strip().casefold()
