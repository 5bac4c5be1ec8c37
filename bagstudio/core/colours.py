"""Class colours that colour-blind users can tell apart."""

from collections.abc import Sequence

BACKGROUND = "#8c8c8c"
# Okabe and Ito's palette, then Paul Tol's muted one.
PALETTE = (
    *("#d55e00", "#0072b2", "#009e73", "#f0e442", "#cc79a7", "#56b4e9", "#e69f00"),
    *("#332288", "#882255", "#44aa99", "#999933", "#aa4499", "#117733", "#ddcc77"),
)


def default_colours(classes: Sequence[str], background: str | None) -> dict[str, str]:
    """Each class's colour: grey for the background, and the palette in order for the others."""
    others = [name for name in classes if name != background]
    colours = {name: PALETTE[number % len(PALETTE)] for number, name in enumerate(others)}
    return {name: colours.get(name, BACKGROUND) for name in classes}
