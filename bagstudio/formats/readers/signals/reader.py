"""The reader of signals: a folder with a table per bag, or logs that are split into bags."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.files import replacing
from bagstudio.core.messages import ONE_OF, Message, Option
from bagstudio.core.progress import watch
from bagstudio.core.words import counted, figure, in_series, listed, made_unique, quoted
from bagstudio.formats.frames import as_polars, stands_for_frame
from bagstudio.formats.readers.signals import labels
from bagstudio.formats.readers.signals.columns import Columns, chosen_channels, columns_of
from bagstudio.formats.readers.signals.log_file import LogFile, lone_log, open_log, read_log
from bagstudio.formats.readers.sources.bags import FOLDERS_HINT, labelled_bags
from bagstudio.formats.readers.sources.files import source_files, sources_of, with_labels_file
from bagstudio.formats.readers.sources.folder import check_columns
from bagstudio.formats.reading import labels_table
from bagstudio.formats.spelling import FILE, FOLDER, NONE, name_key, named
from bagstudio.media.encoding import cache
from bagstudio.media.files import digest
from bagstudio.media.recordings.signals import pieces
from bagstudio.media.recordings.signals import recipe as recipes
from bagstudio.media.recordings.signals.medium import Signals
from bagstudio.media.recordings.signals.options import SignalOptions
from bagstudio.media.unreadable import UnreadableError, skipped_notes

_NOUN = Signals.inputs_noun
# Fewer series than this are cut into bags if their rows are labelled.
_FEW_SERIES = 10
# A file this many times slower or faster than a model's signals is in another unit of time.
_SLOWEST, _FASTEST = 16, 500
_MOST_NOTES = 8


def read_signals(
    path: Path, options: DataOptions, *, like: Sequence[Column] | None = None
) -> Dataset:
    """Read tables as signals, without encoding them. ``like`` holds a model's columns."""
    recipes.check(options.for_medium(SignalOptions))
    origin = path if stands_for_frame(path) else path.absolute()
    path, applying = _as_file(origin), like is not None
    options, notes = with_labels_file(path, options)
    files = source_files(path, Signals.suffixes, options, _NOUN)
    options, first = _with_layout(files, options, applying)
    columns: dict[Path | None, Columns] = {}
    contents: dict[Path, tuple[str, str]] = {}

    def read(file: Path, name: str) -> list[Source]:
        try:
            with watch():
                own = first.pop(file, None) or read_log(file, options)
                columns[file] = columns_of(own, options)
        except InputError as error:
            if len(files) == 1:
                raise
            raise UnreadableError(file, error.message.removesuffix(".")) from error
        contents[file] = name if path == origin else origin.name, digest(file)
        own.log.save(pieces.log_path(contents[file][1], options))
        return [Source(name, file, 1, 1)]

    readable, skipped = sources_of(path, files, read, _NOUN)
    files = [source.path for source in readable if source.path]
    columns = {file: columns[file] for file in files}
    channels, left_out = chosen_channels(list(columns.values()), options)
    options = options.having(channels=channels)

    def cut(recipe: DataOptions) -> list[Source]:
        found = partial(_sources, contents=contents, recipe=recipe, applying=applying)
        sources, unusable = sources_of(path, files, found, _NOUN)
        skipped.update(unusable)
        return _named_apart(sources, contents)

    length = options.for_medium(SignalOptions).bag_length
    whole = cut(options.having(bag_length=0))
    to_be_cut = _is_log(whole, columns, options) if length is None else length > 0
    recipe = recipes.completed(options.having(bag_length=0), whole, to_be_cut=to_be_cut)
    if length is None and to_be_cut:
        length = recipes.usual_bag_length(recipe, whole)
    recipe = recipe.having(bag_length=length or 0)
    dataset = Signals.cut(cut(recipe), recipe)
    check_columns(dataset, like, path)
    own_notes = list(dict.fromkeys(note for file in columns.values() for note in file.notes))
    dataset = replace(
        dataset,
        inputs=(origin, Path(options.labels)) if options.labels else (origin,),
        notes=(*skipped_notes(skipped), *own_notes[:_MOST_NOTES], *left_out, *notes),
    )
    dataset = dataset.with_notes(*_how_read(dataset, columns, len(whole), applying))
    dataset = _labelled(labels.with_columns(dataset, columns), columns, applying)
    grouped = labels.with_stretches(dataset)
    # Where a model is applied, there are no folds to speak of.
    return replace(grouped, notes=dataset.notes) if applying else grouped


def _as_file(path: Path) -> Path:
    """A DataFrame is kept in the cache, since its curves are read again to encode and show them."""
    if not stands_for_frame(path):
        return path
    frame = as_polars(path)
    kept = cache.entry(
        cache.key_of(frame.schema, frame.hash_rows().to_numpy().tobytes()), ".parquet"
    )
    with replacing(kept, durable=False) as temporary:
        frame.write_parquet(temporary)
    return kept


def _with_layout(
    files: Sequence[Path], options: DataOptions, applying: bool
) -> tuple[DataOptions, dict[Path, LogFile]]:
    """The options with the columns of the times and the series, which the first usable file
    settles; and that file, so that it is not read again."""
    if applying:
        return options, {}
    for file in files[:_MOST_NOTES]:
        try:
            table, times = open_log(file, options)
        except InputError:
            if len(files) == 1:
                raise
            continue
        asked = {options.order: "order"}
        asked |= dict.fromkeys(options.bag if len(files) == 1 else (), "bag")
        for name, option in asked.items():
            if name and name_key(name) not in (NONE, FILE, FOLDER) and table.find(name) is None:
                cause = f"{file} has no column {quoted(name)}."
                raise InputError(cause, ONE_OF, Option(option), listed(table.columns, 12))
        options = options.having(order=times.columns[0] if times else NONE)
        if len(files) > 1:
            return options, {}
        found = lone_log(table, times, options, labels_table(options))
        return options.having(bag=found.bag or options.bag), {file: found}
    return options, {}


def _sources(
    file: Path, _: str, contents: dict[Path, tuple[str, str]], recipe: DataOptions, applying: bool
) -> list[Source]:
    sources = pieces.sources_in(file, *contents[file], recipe)
    rate = recipe.for_medium(SignalOptions).rate
    if applying and rate and not 1 / _FASTEST < (step := sources[0].step or 1) * rate < _SLOWEST:
        raise UnreadableError(
            file,
            f"its readings are {figure(step)} apart, and those that the model learned from "
            f"{figure(1 / rate)}. Give times in the same unit, or name theirs, as in time_ms",
        )
    return sources


def _named_apart(sources: list[Source], contents: dict[Path, tuple[str, str]]) -> list[Source]:
    """Where files have series of the same name, each is named with its file."""
    names = [source.name for source in sources]
    if len(set(names)) == len(names):
        return sources
    full = made_unique([f"{contents[s.path][0]}/{s.name}" for s in sources if s.path])
    return [replace(source, name=name) for source, name in zip(sources, full, strict=True)]


def _is_log(
    series: list[Source], columns: dict[Path | None, Columns], options: DataOptions
) -> bool:
    """Whether the series are too few to be the bags."""
    marked = any(file.marks for file in columns.values()) or bool(named(options.events))
    labelled = options.labels or any(f.roles.get("label") in f.facts for f in columns.values())
    return not labelled and len(series) < (_FEW_SERIES if marked else 2)


def _labelled(dataset: Dataset, columns: dict[Path | None, Columns], applying: bool) -> Dataset:
    """Join the labels file. The roles that the logs' own columns have filled are none of its."""
    recipe, files = dataset.recipe, columns.values()
    own: dict[str, object] = {}
    if any(file.bag for file in files) or [*map(name_key, recipe.bag)] == [FILE]:
        own["bag"] = None
    if any("label" in file.roles for file in files):
        own["label"] = None
    for role in ("instance_label", "truth"):
        name = named(getattr(recipe, role))
        if name and not applying and not any(role in file.roles for file in files):
            raise InputError(
                f"The signals have no column {quoted(name)}.", "Check {}.", Option(role)
            )
    joined = labelled_bags(replace(dataset, recipe=recipe.having(**own)), applying=applying)
    kept = {role: getattr(joined.recipe, role) or getattr(recipe, role) for role in own}
    # The slash between the cells that name a series is no folder's.
    notes = tuple(note for note in joined.notes if note is not FOLDERS_HINT or "bag" not in own)
    return replace(joined, recipe=joined.recipe.having(**kept), notes=notes)


def _how_read(
    dataset: Dataset, columns: dict[Path | None, Columns], series: int, applying: bool
) -> list[str]:
    medium = Signals(dataset)
    options, unit, file = medium.options, medium.unit, next(iter(columns.values()))
    notes: list[str] = []
    steps = [(source.step or 1) * (options.rate or 1) for source in dataset.sources]
    if slow := sum(step > 1.5 for step in steps):
        notes.append(
            f"{medium.nouns.count_bags(slow)} had fewer readings in the same time than the "
            f"{'model learned from' if applying else 'others'}, so quick changes may be missed."
        )
    untimed = sum(not own.time for own in columns.values())
    if untimed and named(dataset.recipe.order):
        step = unit.size_words(1 / (options.rate or 1))
        notes.append(f"Without times, the rows of {counted(untimed, 'file')} are {step} apart.")
    if applying:
        return notes
    times = f"over {in_series(map(quoted, file.time))}" if file.time else "row by row"
    window = unit.size_words(options.window or 0)
    notes.append(
        Message(
            f"Read {listed(options.channels, 8)} {times}, in windows of {window};",
            "{window} sets their length.",
        )
    )
    if file.bag:
        cause = f"Rows with the same {in_series(map(quoted, file.bag))} form a series;"
        notes.append(Message(cause, "{bag} names other columns."))
    if len(dataset) > series:
        cause = f"Cut into {len(dataset):,} bags of {unit.size_words(options.bag_length or 0)};"
        notes.append(Message(cause, "{bag_length} sets their length."))
    return notes
