"""What findings share with the truth, in whichever medium."""

from typing import NamedTuple


class Match(NamedTuple):
    """Sums over a bag, or over one of its images.

    Parameters
    ----------
    shared_size, found_size, true_size : the size of the overlap, the findings and the truth.
    objects, hit : the true objects, and those of them that a finding overlaps.
    classed, right_class : the hit objects whose class is known, and those that were given it.
    findings, false : the findings, and those of them that overlap no true object.
    by_boxes : whether the truth has only boxes, so that the findings' boxes were compared.
    """

    bag: int
    shared_size: float = 0
    found_size: float = 0
    true_size: float = 0
    objects: int = 0
    hit: int = 0
    classed: int = 0
    right_class: int = 0
    findings: int = 0
    false: int = 0
    by_boxes: bool = False
