"""The interface through which the program deals with any kind of data: tables, images, ..."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Smoother
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.media import MEDIA
from bagstudio.core.messages import Option
from bagstudio.core.nouns import Nouns
from bagstudio.core.prediction import Prediction
from bagstudio.core.taxonomy import Scenario
from bagstudio.core.texts import Texts


@dataclass(frozen=True)
class Medium:
    """What depends on the kind of data, answered for one dataset. The defaults suit a table.

    Code of higher layers is named by a dotted path, ``package.module:name``, and loaded on use.
    """

    dataset: Dataset

    #: The suffixes, in lower case, of the files that are a bag each.
    suffixes: ClassVar[frozenset[str]] = frozenset()
    #: Those of another medium's files that it reads too but never claims, as sound does video's.
    borrowed_suffixes: ClassVar[frozenset[str]] = frozenset()
    #: Those of the files that a project may name without a hash, and still take along when packed.
    unhashed_suffixes: ClassVar[frozenset[str]] = frozenset()
    #: A function ``(path) -> bool``: whether this medium reads a file or folder unasked. Without
    #: one, its ``suffixes`` decide; see ``formats.claims``.
    claims: ClassVar[str] = ""
    #: A function ``(path, options, *, like) -> Dataset``; see ``formats.read``.
    reader: ClassVar[str]
    #: A function ``(arrays, recipe) -> Dataset``, if a model also takes its input as arrays.
    array_reader: ClassVar[str] = ""
    #: Whether decoding fails on a file that is still being written, so that it needs no wait.
    shows_if_whole: ClassVar[bool] = False
    #: The tabs of the window by title, each a widget class that takes the session.
    views: ClassVar[Mapping[str, str]] = {
        "Gallery": "bagstudio.gui.views.gallery.view:Gallery",
        "Scatter": "bagstudio.gui.views.scatter.view:ScatterView",
        "Table": "bagstudio.gui.views.table.view:TableView",
        "Explain": "bagstudio.gui.views.explain.view:ExplainView",
        "Verdicts": "bagstudio.gui.review.wall:Wall",
    }
    #: The tab that a new project opens on, and the one that shows a single bag or instance.
    first_view: ClassVar[str] = "Scatter"
    detail_view: ClassVar[str] = "Table"
    #: The subclass of the window's ``Portraits`` that draws its bags and instances small.
    portraits: ClassVar[str] = "bagstudio.gui.views.gallery.portraits:Portraits"
    #: What the command for its ``settings_dialog`` is called, and that command's icon.
    settings_title: ClassVar[str] = "Image settings"
    settings_icon: ClassVar[str] = "image"
    #: Whether its sources are pictures, which have a scale, shapes and a search region.
    has_pictures: ClassVar[bool] = False
    #: The headings of the two ``finding_words``.
    finding_headings: ClassVar[tuple[str, str]] = ("Start", "Size")
    #: The ids of the exports that it adds to those that all media have.
    exports: ClassVar[tuple[str, ...]] = ()
    #: Whether instances are parts of something that can be shown, as tiles are of a photo.
    has_places: ClassVar[bool] = False
    #: Whether ``places`` and ``finding_places`` give a ``start`` and an ``end``, as events have.
    has_axis: ClassVar[bool] = False
    #: A function ``(dataset, prediction)`` that yields a ``core.matches.Match`` wherever the truth
    #: has outlines to compare the findings with.
    matcher: ClassVar[str] = ""
    #: Spreads the scores of instances over those next to them, before they are calibrated.
    smoother: ClassVar[Smoother | None] = None
    #: What users must be told of a model that has seen only the background, if that is weak here.
    novelty_caution: ClassVar[str] = ""
    #: What its input is called in a sentence, in the plural.
    inputs_noun: ClassVar[str] = "files"
    #: What its bags and instances are called where no dataset says better.
    usual_nouns: ClassVar[Nouns] = Nouns()
    #: The scenarios in its own words, by id.
    scenario_titles: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def is_source(cls, path: Path) -> bool:
        """Whether a file can be read as one bag with no question to the user."""
        return path.suffix.lower() in cls.suffixes

    @classmethod
    def holds_bags(cls, recipe: DataOptions) -> bool:
        """Whether, by a recipe, a file is a table that may hold several bags."""
        return False

    @classmethod
    def title(cls, scenario: Scenario, nouns: Nouns | None = None) -> str:
        return (nouns or cls.usual_nouns).say(cls.scenario_titles.get(scenario.id, scenario.title))

    @property
    def nouns(self) -> Nouns:
        """What the bags and the instances are called in front of the user."""
        recipe, inputs = self.dataset.recipe, self.dataset.inputs
        column = recipe.bag[0] if len(recipe.bag) == 1 and not recipe.rule else ""
        file_name = inputs[0].stem if inputs else ""
        if column.casefold() == "bag":
            # Then names such as "molecule-01" say more, if they agree.
            ends = (*self.dataset.bag_names[:1], *self.dataset.bag_names[-1:])
            if len(found := {Nouns.of_table(name, file_name) for name in ends}) == 1:
                return found.pop()
        return Nouns.of_table(column, file_name)

    @property
    def share_of(self) -> str:
        """What a class's share of a bag is a share of."""
        return f"the {self.nouns.instances}"

    @property
    def settings_dialog(self) -> str:
        """A dialog class, if any, that takes the dataset and a parent. Once it is accepted, its
        ``options()`` is the new recipe."""
        return ""

    def describe(self) -> dict[str, str]:
        """Rows for the report that say how the instances were made."""
        return {}

    def files(self) -> list[Path]:
        """The user's files that instances lie in, beyond ``dataset.inputs``."""
        return []

    def parts_of(self, path: Path) -> list[Path]:
        """The other files, below its folder, without which one of its files cannot be read."""
        return []

    def companions_in(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        """What belongs to these files in a folder that an option names, as masks do to photos."""
        return []

    @property
    def is_encoded(self) -> bool:
        """Whether ``encode`` makes the features into a cache, as opposed to the reader."""
        return False

    @property
    def tile_features(self) -> str | None:
        """If bags are pictures in encoded parts, for which ``auto`` has its detector, what the
        features are: a network's "embedding", or "measures" in different units."""
        return None

    @property
    def holds_objects(self) -> bool:
        """Whether each instance is a whole object with a place, so that a count is of instances."""
        return False

    @property
    def encodes_slowly(self) -> bool:
        """Whether one bag can take minutes, which a change in the order of encoding would waste."""
        return False

    def encode(self, first: Sequence[int] = ()) -> Dataset:
        """The dataset with its features at hand, less any bags that prove unreadable.

        The bags in ``first`` are encoded before the others.
        """
        return self.dataset

    def encode_once(self) -> Dataset:
        """As ``encode``, for data that is not needed again, so that no cache has to keep it."""
        return self.encode()

    def encoded_bags(self) -> Array:
        """Whether each bag's features are at hand."""
        return np.ones(len(self.dataset), bool)

    def download(self) -> Any:
        """The weights that ``encode`` would have to download, or None."""
        return None

    def differences(self, trained: DataOptions) -> dict[str, Any]:
        """The medium's options in a model's recipe that this dataset was not read with."""
        kind = MEDIA[self.dataset.medium].options_class
        wanted, own = (r.for_medium(kind).portable() for r in (trained, self.dataset.recipe))
        return {name: value for name, value in wanted.items() if value != own[name]}

    def with_measures(self) -> Dataset:
        """The dataset, with the options that size its findings checked and their units settled."""
        for name in self.dataset.recipe.measures():
            raise InputError("The rows of this data have no size.", "Leave out {}.", Option(name))
        return self.dataset

    def places(self) -> dict[str, Array | Texts]:
        """The export columns that say where each instance lies."""
        return {}

    def sizes(self) -> dict[str, Array]:
        """Each instance's size, by the name of the export column that sums it per bag. It serves
        where there are no findings."""
        return {}

    @property
    def has_findings(self) -> bool:
        """Whether adjacent instances make up findings, which ``find`` then gives."""
        return False

    @property
    def drops_findings(self) -> bool:
        """Whether ``find`` may leave out a bag's strongest spot, and so change its verdict."""
        return False

    def is_searched(self, source: Source, points: Array) -> Array:
        """Whether each (x, y) on a source lies in the part of it that the recipe searches."""
        return np.ones(len(points), bool)

    def find(self, prediction: Prediction) -> Findings:
        """The candidates in every bag, each with its peak instance value as ``p``.

        Where ``prediction.findings_decide``, there is one around each peak of the classes other
        than the background: of each apart for ``sets``, else of their sum. A bag's highest peak
        has one however low it is. Otherwise they are the regions of ``prediction.instance_codes``.
        """
        raise NotImplementedError

    def finding_places(self, findings: Findings) -> dict[str, Array | Texts]:
        """The export columns that say where each finding lies, and how large it is."""
        starts = findings.boxes[:, 0]
        return {"start": starts, "end": starts + findings.boxes[:, 2]}

    def finding_sizes(self, findings: Findings) -> dict[str, tuple[Array, Array]]:
        """The size of each finding and of each bag, by the export column that sums it per bag."""
        return {}

    def finding_words(self, finding: Finding) -> tuple[str, str]:
        """What a list says of a finding. The second gives way where there is little room."""
        return f"{finding.box[0]:,.0f}", self.size_words([finding])

    def size_words(self, findings: Sequence[Finding]) -> str:
        """The size of some findings together, with its unit."""
        return f"{sum(one.size for one in findings):,.0f}"

    def instance_words(self, row: int) -> str:
        """Where an instance lies in its bag."""
        return f"instance {self.dataset.instance_name(row)}"

    @property
    def is_pictured(self) -> bool:
        """Whether an instance is best shown as a picture, and not in words."""
        return self.has_places

    def quote(self, row: int) -> str:
        """The text of an instance that is a passage, on one line."""
        return ""

    def canvas(self, bag: int) -> int | None:
        """The number of the one picture that a bag is painted on, if there is just one."""
        return None

    @property
    def illustrator(self) -> str:
        """A module that draws for the report, if anything can be drawn. It has the functions
        ``instance_picture(dataset, row)`` and ``bag_picture(results, bag)``, and where there are
        findings ``finding_picture(results, finding)``."""
        return ""

    def brightness(self) -> list[float]:
        """The mean level, from 0 to 1, of some bags, where a change in it is a warning of drift."""
        return []

    def smoother_under(self, assumption: str | None) -> Smoother | None:
        """The ``smoother``, if a model that is trained under this assumption should use it."""
        return self.smoother

    def look_alikes(self, bags: Array, pairs: Array) -> Array:
        """Of these pairs of positions in ``bags``, those that show the same object twice."""
        return pairs[:0]
