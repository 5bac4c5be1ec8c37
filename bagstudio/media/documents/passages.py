"""Cut a text into sentences or paragraphs, as offsets at which ``text[start:end]`` is each."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint

SENTENCES, PARAGRAPHS = "sentences", "paragraphs"
#: Goes up whenever ``cut`` or ``running`` changes, so that cached features are made anew.
VERSION = 1
#: The character that starts each page after the first.
PAGE_BREAK = "\f"
#: Longer passages are cut between words, so that text without punctuation still has places.
LONGEST = {SENTENCES: 1000, PARAGRAPHS: 4000}
# Few sentences are longer. Most that seem so are several, after a quote that was never closed.
_LONG_SENTENCE = 300
# The widths, in characters, at which editors and pages wrap lines, and how full those then are.
_WRAP_WIDTHS, _FULL = (35, 160), 0.75
# A longer line without a stop, among sentences, was wrapped.
_LONGEST_HEADING = 60
# The language of a shorter text cannot be told, and that of a longer one shows in its start.
_LANGUAGE_SAMPLE = (200, 4000)

_BLOCK = re.compile(r"(?:^[^\S\n]*\S.*\n?)+", re.MULTILINE)
_LINE = re.compile(r".+")
_ITEM = re.compile(r"\s*(?:[-*+•◦▪–>#]+\s|\(?\d{1,3}[.)]\s|\(?[a-z]\)\s|\||[=-]{3})|.*\S\t")
_ONE_LINER = re.compile(r"\s*(?:#+\s|\||[=-]{3})|.*\S\t")
_STOP = r"[.!?…。！？؟।][\"'”’»)\]]*"
_ENDS_SENTENCE, _HAS_STOP = re.compile(rf"{_STOP}\s*$"), re.compile(rf"{_STOP}(?:\s|$)")
_ENCLOSING = re.compile(r"[\"“”„«»()\[\]]|(?<!\w)['‘’]|['‘’](?!\w)")
_LETTER = re.compile(r"[^\W\d_]")
_MEANING = re.compile(r"[^\W_]|[\u2600-\u27bf\U0001f300-\U0001faff]")
_HYPHENATION = re.compile(r"(?<=[^\W\d_])[-\xad]\n(?=[a-zß-ÿ])")

Span = tuple[int, int]


def cut(text: str, unit: str = SENTENCES) -> Array:
    """The passages of a text, in order and without the spaces around them.

    Parameters
    ----------
    text : with ``\\n`` as its line break.
    unit : "sentences" or "paragraphs".

    Returns
    -------
    An array of shape (passages, 2): the start and the end of each, in code points.

    Examples
    --------
    >>> cut("Dr. Lee came. It rained.").tolist()
    [[0, 13], [14, 24]]
    """
    language, spans = language_of(text) or "en", []
    for start, paragraph in _paragraphs(text):
        checkpoint()
        parts = _sentences(paragraph, language) if unit == SENTENCES else [(0, len(paragraph))]
        for part in parts:
            for first, last in _within_limit(paragraph, part, LONGEST[unit]):
                piece = paragraph[first:last]
                if _MEANING.search(piece):
                    padding = len(piece) - len(piece.lstrip())
                    spans.append((start + first + padding, start + first + len(piece.rstrip())))
    return np.array(spans, np.int64).reshape(-1, 2)


def has_words(text: str) -> bool:
    """Whether ``cut`` finds a passage in the text."""
    return _MEANING.search(text) is not None


def page_starts(text: str) -> list[int]:
    """Where each page but the first starts."""
    return [found.start() for found in re.finditer(PAGE_BREAK, text)]


def running(passage: str) -> str:
    """A passage on one line, with the words whole that a line's end had split."""
    return " ".join(_HYPHENATION.sub("", passage).split())


def language_of(text: str) -> str | None:
    """The two-letter code of the text's language, if it can be told."""
    import chardet

    least, most = _LANGUAGE_SAMPLE
    return chardet.detect(text[:most].encode())["language"] if len(text) >= least else None


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Where each paragraph starts, and its text with spaces for the breaks of wrapped lines."""
    blocks = [list(_LINE.finditer(text, *block.span())) for block in _BLOCK.finditer(text)]
    width = _wrap_width([line[0].rstrip() for lines in blocks for line in lines[:-1]])
    for lines in blocks:
        start = lines[0].start()
        punctuated = _HAS_STOP.search(text, start, lines[-1].end()) is not None
        for line, following in pairwise([*lines, None]):
            assert line is not None
            if following is None or not _runs_on(line[0], following[0], width, punctuated):
                yield start, text[start : line.end()].replace("\n", " ")
                start = line.end() + 1


def _wrap_width(lines: list[str]) -> float | None:
    """The width at which these lines were wrapped, or None if their writer ended each."""
    if len(lines) < 3:
        return None
    width = float(np.quantile([len(line) for line in lines], 0.9))
    broken = sum(len(line) >= _FULL * width and not _ENDS_SENTENCE.search(line) for line in lines)
    return (
        width if _WRAP_WIDTHS[0] <= width <= _WRAP_WIDTHS[1] and broken > len(lines) / 2 else None
    )


def _runs_on(line: str, following: str, width: float | None, punctuated: bool) -> bool:
    """Whether a line's end is no more than a space."""
    if _ONE_LINER.match(line) or _ITEM.match(following):
        return False
    if width is not None and len(line.rstrip()) >= _FULL * width:
        return True
    if not punctuated or _ENDS_SENTENCE.search(line[-40:]):
        return False
    return following.lstrip()[0].islower() or _LONGEST_HEADING < len(line) <= _WRAP_WIDTHS[1]


def _sentences(paragraph: str, language: str) -> list[Span]:
    starts = []
    for start, end in pairwise([*_starts(paragraph, language), len(paragraph)]):
        starts.append(start)
        if end - start > _LONG_SENTENCE:
            starts += [start + at for at in _starts_within_quotes(paragraph[start:end], language)]
    spans: list[Span] = []
    for start, end in pairwise([*starts, len(paragraph)]):
        # The number of a list's item belongs to the sentence that follows it.
        if spans and start - spans[-1][0] < 20 and not _LETTER.search(paragraph, *spans[-1]):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _starts(paragraph: str, language: str) -> list[int]:
    from sentencex import get_sentence_boundaries

    found = get_sentence_boundaries(language, paragraph)
    return sorted({0, *(sentence["start_index"] for sentence in found)})


def _starts_within_quotes(sentence: str, language: str) -> Iterator[int]:
    """The splitter ends no sentence inside quotes or brackets, so these are hidden from it."""
    for start in _starts(_ENCLOSING.sub(" ", sentence), language)[1:]:
        while start > 1 and _ENCLOSING.match(sentence, start - 1):
            start -= 1
        yield start


def _within_limit(paragraph: str, span: Span, longest: int) -> Iterator[Span]:
    """The span in about equal parts, each ending after a sentence or else a word if it can."""
    start, end = span
    while end - start > longest:
        size = (end - start) // -((start - end) // longest)
        low, high = start + size // 2, start + size
        stop = max((found.end() for found in _HAS_STOP.finditer(paragraph, low, high)), default=0)
        stop = stop or paragraph.rfind(" ", low, high) + 1 or high
        yield start, stop
        start = stop
    yield start, end
