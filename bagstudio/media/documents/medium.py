"""The medium of documents: an instance is a sentence or a paragraph, and a finding a passage."""

from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Smoother
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.messages import ONE_OF, Message, Option
from bagstudio.core.nouns import Nouns
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed
from bagstudio.media.documents import passages
from bagstudio.media.documents.copies import copies
from bagstudio.media.documents.encoders import WIDTH
from bagstudio.media.documents.options import BASIC, ENGLISH, MULTILINGUAL, DocumentOptions
from bagstudio.media.encoding.session import PRECISIONS, usual_precision
from bagstudio.media.files import digest
from bagstudio.media.stretches.boxes import stretch_boxes
from bagstudio.media.stretches.medium import Stretches
from bagstudio.media.stretches.units import CHARACTERS, Unit

TEXT = "text"
# For each option the values by what may be typed for them, the usual one first.
_CHOICES = {
    "encoder": {
        ENGLISH.lower(): ENGLISH,
        MULTILINGUAL.lower(): MULTILINGUAL,
        "multilingual": MULTILINGUAL,
        **dict.fromkeys((BASIC, "tfidf", "tf-idf"), BASIC),
    },
    "passages": {
        typed: unit
        for unit in (passages.SENTENCES, passages.PARAGRAPHS)
        for typed in (unit, unit.removesuffix("s"))
    },
    "precision": {name: name for name in PRECISIONS},
}
# The characters of a passage that a list has room for.
_BEGINNING = 16
# So many documents are asked for their language, and this part of them has to be English.
_LANGUAGE_SAMPLE, _ENGLISH_PART = 50, 0.8


class Documents(Stretches):
    """Texts, whose instances are sentences or paragraphs.

    Each ``Source`` carries its whole ``text``, in which the boxes count characters.
    """

    suffixes = frozenset({".txt", ".md", ".markdown", ".docx", ".pdf"})
    claims = "bagstudio.formats.readers.documents.folder:holds_documents"
    reader = "bagstudio.formats.readers.documents.folder:read_documents"
    features = "bagstudio.media.documents.features:PassageFeatures"
    views: ClassVar[Mapping[str, str]] = {
        "Document": "bagstudio.gui.views.document.view:DocumentView",
        **Stretches.views,
    }
    first_view = detail_view = "Document"
    exports = ("html",)
    inputs_noun = "documents"
    novelty_caution = (
        "From background documents alone, the model marks only unusual wording. That suits forms "
        "and templates, but in free text it is no better than chance: label a second class too."
    )
    settings_title = "Text settings"
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {
        name: tuple(dict.fromkeys(_CHOICES[name].values())) for name in ("passages", "encoder")
    }
    finding_headings = ("Passage", "Words")
    usual_nouns = Nouns("document", "sentence")
    scenario_titles: ClassVar[Mapping[str, str]] = {
        **Stretches.scenario_titles,
        "SI-SI": "Mark passages, find more like them",
        "SI-MI": "Mark passages, classify whole bags",
    }

    @classmethod
    def is_source(cls, path: Path) -> bool:
        return super().is_source(path) and bool(resolve_name(cls.claims)(path))

    @classmethod
    def holds_bags(cls, recipe: DataOptions) -> bool:
        return bool(recipe.text)

    @classmethod
    def sources_in(cls, path: Path, name: str, recipe: DataOptions) -> list[Source]:
        text_of = resolve_name("bagstudio.formats.readers.documents.files:text_of")
        text = text_of(path, recipe.encoding)
        return [Source(name, path, len(text), 1, digest(path), text=text)]

    @classmethod
    def completed(cls, recipe: DataOptions, sources: Sequence[Source]) -> DataOptions:
        given = recipe.given()
        chosen = {name: _choice(name, given.get(name)) for name in _CHOICES}
        precision = chosen["precision"] if "precision" in given else usual_precision()
        return recipe.having(
            **chosen | {"precision": None if chosen["encoder"] == BASIC else precision}
        )

    @classmethod
    def boxes(cls, source: Source, recipe: DataOptions) -> Array:
        starts, ends = passages.cut(source.text, str(_options(recipe).passages)).T
        return stretch_boxes(starts, ends).astype(np.int32)

    @classmethod
    def feature_names(cls, recipe: DataOptions) -> list[str]:
        if _options(recipe).encoder == BASIC:
            return [TEXT]
        return [f"{_options(recipe).encoder}_{number}" for number in range(1, WIDTH + 1)]

    @classmethod
    def cut(
        cls, sources: Sequence[Source], recipe: DataOptions, *, skip_unusable: bool = False
    ) -> Dataset:
        dataset = super().cut(sources, recipe, skip_unusable=skip_unusable)
        medium = cls(dataset)
        dataset = dataset.with_notes(*medium._blank_pages(), *medium._other_language())
        if medium.is_encoded:
            return dataset
        texts = Texts.of(map(passages.running, medium.passages().tolist()))
        bags = replace(dataset.bags, values=texts.codes.astype(np.float32)[:, None])
        return replace(dataset, bags=bags, columns=(Column(TEXT, "text", texts.values),))

    @property
    def options(self) -> DocumentOptions:
        return _options(self.dataset.recipe)

    @property
    def unit(self) -> Unit:
        return CHARACTERS

    @property
    def nouns(self) -> Nouns:
        return replace(super().nouns, instance=str(self.options.passages).removesuffix("s"))

    @property
    def is_encoded(self) -> bool:
        return super().is_encoded and self.options.encoder != BASIC

    @property
    def tile_features(self) -> str | None:
        """The detector starts from what is unusual, which most sentences are in some way. So it
        serves only for counts, and where no second class is labelled to learn from."""
        labels = self.dataset.labels
        return "embedding" if labels.quantity or labels.used().sum() < 2 else None

    def smoother_under(self, assumption: str | None) -> Smoother | None:
        """Where one sentence can decide, those beside it need have nothing to do with that."""
        return None if assumption == "at-least-one" else self.smoother

    def describe(self) -> dict[str, str]:
        encoder = self.options.encoder if self.is_encoded else "basic (TF-IDF)"
        return {"Documents": f"{self.options.passages}, encoder {encoder}"} | super().describe()

    def passages(self, rows: Array | slice = slice(None)) -> Texts:
        """The text of these instances, as it is written."""
        assert self.dataset.bags.frames is not None
        return self._quoted(self.dataset.bags.frames[rows], self.spans()[rows])

    def places(self) -> dict[str, Array | Texts]:
        assert self.dataset.bags.frames is not None
        return super().places() | self._worded(self.dataset.bags.frames, self.spans())

    def finding_places(self, findings: Findings) -> dict[str, Array | Texts]:
        worded = self._worded(findings.frames, findings.boxes[:, ::2])
        return super().finding_places(findings) | worded

    def finding_words(self, finding: Finding) -> tuple[str, str]:
        text = passages.running(self._text_of(finding))
        begun = text if len(text) <= _BEGINNING else f"{text[:_BEGINNING].rstrip()}…"
        return begun, f"{len(text.split()):,}"

    def size_words(self, findings: Sequence[Finding]) -> str:
        return counted(sum(len(self._text_of(one).split()) for one in findings), "word")

    def instance_words(self, row: int) -> str:
        bags = self.dataset.bags
        return f"{self.nouns.instance} {row - bags.offsets[bags.bag_of[row]] + 1:,}"

    @property
    def is_pictured(self) -> bool:
        return False

    def quote(self, row: int) -> str:
        return passages.running(self.passages(np.array([row])).at(0))

    def _text_of(self, finding: Finding) -> str:
        start, _, length, _ = map(int, finding.box)
        return self.dataset.sources[finding.frame].text[start : start + length]

    def look_alikes(self, bags: Array, pairs: Array) -> Array:
        return copies(self.dataset, bags, pairs)

    def _quoted(self, frames: Array, spans: Array) -> Texts:
        sources, places = self.dataset.sources, zip(frames.tolist(), spans.tolist(), strict=True)
        return Texts.of(
            sources[frame].text[start : start + size] for frame, (start, size) in places
        )

    def _worded(self, frames: Array, spans: Array) -> dict[str, Array | Texts]:
        """The columns with the text of stretches and, where documents have pages, their first."""
        columns: dict[str, Array | Texts] = {}
        sources = self.dataset.sources
        starts = {at: passages.page_starts(source.text) for at, source in enumerate(sources)}
        if any(starts.values()):
            places = zip(frames.tolist(), spans[:, 0].tolist(), strict=True)
            columns["page"] = np.array([1 + bisect(starts[at], start) for at, start in places], int)
        return columns | {TEXT: self._quoted(frames, spans)}

    def _blank_pages(self) -> list[str]:
        blank = {
            source.name: count
            for source in self.dataset.sources
            if (count := sum(not p.strip() for p in source.text.split(passages.PAGE_BREAK)))
        }
        if not blank:
            return []
        pages = counted(sum(blank.values()), "page")
        return [f"No text was found on {pages}, blank or scanned, of {listed(blank, 3)}."]

    def _other_language(self) -> list[str]:
        if self.options.encoder != ENGLISH:
            return []
        sources = self.dataset.sources
        sample = sources[:: -(-len(sources) // _LANGUAGE_SAMPLE)]
        # Short texts tell their language only together.
        told = Counter(passages.language_of(source.text) for source in sample)
        if told[None] > len(sample) / 2:
            told = Counter([passages.language_of(" ".join(source.text for source in sample))])
        if told["en"] >= _ENGLISH_PART * (told.total() - told[None]):
            return []
        cause = "Not all of this text seems to be English, the only language of this encoder."
        return [Message(cause, "For others, use {encoder:multilingual}.")]


def _options(recipe: DataOptions) -> DocumentOptions:
    return recipe.for_medium(DocumentOptions)


def _choice(name: str, typed: str | None) -> str:
    choices = _CHOICES[name]
    key = (typed or next(iter(choices))).strip().lower().removeprefix("sentence-transformers/")
    if key not in choices:
        offered = ", ".join(dict.fromkeys(choices.values()))
        raise InputError(f"Documents have no choice '{typed}'.", ONE_OF, Option(name), offered)
    return choices[key]
