"""The base of media whose instances are cut from files, and encoded into the feature cache."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, run_of_row
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, Source
from bagstudio.core.errors import TooLargeError
from bagstudio.core.labels import Labels
from bagstudio.core.media import MEDIA, medium_name
from bagstudio.core.progress import report
from bagstudio.core.store import RowStore
from bagstudio.media.base import Medium
from bagstudio.media.unreadable import UnreadableError, skipped_notes

if TYPE_CHECKING:
    from bagstudio.media.encoding.features import SourceFeatures
    from bagstudio.media.encoding.network import Network
    from bagstudio.media.encoding.weights import Download

MAX_INSTANCES = 50_000_000


class EncodedMedium(Medium):
    """A medium that supplies ``suffixes``, ``features`` and the first four class methods.

    Reading, caching, projects and watching then follow. All but ``sources_in`` must depend on
    nothing but their arguments and the sources' content, since a project calls them again.
    """

    reader = "bagstudio.formats.readers.sources.folder:read_sources"
    has_places = True
    #: A subclass of ``SourceFeatures``, which encodes one source.
    features: ClassVar[str]

    @classmethod
    def sources_in(cls, path: Path, name: str, recipe: DataOptions) -> list[Source]:
        """What a file holds, found quickly. It raises ``UnreadableError`` if that is nothing."""
        raise NotImplementedError

    @classmethod
    def completed(cls, recipe: DataOptions, sources: Sequence[Source]) -> DataOptions:
        """The recipe, checked, with each of the medium's unset options chosen for these sources."""
        raise NotImplementedError

    @classmethod
    def boxes(cls, source: Source, recipe: DataOptions) -> Array:
        """(instances, 4): x, y, width and height of each instance of a source."""
        raise NotImplementedError

    @classmethod
    def feature_names(cls, recipe: DataOptions) -> list[str]:
        raise NotImplementedError

    @classmethod
    def cut(
        cls, sources: Sequence[Source], recipe: DataOptions, *, skip_unusable: bool = False
    ) -> Dataset:
        """One unlabelled bag per source, not yet encoded. With ``skip_unusable``, a source without
        any instance is left out with a note, unless it is the last."""
        recipe = cls.completed(recipe, sources)
        kept: list[Source] = []
        boxes, skipped, total = [], {}, 0
        for done, source in enumerate(sources):
            report(f"Cutting {cls.inputs_noun}", done, len(sources))
            try:
                if not len(own := cls.boxes(source, recipe)):
                    raise UnreadableError(source.path, "it is empty")
            except UnreadableError as error:
                skipped[source.name] = error.reason
                if not skip_unusable or (not kept and done == len(sources) - 1):
                    raise
                continue
            kept.append(source)
            boxes.append(own)
            cls.check_count(total := total + len(own))
        counts = [len(some) for some in boxes]
        offsets, names = offsets_of(counts), cls.feature_names(recipe)
        store = cls.cached(kept, counts, recipe, len(names))
        frames = run_of_row(offsets).astype(np.int32)
        return Dataset(
            bags=Bags(store, offsets, boxes=np.concatenate(boxes), frames=frames),
            labels=Labels.build(offsets),
            bag_names=tuple(source.name for source in kept),
            columns=tuple(Column(name) for name in names),
            rows=np.arange(offsets[-1]),
            sources=tuple(kept),
            medium=medium_name(recipe),
            recipe=recipe,
            notes=skipped_notes(skipped),
        )

    @classmethod
    def resampled(
        cls, sources: Sequence[Source], recipe: DataOptions
    ) -> tuple[Sequence[Source], Sequence[int]]:
        """The sources that another recipe makes of the same files, where they depend on it, and
        for each the position of the present source whose labels it takes over."""
        return sources, range(len(sources))

    @classmethod
    def check_count(cls, count: int) -> None:
        """Refuse more instances than one dataset can hold."""
        if count > MAX_INSTANCES:
            raise TooLargeError(
                f"These {cls.inputs_noun} have over {MAX_INSTANCES:,} instances. "
                "Choose a part of them."
            )

    @classmethod
    def cached(
        cls, sources: Sequence[Source], counts: Sequence[int], recipe: DataOptions, width: int
    ) -> RowStore:
        """The cached features of sources with so many instances each. It touches no file."""
        options = recipe.for_medium(MEDIA[medium_name(recipe)].options_class)
        kind, pairs = cls._features(), zip(sources, counts, strict=True)
        return RowStore(tuple(kind(one, options, int(rows), width) for one, rows in pairs), width)

    @classmethod
    def download_for(cls, recipe: DataOptions) -> "Download | None":
        """The weights that encoding by a recipe would have to download."""
        network = cls._network(recipe)
        return None if network is None else network.needed_download()

    @classmethod
    def load_encoder(cls, recipe: DataOptions) -> None:
        """Fetch and load a recipe's network, if it has one, before any file needs it."""
        if (network := cls._network(recipe)) is not None:
            network.prepare()

    @classmethod
    def _network(cls, recipe: DataOptions) -> "Network | None":
        return cls._features().network(recipe.for_medium(MEDIA[medium_name(recipe)].options_class))

    @classmethod
    def _features(cls) -> "type[SourceFeatures[Any]]":
        kind: type[SourceFeatures[Any]] = resolve_name(cls.features)
        return kind

    def files(self) -> list[Path]:
        return [source.path for source in self.dataset.sources if source.path is not None]

    @property
    def is_encoded(self) -> bool:
        return bool(self.dataset.sources)

    def encode(self, first: Sequence[int] = ()) -> Dataset:
        from bagstudio.media.encoding.encode import encode

        return encode(self.dataset, first, self.inputs_noun)

    def encode_once(self) -> Dataset:
        from bagstudio.media.encoding.encode import encode_in_memory

        whole = self.is_encoded and not self.encodes_slowly
        return encode_in_memory(self.dataset) if whole else self.encode()

    @property
    def encodes_slowly(self) -> bool:
        parts = getattr(self.dataset.bags.values, "parts", ()) if self.is_encoded else ()
        return any(part.is_long for part in parts)

    def encoded_bags(self) -> Array:
        from bagstudio.media.encoding.encode import encoded

        return encoded(self.dataset)

    def download(self) -> "Download | None":
        return self.download_for(self.dataset.recipe) if self.is_encoded else None
