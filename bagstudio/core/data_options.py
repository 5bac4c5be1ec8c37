"""The options that read data: the same in the window, on the command line and in Python."""

from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar, get_args

from bagstudio.core.errors import InputError
from bagstudio.core.media import option_classes
from bagstudio.core.options import MediumOptions, option
from bagstudio.core.words import with_decimal_point

Own = TypeVar("Own", bound=MediumOptions)


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """Which column plays which role, and how the file is written. None means "guess".

    ``none`` in place of a column's name leaves a role empty. The options that media declare,
    such as ``tile``, are set through ``of`` or ``having``, and read through ``for_medium``.
    """

    as_: str | None = option(
        None, "The kind of data, where files could be several: table, document, signal...", "KIND"
    )
    bag: tuple[str, ...] = option((), "The column that names the bag; several combine.", "COL")
    id: str | None = option(None, "The column that names the instance.", "COL")
    group: str | None = option(None, "Bags that share this column stay in one fold.", "COL")
    order: str | None = option(None, "The column that orders a bag's rows.", "COL")
    rule: tuple[str, ...] = option(
        (), "A rule that makes bags or groups, such as 'bags windows column=time size=20'.", "RULE"
    )
    label: str | None = option(None, "The column with the bag's label.", "COL")
    labels: str | None = option(None, "A file with one row per bag.", "FILE", per_input=True)
    instance_label: str | None = option(None, "Instance labels to train on.", "COL")
    truth: str | None = option(None, "Instance labels used only for scoring.", "COL")
    events: str | None = option(
        None, "Rows of bag, start, end and class: seconds, or characters.", "FILE", per_input=True
    )
    events_as: str | None = option(
        None, "Take events as truth (the default) or as labels.", "ROLE", per_input=True
    )
    ignore: tuple[str, ...] = option((), "A column that is not a feature.", "COL")
    background: str | None = option(None, "The class that the others are found in.", "CLASS")
    links: str | None = option(
        None, "Pairs of instance ids, with an optional weight.", "FILE", per_input=True
    )
    feature: tuple[str, ...] = option((), "A column that is a feature, whatever it seems.", "COL")
    category: tuple[str, ...] = option((), "A feature whose cells are categories.", "COL")
    text: tuple[str, ...] = option((), "A feature whose cells are running text.", "COL")
    missing: tuple[str, ...] = option((), "A word that stands for a missing cell.", "WORD")
    cutoff: float | None = option(None, "Numeric labels from here up are 'high', else 'low'.", "X")
    min_size: str | None = option(
        None,
        "Drop smaller findings: px² or, with a scale, mm²; else seconds, or characters.",
        "X",
        measure=True,
    )
    label_kind: str | None = option(
        None,
        "What labels are: class, set, fraction, percent, count, number or grade.",
        "KIND",
        per_input=True,
    )
    grades: str | None = option(None, "The grades, lowest first, such as 'fair,good,top'.", "LIST")
    total: str | None = option(
        None, "The column of the labels file that a count is out of.", "COL", per_input=True
    )
    image_column: str | None = option(None, "The column that names each row's image.", "COL")
    place: tuple[str, ...] = option((), "The columns of a row's x and y, or of its box.", "COL")
    image_folder: str | None = option(
        None, "Where the images or slides of a feature file are.", "DIR", per_input=True
    )
    encoding: str | None = option(None, "The file's text encoding.", "NAME", per_input=True)
    separator: str | None = option(
        None, "The character between cells, or 'tab' or 'space'.", "CHAR", per_input=True
    )
    decimal: str | None = option(None, "The decimal mark: '.' or ','.", "CHAR", per_input=True)
    header_row: int | None = option(
        None, "The row with the column names, from 1; 0 for none.", "ROW", per_input=True
    )
    sheet: str | None = option(None, "The workbook's sheet.", "NAME", per_input=True)
    media_options: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        """Every data option by name, those of the registered media first."""
        owners: list[type[MediumOptions | DataOptions]] = [*option_classes(), cls]
        return {field.name: field for owner in owners for field in fields(owner) if field.metadata}

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "DataOptions":
        """Build from Python keywords or JSON, where one name may stand for a list of them."""
        declared = cls.declared()
        plain: dict[str, Any] = {}
        for name, value in keywords.items():
            if name not in declared:
                raise InputError(f"'{name}' is not a data option. Use: {', '.join(declared)}.")
            if value is not None and (value := _typed(declared[name], value)) != ():
                plain[name] = value
        shared = {field.name: plain.pop(field.name) for field in fields(cls) if field.name in plain}
        return cls(**shared, media_options=tuple((n, plain[n]) for n in declared if n in plain))

    def having(self, **changes: Any) -> "DataOptions":
        """A copy with these options changed, be they a medium's or shared. None unsets one."""
        return self.of(self.given() | changes)

    def given(self) -> dict[str, Any]:
        """The options that are set, those of media among them."""
        shared = ((field, getattr(self, field.name)) for field in fields(self) if field.metadata)
        return dict(self.media_options) | {f.name: v for f, v in shared if v != f.default}

    def for_medium(self, kind: type[Own]) -> Own:
        """The options that one medium declares, as an object of its class."""
        names = {field.name for field in fields(kind)}
        return kind(**{name: value for name, value in self.media_options if name in names})

    def portable(self) -> "DataOptions":
        """The options that still hold for another input."""
        local = (name for name, field in self.declared().items() if field.metadata["per_input"])
        return self.having(**dict.fromkeys(local))

    def measures(self) -> dict[str, Any]:
        """The options that are set and only size what is found, such as a scale."""
        declared = self.declared()
        return {n: value for n, value in self.given().items() if declared[n].metadata["measure"]}

    def files(self) -> dict[str, Path]:
        """The files and folders that a project needs again, by option."""
        named = [self.for_medium(kind).files() for kind in option_classes()]
        if self.events and self.events.strip().lower() != "none":
            named.append({"events": Path(self.events)})
        return {name: path for files in named for name, path in files.items()}


def _typed(field: Field[Any], value: Any) -> Any:
    """A path, or a class such as 0 or False, is given as text; a number as a number."""
    if field.type == tuple[str, ...]:
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(map(str, value if several else [value]))
    name, allowed = field.name, get_args(field.type)
    if type(value) in allowed:
        return value
    if str in allowed:
        return str(value)
    try:
        return allowed[0](with_decimal_point(value) if isinstance(value, str) else value)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} takes a number, not '{value}'.") from error
