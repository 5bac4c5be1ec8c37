"""The pictures of recordings, their findings and their instances in the report."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from bagstudio.core.colours import BACKGROUND
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding
from bagstudio.export.results import Results
from bagstudio.media.lookup import medium_of
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.sketch import Sketch, around

_SIDE = 300
_PAPER, _PEN = "#ffffff", "#1c2230"


def bag_picture(results: Results, bag: int, side: int = _SIDE) -> Image.Image:
    """The recording with the bag's likeliest finding, or else its first, with its findings."""
    dataset, findings = results.dataset, results.prediction.findings
    found = [] if findings is None else findings.of_bag(bag)
    source = found[0].frame if found else dataset.sources_of(bag)[0]
    marks = [_mark(results, one) for one in found if one.frame == source]
    return _picture(dataset, source, (0, dataset.sources[source].width), side, marks)


def finding_picture(results: Results, finding: Finding) -> Image.Image:
    """A finding from close up."""
    start, _, length, _ = finding.box
    span = around(results.dataset.sources[finding.frame], start, length, 4)
    return _picture(results.dataset, finding.frame, span, 200, [_mark(results, finding)])


def instance_picture(dataset: Dataset, row: int) -> Image.Image:
    """The instance, with its surroundings."""
    assert dataset.bags.boxes is not None and dataset.bags.frames is not None
    source, (start, _, length, _) = int(dataset.bags.frames[row]), dataset.bags.boxes[row].tolist()
    span = around(dataset.sources[source], start, length, 4)
    return _picture(dataset, source, span, 200, [(start, start + length, BACKGROUND)])


def _mark(results: Results, finding: Finding) -> tuple[float, float, str]:
    start, _, length, _ = finding.box
    return start, start + length, results.palette[finding.code]


def _picture(
    dataset: Dataset,
    source: int,
    span: tuple[float, float],
    width: int,
    marks: Sequence[tuple[float, float, str]],
) -> Image.Image:
    """A sketch above the times of its two ends."""
    medium = medium_of(dataset)
    assert isinstance(medium, Recordings)
    height, size = width // 2, max(11, width // 70)
    picture = Image.new("RGB", (width, height + size + 6), _PAPER)
    sketch = Sketch.of(medium, source, span, (height, width))
    picture.paste(Image.fromarray(sketch.coloured(_PAPER, _PEN, marks=marks)))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    ends = [medium.place_words(source, end, (span[1] - span[0]) / 4) for end in span]
    draw.text((2, height + 2), ends[0], _PEN, font)
    if draw.textlength(" ".join(ends), font) < width - 8:
        draw.text((width - 2, height + 2), ends[1], _PEN, font, "ra")
    return picture
