"""The last step of any reading: join the labels and links files; settle groups and background."""

from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.words import listed, quoted
from bagstudio.formats.labels.classes import with_background
from bagstudio.formats.labels.labels_file import LabelsReport, join_labels
from bagstudio.formats.roles.groups import with_groups
from bagstudio.formats.roles.links import attach_links
from bagstudio.formats.spelling import name_key, named


def join_side_files(
    dataset: Dataset, options: DataOptions, *, applying: bool = False
) -> tuple[Dataset, LabelsReport | None]:
    """The dataset with the files that the options name, and how the labels file matched its bags.

    When ``applying`` a model, the label and the group of its training data may be absent.
    """
    report = None
    if options.labels is not None:
        dataset, report = join_labels(dataset, Path(options.labels), options, applying=applying)
    else:
        dataset = with_background(with_groups(dataset, options), options, applying=applying)
    group = named(options.group)
    if group and not applying and name_key(group) != name_key(dataset.recipe.group or ""):
        raise InputError(
            f"Neither the data nor a labels file has a column {quoted(group)}.",
            "Set {group} to one of: {}." if dataset.bag_extras else "Add one with {labels}.",
            listed(dataset.bag_extras, 12),
        )
    if options.links is not None:
        dataset = attach_links(dataset, Path(options.links))
    return dataset, report
