"""One use of a rule, as a recipe remembers it so that other data gets the same bags."""

from dataclasses import asdict, dataclass

from bagstudio.core.bag_rules import BAGS, RuleText
from bagstudio.core.errors import InputError
from bagstudio.project.bagging import rules

_WAYS: dict[str, type[rules.Rule]] = {
    "columns": rules.ByColumns,
    "folder": rules.ByFolder,
    "pattern": rules.ByPattern,
    "windows": rules.ByWindows,
    "clusters": rules.ByClusters,
    "random": rules.AtRandom,
}
_YES_OR_NO = {"yes": True, "no": False}


@dataclass(frozen=True)
class RuleStep:
    """A rule that ``makes`` bags or groups. With ``within``, it only divides the present bags."""

    rule: rules.Rule
    makes: str = BAGS
    within: bool = False

    def __str__(self) -> str:
        way = next(name for name, kind in _WAYS.items() if isinstance(self.rule, kind))
        settings = []
        for name, value in (asdict(self.rule) | {"within": self.within}).items():  # type: ignore[call-overload]
            if isinstance(value, tuple):
                settings += [("column", column) for column in value]
            elif isinstance(value, float):
                settings.append((name, repr(value).removesuffix(".0")))
            elif value is not None and value is not False:
                settings.append((name, "yes" if value is True else str(value)))
        return str(RuleText(self.makes, way, settings))

    @classmethod
    def parse(cls, text: str) -> "RuleStep":
        parsed = RuleText.parse(text)
        try:
            kind = _WAYS[parsed.way]
            given = {name: _typed(kind, name, value) for name, value in parsed.settings}
            within = bool(given.pop("within", False))
            if kind is rules.ByColumns:
                given.pop("column")
                given["names"] = tuple(v for name, v in parsed.settings if name == "column")
            elif kind is rules.ByWindows:
                given.setdefault("column", None)
            return cls(kind(**given), parsed.makes, within)
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"The rule '{text}' has a way or a setting that is unknown, missing or mistyped. "
                f"The ways are: {', '.join(_WAYS)}."
            ) from None


def _typed(kind: type[rules.Rule], name: str, value: str) -> object:
    if name in ("column", "pattern"):
        return value
    if name in ("within", "by_value"):
        return _YES_OR_NO[value]
    if kind is rules.ByWindows and 0 < float(value) < 1e18:
        return float(value)
    if not 0 <= int(value) < 2**32:
        raise ValueError(value)
    return int(value)
