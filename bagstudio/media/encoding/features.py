"""One source's features: where they are kept, and how they are computed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.options import MediumOptions
from bagstudio.core.progress import report
from bagstudio.media.encoding import cache
from bagstudio.media.encoding.network import Network
from bagstudio.media.files import digest
from bagstudio.media.unreadable import changed, decoding_errors, existing_path

Options = TypeVar("Options", bound=MediumOptions)


@dataclass(frozen=True, eq=False)
class SourceFeatures(ABC, Generic[Options]):
    """A source's entry in the cache, which may not exist yet. It is a ``Part`` of a ``RowStore``,
    and also the job that fills it, on any computer that sees the file.

    A medium supplies ``facts`` and ``blocks``, and ``network`` if it has weights to download.
    """

    source: Source
    options: Options
    rows: int
    width: int

    @abstractmethod
    def facts(self) -> tuple[object, ...]:
        """The plain values that decide the features, beyond the file's content and the page: the
        encoder's identity, and how the source is cut. It opens no file."""

    @abstractmethod
    def blocks(self) -> Iterable[Array]:
        """Encode the source, some rows at a time. Encoding can be cancelled between blocks."""

    @classmethod
    def network(cls, options: Options) -> Network | None:
        """The pretrained network that these options ask for, if any."""
        return None

    def prepare(self) -> None:
        """Fetch and load what ``blocks`` needs. A failure here is no fault of one source."""
        if (network := self.network(self.options)) is not None:
            network.prepare()

    @property
    def is_long(self) -> bool:
        """Whether it takes so long that progress is counted in rows, and not in files."""
        return self.rows > 20_000

    @cached_property
    def key(self) -> str:
        return cache.key_of(self.source.digest, self.source.page, *self.facts())

    @property
    def path(self) -> Path:
        return cache.entry(self.key)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.width

    def read(self, start: int, stop: int) -> Array:
        path = self.path
        if cache.is_intact(path, self.shape):
            with suppress(OSError), path.open("rb") as file:
                return np.asarray(np.memmap(file, cache.DTYPE, "r", shape=self.shape)[start:stop])
        raise InputError(
            f"The features of {self.source.name} are not in the cache. "
            "Let encoding finish, or open the data again to encode it."
        )

    def compute(self) -> None:
        """Encode the source, and write its features to the cache."""
        if not self.source.text:
            self._check_file()
        cache.write_features(self.path, self.reported_blocks())
        if not cache.is_present(self.path, self.shape):
            self.path.unlink(missing_ok=True)
            raise changed(self.source)

    def _check_file(self) -> None:
        path = existing_path(self.source)
        with decoding_errors(path):
            status = path.stat()
            # The pages of one file may be thousands, so they share one look at it.
            state = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if (_digest(path, state) if self.source.page else digest(path)) != self.source.digest:
                raise changed(self.source)

    def reported_blocks(self) -> Iterable[Array]:
        done = 0
        for block in self.blocks():
            done += len(block)
            report(f"Encoding {self.source.name}", done, self.rows)
            yield block


@lru_cache(maxsize=8)
def _digest(path: Path, _state: tuple[int, ...]) -> str:
    return digest(path)
