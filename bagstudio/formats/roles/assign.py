"""Which column plays which role: the one named, else the format's own, else the usual name."""

from dataclasses import replace

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, NoBagsError
from bagstudio.core.words import listed, quoted
from bagstudio.formats.roles import places
from bagstudio.formats.spelling import NONE, USUAL_NAMES, named
from bagstudio.formats.table.table import Table

SINGLE = ("label", "instance_label", "truth", "id", "order", "image_column")


def assign(table: Table, options: DataOptions, *, applying: bool) -> DataOptions:
    """The options with each role's column spelled as in the table.

    When ``applying`` a model, the columns of its training data may be absent.
    """

    def every(names: tuple[str, ...], role: str) -> tuple[str, ...]:
        found = (table.find(n) if applying else table.require(n, role) for n in names)
        return tuple(dict.fromkeys(name for name in found if name))

    def one(role: str) -> str | None:
        name = getattr(options, role)
        if name is None or not named(name):
            return None if name is None else NONE
        elsewhere = role in ("label", "group") and options.labels is not None
        return table.find(name) if elsewhere else next(iter(every((name,), role)), None)

    lists = ("ignore", "feature", "category", "text")
    several = {role: every(getattr(options, role), role) for role in lists}
    for role in ("bag", "place"):
        names = getattr(options, role)
        found = every(names, role) if all(map(named, names)) else (NONE,)
        several[role] = found if len(found) == len(set(names)) else ()
    single = {role: one(role) for role in (*SINGLE, "group")}
    given = DataOptions.of(options.given() | dict.fromkeys(single) | several | single)
    _refuse_double_use(table, given)
    roles = _guess(table, given)
    if applying and not roles.bag and options.bag:
        raise NoBagsError(
            f"{table.path} has no column {listed(n for n in options.bag if not table.find(n))} to "
            "form the bags.",
            "Set {bag} to one of: {}; or to none, for a bag per row.",
            listed(table.columns, 12),
        )
    return roles


def role_columns(roles: DataOptions) -> set[str]:
    names = (*roles.bag, *roles.place, roles.group, *(getattr(roles, role) for role in SINGLE))
    return {name for name in map(named, names) if name}


def chosen_features(roles: DataOptions) -> set[str]:
    return {*roles.feature, *roles.category, *roles.text}


def _guess(table: Table, given: DataOptions) -> DataOptions:
    # The bag or the id may also serve as the group or the order.
    taken = role_columns(replace(given, group=None, order=None))
    taken |= chosen_features(given) | set(given.ignore)
    suggested = table.suggested

    def claim(*names: str | None) -> str | None:
        found = next((name for name in names if name and name not in taken), None)
        taken.add(found or "")
        return found

    def usual(role: str) -> str | None:
        return claim(*map(table.keys.get, USUAL_NAMES.get(role, ())))

    bag = given.bag or tuple(name for name in suggested.bag if claim(name))
    bag = bag or tuple(filter(None, [usual("bag")]))
    single = {
        role: getattr(given, role) or claim(getattr(suggested, role)) or usual(role)
        for role in SINGLE
    }
    roles = DataOptions.of(given.given() | single | {"bag": bag})
    roles = places.guess(table, roles, taken)
    if not roles.bag and named(roles.image_column):
        roles = replace(roles, bag=(str(roles.image_column),))
    taken |= role_columns(roles)
    aside = (name for name in suggested.ignore if name not in taken)
    return replace(roles, ignore=(*given.ignore, *aside))


def _refuse_double_use(table: Table, roles: DataOptions) -> None:
    both = chosen_features(roles) & (role_columns(roles) - set(roles.place) - {roles.order})
    if both:
        raise InputError(
            f"{table.path}: the column {quoted(min(both))} is given both a role and as a feature. "
            "Choose one."
        )
