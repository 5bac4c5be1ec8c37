"""Opening DATA: a project, a feature file, a folder, or ``sample:NAME``."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from bagstudio import formats
from bagstudio.core.background import find_background
from bagstudio.core.bag_rules import bag_rules
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.error_limit import ErrorKind, ErrorLimit
from bagstudio.core.errors import InputError
from bagstudio.core.media import TABLE
from bagstudio.core.messages import Option
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.core.words import counted
from bagstudio.formats.frames import AnyDataFrame, as_file, is_frame
from bagstudio.formats.labels.classes import with_background
from bagstudio.formats.side_files import join_side_files
from bagstudio.formats.spelling import NONE, named
from bagstudio.media.lookup import measured, medium_of
from bagstudio.model.file import is_model
from bagstudio.workflow.samples import sample_named

if TYPE_CHECKING:
    from bagstudio.project import Project

AnyPath = str | os.PathLike[str]
SAMPLE = "sample:"
_PROJECT = ".bagproj"


@dataclass(frozen=True, eq=False)
class Opened:
    """Data, with what its project or sample says about training on it. Images are not encoded."""

    dataset: Dataset
    settings: Settings = field(default_factory=Settings)
    thresholds: Thresholds = field(default_factory=Thresholds)
    limit: ErrorLimit | None = None


def read(source: AnyPath | Dataset | AnyDataFrame, **options: Any) -> Dataset:
    """Read bags from files, and encode them if they are images.

    Parameters
    ----------
    source : path or DataFrame
        A project, a feature file, a folder, "sample:NAME", or a frame of pandas or polars.
    **options
        The command line's data options: ``--instance-label`` is ``instance_label=``, and so on.
        ``labels`` may be a frame too.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> read("sample:musk")
    Dataset(Bags(92 bags, 476 instances, 166 features), classes=['musk', 'non-musk'])
    """
    dataset = open_data(source, options).dataset
    return dataset if isinstance(source, Dataset) else with_features(dataset)


def open_data(
    source: AnyPath | Dataset | AnyDataFrame,
    options: Mapping[str, Any],
    recipe: DataOptions | None = None,
    like: tuple[Column, ...] | None = None,
) -> Opened:
    """Read without encoding. For a model, ``recipe`` fills in ``options``, and ``like`` holds the
    columns that it expects."""
    if isinstance(source, Dataset):
        return Opened(_with_options(source, options))
    if is_frame(source) or is_frame(options.get("labels")):
        with as_file(source, "data") as data, as_file(options.get("labels"), "labels") as labels:
            return open_data(data, {**options, "labels": labels}, recipe, like)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a path or a DataFrame, not a {type(source).__name__}.")
    given, name = DataOptions.of(options).given(), os.fspath(source)
    usual, settings, path = {}, Settings(), Path(name).expanduser()
    if name.startswith(SAMPLE):
        sample = sample_named(name.removeprefix(SAMPLE))
        path, sample_options = sample.source(sample.folder)
        usual, settings = sample_options.given(), sample.settings
    elif path.suffix.lower() == _PROJECT:
        return _open_project(path, given, recipe)
    elif is_model(path):
        raise InputError(f"{path} is a model, not data. To apply it: bagstudio predict MODEL DATA.")
    usual |= recipe.given() if recipe else {}
    if "bag" in given:
        usual.pop("rule", None)
    return Opened(read_data(path, DataOptions.of(usual | given), like), settings)


def read_data(path: Path, options: DataOptions, like: tuple[Column, ...] | None = None) -> Dataset:
    """Read files, and make bags by the options' rules. A labels file names those bags."""
    rules, plain = tuple(filter(named, options.rule)), options.having(rule=None)
    if not rules:
        dataset = formats.read(path, plain, like=like)
        return replace(dataset, recipe=replace(dataset.recipe, rule=(NONE,) * bool(options.rule)))
    if not (named(options.labels) and bag_rules(rules)):
        dataset = bagged(formats.read(path, plain, like=like), rules)
    else:
        unlabelled = formats.read(path, plain.having(labels=NONE, label=NONE), like=like)
        sheet = plain.having(links=None)
        dataset = join_side_files(bagged(unlabelled, rules), sheet, applying=like is not None)[0]
    from bagstudio.project.edits.settling import settled_dataset

    return settled_dataset(dataset) if like is None else dataset


def bagged(dataset: Dataset, rules: tuple[str, ...]) -> Dataset:
    """The dataset with the bags and groups that the rules of a recipe make."""
    from bagstudio.project.edits.by_rule import follow_rules
    from bagstudio.project.state import State

    state = follow_rules(State(dataset=dataset), rules)
    made = f"{counted(len(state.dataset), 'bag')} made by the rule: {'; '.join(rules)}."
    dataset = state.dataset.with_notes(*[made] * bool(bag_rules(rules)), *state.remarks)
    return replace(dataset, bags=dataset.bags.loaded()) if dataset.medium == TABLE else dataset


def with_features(dataset: Dataset) -> Dataset:
    """The dataset, once whatever needs an encoder is encoded."""
    return medium_of(dataset).encode()


def limit_of(project: "Project") -> ErrorLimit | None:
    """The limit on misses or on false alarms that was set in the window, if any."""
    for kind in get_args(ErrorKind):
        if isinstance(rate := project.view(kind, None), float) and 0 <= rate < 1:
            return ErrorLimit(kind, rate)
    return None


def _with_options(dataset: Dataset, options: Mapping[str, Any]) -> Dataset:
    if others := _needs_reading(options):
        raise InputError(
            f"'{others[0]}' does not apply to data that has been read. Give data options to "
            "bagstudio.read, and a method's parameters in params."
        )
    dataset = measured(dataset, DataOptions.of(options))
    if options.get("background") is None:
        return dataset
    return with_background(dataset, DataOptions.of(options))


def _needs_reading(options: Mapping[str, Any]) -> list[str]:
    """The names of the options that cannot be applied to data that has been read."""
    measures = (name for name, own in DataOptions.declared().items() if own.metadata["measure"])
    return sorted(options.keys() - {"background", *measures})


def _open_project(path: Path, given: dict[str, Any], recipe: DataOptions | None) -> Opened:
    from bagstudio.project import Project, read_project
    from bagstudio.workflow.live.result_cache import shows_applied_model

    if others := _needs_reading(given):
        raise InputError(
            f"{path} is a project, which has been read already,",
            "so {} does not apply. Change it in the window.",
            Option(others[0]),
        )
    dataset = measured(read_project(path), DataOptions.of(given), recipe)
    if "background" in given:
        dataset = replace(dataset, background=find_background(dataset.classes, given["background"]))
    dataset = replace(dataset, inputs=(path, *dataset.inputs))
    with Project.open(path, read_only=True) as project:
        thresholds = Thresholds() if shows_applied_model(project) else project.thresholds
        return Opened(dataset, project.settings, thresholds, limit_of(project))
