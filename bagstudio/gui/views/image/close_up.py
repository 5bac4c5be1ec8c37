"""The findings of the bag on a canvas: their numbers, a click on one, and a close-up of it."""

from PySide6.QtCore import QMarginsF, QPointF, QRectF

from bagstudio.gui.views.canvas.canvas import Canvas
from bagstudio.gui.views.canvas.gestures import REACH
from bagstudio.gui.views.findings.review import FindingReview

_MAX_PINS = 30
# A close-up shows this many times a finding's own width, and at least so many pixels.
_SURROUNDINGS, _LEAST_SEEN = 2.5, 120


def pin_findings(canvas: Canvas, review: FindingReview, image: int) -> None:
    """Number the likeliest findings as the list does, and frame the one in turn."""
    # Numbers on only some of the things that were counted would suggest a lower count.
    most = 0 if review.session.classless and len(review.found) > _MAX_PINS else _MAX_PINS
    for number, whole in enumerate(review.found):
        if (number < most or number == review.current) and (finding := whole.on(image)):
            # The corner of its box may be far from a crooked finding, and near another one.
            box = QRectF(*finding.box)
            top = finding.pieces[finding.pieces[:, 1].argmin(), 0]
            beside = QRectF(top, box.y(), 0, box.height())
            canvas.pins.append((beside, f"{number + 1} {review.answers[number].value}".strip()))
            if number == review.current:
                canvas.framed = box


def finding_at(canvas: Canvas, review: FindingReview, image: int, point: QPointF) -> int | None:
    """The smallest of the findings whose box is within reach of a point."""
    around = QMarginsF(1, 1, 1, 1) * (REACH / canvas.box.zoom)
    hits = [
        (finding.size, number)
        for number, whole in enumerate(review.found)
        if (finding := whole.on(image)) and (QRectF(*finding.box) + around).contains(point)
    ]
    return min(hits)[1] if hits else None


def bring_into_view(canvas: Canvas, review: FindingReview) -> None:
    """Zoom in on the finding in turn or, short of a close-up, see that it is on screen."""
    if (finding := review.finding) is None:
        return
    box, view = QRectF(*finding.box), canvas.box
    sides = (max(side * _SURROUNDINGS, _LEAST_SEEN) for side in finding.box[2:])
    zoom = view.fitting_zoom(QRectF(0, 0, *sides))
    if review.close_up and zoom > view.fitting_zoom(view.bounds):
        view.look_at(box.center(), zoom)
    elif review.close_up or not view.viewRect().contains(box):
        view.fit()
