"""The sample data that comes with bagstudio."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.files import shipped
from bagstudio.core.settings import Settings

FILE_OPTIONS = ("labels", "masks", "shapes", "events")


@dataclass(frozen=True)
class Sample:
    """A data set that comes with the program, and the task that it shows.

    ``question`` is the job in a few words. ``data`` and the files in ``options`` are relative
    to the sample's folder.
    """

    name: str
    title: str
    question: str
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
    def picture(self) -> Path:
        """The sample's cover, or else its first image."""
        cover = shipped("resources") / "samples" / f"{self.name}.jpg"
        return cover if cover.exists() else min(self.folder.glob("images/*"))

    def source(self, folder: Path) -> tuple[Path, DataOptions]:
        """What to read, and how, when the sample's files are in this folder."""
        given = self.options.given()
        files = {name: folder / given[name] for name in FILE_OPTIONS if name in given}
        return folder / self.data, DataOptions.of(given | files)


_SAMPLES = (
    Sample(
        "surface-defects",
        "Surface defects",
        "Which tiles are faulty, and where?",
        "MI-SI",
        "at-least-one",
        "16 of 60 photos of stone tiles are labelled good or defect, and no label says where. "
        "Veins and specks are good stone. Label more with the number keys, and watch the model "
        "learn to tell them from faint cracks, chips and stains.",
        "images",
        DataOptions().having(encoder="basic", tile=16, labels="labels.csv", masks="masks"),
    ),
    Sample(
        "leaf-spots",
        "Leaf spots",
        "Which real leaves are diseased?",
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
        "How much of each plot is grass?",
        "MI-SI",
        "proportions",
        "10 of 30 photos have their percentages of brick, grass and gravel, and the model works "
        "out which is where. Type in more, or bring in more-shares.csv with Add data, and watch "
        "the error shrink.",
        "images",
        DataOptions().having(encoder="basic", tile=12, labels="labels.csv", masks="masks"),
    ),
    Sample(
        "painted-ground",
        "Painted ground",
        "Paint a little, and get a whole map",
        "SI-SI",
        "neighbours",
        "Brush strokes on 3 of 10 photos teach the model brick, grass and gravel. The others have "
        "new colours: paint over a place that it gets wrong, and watch the overlay follow.",
        "images",
        DataOptions().having(encoder="basic", tile=12, shapes="strokes", masks="masks"),
    ),
    Sample(
        "spoken-digits",
        "Spoken digits",
        "When does someone say seven?",
        "MI-SI",
        "at-least-one",
        "60 of 90 clips of spoken digits are labelled seven or none, and no label says when. "
        "Play what the model finds, and label more with the number keys. "
        "The encoder whisper-tiny, in Sound settings, hears words better.",
        "clips",
        DataOptions(background="none").having(
            encoder="basic", max_frequency=3600, labels="labels.csv", events="events.csv"
        ),
    ),
    Sample(
        "heartbeats",
        "Heartbeats",
        "Which ECG strips hold an odd beat?",
        "MI-SI",
        "at-least-one",
        "50 of 80 ECG strips are labelled normal or ventricular, and no label says which beat. "
        "See the beats that the model finds on the timeline, and label more with the number keys.",
        "strips",
        DataOptions(as_="signal", labels="labels.csv", events="events.csv"),
    ),
    Sample(
        "customer-messages",
        "Customer messages",
        "Which messages report a hazard?",
        "MI-SI",
        "at-least-one",
        "60 of 120 generated messages about appliances are labelled routine or hazard, and no "
        "label says which sentence. Label more with the number keys, and watch the model tell an "
        "electric shock from a shock at the price.",
        "messages",
        DataOptions(background="routine").having(
            encoder="basic", labels="labels.csv", events="events.csv"
        ),
    ),
    Sample(
        "districts",
        "Districts",
        "Who earns well, from district rates?",
        "MI-SI",
        "proportions",
        "60 of 70 districts have a known rate of high incomes, and from those alone the model "
        "learns which people earn well. Look at the rates that it gives the last ten.",
        "people.csv",
        DataOptions(bag=("district",), labels="rates.csv"),
    ),
    Sample(
        "musk",
        "Musk molecules",
        "Which molecules smell of musk?",
        "MI-MI",
        "none",
        "A molecule is a bag of the shapes that it can take, and is judged as a whole: musk or "
        "not. Compare the methods, or change the scenario to MI-SI to see which shape smells.",
        "musk.csv",
        DataOptions(background="non-musk"),
    ),
    Sample(
        "cell-groups",
        "Cell groups",
        "Is a group of cells malignant?",
        "SI-MI",
        "all-same",
        "The model learns from the single rows in 24 of 189 groups, then judges groups that are "
        "all benign or all malignant. Label more rows as the table's Truth column says, and watch "
        "the scores rise.",
        "cells.csv",
        DataOptions(),
    ),
    Sample(
        "digit-sets",
        "Digit sets",
        "Read cards on which no digit repeats",
        "SI-MI",
        "each-once",
        "The digits on 40 of 60 cards are labelled. No digit appears twice on a card, so the clear "
        "ones settle the doubtful ones. Look at what it reads on the last twenty.",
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
