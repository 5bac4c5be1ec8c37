"""The sample data that comes with bagstudio."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.files import shipped
from bagstudio.core.settings import Settings

FILE_OPTIONS = ("labels", "masks", "shapes")


@dataclass(frozen=True)
class Sample:
    """``data`` and the files in ``options`` are relative to the sample's folder."""

    name: str
    title: str
    scenario: str
    assumption: str
    description: str
    data: str
    options: DataOptions

    @property
    def settings(self) -> Settings:
        return Settings(scenario=self.scenario, assumption=self.assumption)

    @property
    def folder(self) -> Path:
        return shipped("sample_data") / self.name

    @property
    def picture(self) -> Path | None:
        """The first image, if the sample has any."""
        return min(self.folder.glob("images/*"), default=None)

    def source(self, folder: Path) -> tuple[Path, DataOptions]:
        """What to read, and how, when the sample's files are in this folder."""
        given = self.options.given()
        files = {name: folder / given[name] for name in FILE_OPTIONS if name in given}
        return folder / self.data, DataOptions.of(given | files)


_SAMPLES = (
    Sample(
        "surface-defects",
        "Surface defects",
        "MI-SI",
        "at-least-one",
        "Photos of stone tiles are labelled only as good or defect, yet the heatmap finds each "
        "crack, chip and stain. Label the last ten yourself with the number keys, and compare "
        "with what the model says.",
        "images",
        DataOptions().having(encoder="basic", tile=16, labels="labels.csv", masks="masks"),
    ),
    Sample(
        "leaf-spots",
        "Leaf spots",
        "MI-SI",
        "at-least-one",
        "Real photos of coffee leaves, of which only ten are labelled healthy or spotted. "
        "Label more with the number keys, and watch the model find spots that it missed.",
        "images",
        DataOptions().having(encoder="basic", tile=16, labels="labels.csv", masks="masks"),
    ),
    Sample(
        "ground-cover",
        "Ground cover",
        "MI-SI",
        "proportions",
        "Each photo has only its percentages of brick, grass and gravel, and the model works out "
        "which is where. Look at the shares that it predicts for the last five, which have none.",
        "images",
        DataOptions().having(encoder="basic", tile=12, labels="labels.csv", masks="masks"),
    ),
    Sample(
        "painted-ground",
        "Painted ground",
        "SI-SI",
        "neighbours",
        "A few brush strokes on five photos teach the model brick, grass and gravel. Paint over a "
        "place that it gets wrong, and watch the overlay follow.",
        "images",
        DataOptions().having(encoder="basic", tile=12, shapes="strokes", masks="masks"),
    ),
    Sample(
        "districts",
        "Districts",
        "MI-SI",
        "proportions",
        "Only each district's rate of high incomes is known, yet the model learns which people "
        "earn well. Look at the rates and intervals that it gives the last ten districts, which "
        "have none.",
        "people.csv",
        DataOptions(bag=("district",), labels="rates.csv"),
    ),
    Sample(
        "musk",
        "Musk molecules",
        "MI-MI",
        "none",
        "A molecule is a bag of the shapes that it can take, and smells of musk if one of them "
        "does. Compare the methods, then switch to finding the instances to see which shape it is.",
        "musk.csv",
        DataOptions(background="non-musk"),
    ),
    Sample(
        "cell-groups",
        "Cell groups",
        "SI-MI",
        "all-same",
        "The model learns from single measurements of cell nuclei, then judges groups that are all "
        "benign or all malignant. Compare its score on groups with that on single rows.",
        "cells.csv",
        DataOptions(),
    ),
    Sample(
        "digit-sets",
        "Digit sets",
        "SI-MI",
        "each-once",
        "No digit appears twice on a card, so the clear ones settle the doubtful ones. Look at the "
        "last twenty cards, which have no labels, and compare the score with classifying each "
        "digit alone.",
        "digits.csv",
        DataOptions(),
    ),
)
SAMPLES = {sample.name: sample for sample in _SAMPLES}


def list_samples() -> list[dict[str, str]]:
    """List the installed samples, which any function reads as "sample:NAME".

    Returns
    -------
    list of dict
        Each sample's name, title, scenario, assumption and description.

    Examples
    --------
    >>> names = [sample["name"] for sample in list_samples()]
    """
    keys = ("name", "title", "scenario", "assumption", "description")
    return [{key: getattr(sample, key) for key in keys} for sample in _SAMPLES]


def sample_named(name: str) -> Sample:
    if name not in SAMPLES:
        raise InputError(f"There is no sample '{name}'. Choose one of: {', '.join(SAMPLES)}.")
    return SAMPLES[name]


def copy_sample(name: str, folder: Path | str) -> Path:
    """Copy a sample's files and their credits.

    Parameters
    ----------
    name : str
        One of ``list_samples``.
    folder : path

    Returns
    -------
    Path
        The new folder ``folder/name``.

    Examples
    --------
    >>> copy_sample("musk", ".")  # doctest: +SKIP
    """
    sample, target = sample_named(name), Path(folder) / name
    if target.exists():
        raise WriteError(f"{target} exists already. Copy the sample to another folder.")
    files = {path: path.relative_to(sample.folder) for path in sample.folder.rglob("*.*")}
    try:
        # File by file, as a copy of a read-only installation must not be read-only.
        for source, place in (files | {sample.folder.parent / "README.md": "README.md"}).items():
            (target / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target / place)
    except OSError as error:
        shutil.rmtree(target, ignore_errors=True)
        raise WriteError(
            f"Cannot copy the sample to {target}: {error.strerror or error}. Choose another folder."
        ) from error
    return target
