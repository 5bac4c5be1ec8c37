"""The sizes of findings in words: in millimetres where the image has a scale, else in pixels."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding
from bagstudio.media.images.measures import mm_per_pixel


def area_words(dataset: Dataset, findings: Sequence[Finding]) -> str:
    """The area of some findings together."""
    scales = [mm_per_pixel(dataset.sources[one.frame], dataset.recipe) or 0 for one in findings]
    if not all(scales):
        return f"{sum(one.size for one in findings):,.0f} px²"
    area = sum(one.size * scale**2 for one, scale in zip(findings, scales, strict=True))
    return f"{figure(area * 1e6)} µm²" if area < 0.01 else f"{figure(area)} mm²"


def length_words(dataset: Dataset, finding: Finding) -> str:
    scale = mm_per_pixel(dataset.sources[finding.frame], dataset.recipe)
    if scale is None:
        return f"{finding.length:,.0f} px"
    length = finding.length * scale
    return f"{figure(length * 1e3)} µm" if length < 0.1 else f"{figure(length)} mm"


def figure(value: float) -> str:
    """Three significant digits, or all those before the point.

    >>> figure(0.012345), figure(12345.6)
    ('0.0123', '12,346')
    """
    if value >= 100:
        return f"{value:,.0f}"
    return str(np.format_float_positional(value, 3, fractional=False, trim="-"))
