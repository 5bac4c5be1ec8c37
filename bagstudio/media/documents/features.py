"""The features of a document's passages, as an entry of the cache."""

import hashlib
from collections.abc import Iterator
from functools import cached_property

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError
from bagstudio.media.documents import passages
from bagstudio.media.documents.encoders import MiniLm, network_for
from bagstudio.media.documents.options import BASIC, DocumentOptions
from bagstudio.media.encoding import cache
from bagstudio.media.encoding.features import SourceFeatures

# How many passages are encoded between two reports of progress.
_BLOCK = 64


class PassageFeatures(SourceFeatures[DocumentOptions]):
    """A sentence encoder's embedding of each passage of a document.

    They come from the text that the source carries, so its file is not needed again.
    """

    @classmethod
    def network(cls, options: DocumentOptions) -> MiniLm | None:
        if options.encoder in (None, BASIC):
            return None
        return network_for(options.encoder, options.weights, options.precision)

    def facts(self) -> tuple[object, ...]:
        network = self.network(self.options)
        return network and network.identity, self.options.passages, self.rows, passages.VERSION

    @cached_property
    def key(self) -> str:
        return cache.key_of(text_digest(self.source.text), *self.facts())

    @property
    def is_long(self) -> bool:
        return self.rows > 2_000

    def blocks(self) -> Iterator[Array]:
        network, text = self.network(self.options), self.source.text
        assert network is not None
        spans = passages.cut(text, str(self.options.passages)).tolist()
        if len(spans) != self.rows:
            raise InputError(
                f"This version of bagstudio splits {self.source.name} into other passages. "
                "Add the document again."
            )
        for at in range(0, len(spans), _BLOCK):
            yield network.embed([passages.running(text[a:b]) for a, b in spans[at : at + _BLOCK]])


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
