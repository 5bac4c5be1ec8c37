"""Whether new data was read as a model's training data was, and the refusals where it was not."""

from collections.abc import Mapping

from bagstudio.core.bag_rules import bag_rules
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.media import IMAGES, TABLE, medium_name
from bagstudio.core.settings import Settings
from bagstudio.core.words import listed, quoted, shortened
from bagstudio.media.lookup import measured, medium_of, other_medium


def readable(
    dataset: object, recipe: DataOptions, settings: Settings, columns: tuple[Column, ...]
) -> Dataset:
    """The dataset, checked to be read by a model's recipe, with any feature restored that reading
    set aside, as it does with a column that never varies in a small batch."""
    if not isinstance(dataset, Dataset):
        raise InputError("Give a dataset, or else a path to bagstudio.predict(model, path).")
    if error := medium_error(dataset, recipe):
        raise error
    dataset = measured(dataset, DataOptions(), recipe)
    medium = medium_of(dataset)
    # Features of instances that were cut, scaled or encoded otherwise only look the same.
    differences = medium.differences(recipe)
    if "region" in differences:
        raise InputError(
            "The model was trained within a search region. With another one, or none, it would "
            f"see what it has never seen, and reject good {medium.inputs_noun}.",
            "Give the model their folder without {region}, or train again with the new region.",
        )
    for name, value in differences.items():
        raise InputError(
            f"The model was trained with {name} {shortened(value)}, but these "
            f"{medium.inputs_noun} were read with {dataset.recipe.given().get(name)}. Give the "
            "model their folder without such options, so that it reads them its own way (in "
            "Python: bagstudio.predict(model, folder))."
        )
    if not dataset.recipe.bag and (unused := {*recipe.bag} & {*dataset.extras}):
        raise InputError(
            f"The model's bags are formed by '{min(unused)}', and these are not. Give it the "
            "file's path, so that it reads the file its own way."
        )
    if missing_rules(dataset, recipe) and str(settings.scenario).endswith("MI"):
        raise InputError(
            f"The model's bags are made by the rule '{bag_rules(recipe.rule)[-1]}', and "
            "these are not. Use bagstudio.predict(model, data), which makes them."
        )
    read = {column.name for column in dataset.columns}
    aside = [c for c in columns if c.name in dataset.extras and c.name not in read]
    if not aside:
        return dataset
    from bagstudio.formats.roles.feature_columns import with_extras

    return with_extras(dataset, aside, recipe)


def medium_error(dataset: Dataset, trained: DataOptions) -> InputError | None:
    """The refusal of data that is of another medium than the recipe ``trained``, if it is."""
    wanted, given = medium_name(trained), medium_name(dataset.recipe)
    # The features of images may also come as a table, whose columns then decide.
    if wanted == given or {wanted, given} == {IMAGES, TABLE}:
        return None
    return other_medium(wanted, given, "this data was read as")


def missing_rules(dataset: Dataset, trained: DataOptions) -> tuple[str, ...]:
    """The bag rules of the recipe ``trained``, if nothing else has made the dataset's bags."""
    recipe = dataset.recipe
    bagged = bag_rules(recipe.rule) or recipe.rule == ("none",)
    other = recipe.bag and recipe.bag != trained.bag
    return () if bagged or other or not bag_rules(trained.rule) else trained.rule


def shift_error(found: Mapping[str, str]) -> InputError:
    """The refusal of some columns, given how each differs from the training data."""
    names = list(found)
    causes = [f"The column {quoted(name)} {found[name]}." for name in names[:3]]
    causes += [f"Others differ too: {listed(names[3:])}."] if names[3:] else []
    return InputError(
        " ".join(causes),
        "Give the values as they were in training, or train again. If the change is real, "
        "go on with {accept_shift:{}}.",
        names[0] if len(names) == 1 else "all",
    )
