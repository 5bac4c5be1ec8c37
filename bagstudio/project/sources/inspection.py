"""The edits that set a project's scale and the least size of a finding."""

from dataclasses import replace

from bagstudio.core.errors import InputError
from bagstudio.media.lookup import medium_of
from bagstudio.project.state import State


def set_scale(state: State, mm_per_pixel: float | None) -> State:
    """Type a scale, or with None go back to what the files state. The features stay."""
    return _measured(state, mm_per_pixel=mm_per_pixel)


def set_min_size(state: State, size: float | str | None) -> State:
    """Drop smaller findings. A bare number is in mm² if there is a scale, else in px²."""
    return _measured(state, min_size=size)


def _measured(state: State, **changes: float | str | None) -> State:
    old = with_sources(state).dataset
    new = medium_of(replace(old, recipe=old.recipe.having(**changes), notes=())).with_measures()
    return state.having(recipe=new.recipe).remarking(*new.notes)


def with_sources(state: State) -> State:
    """The same state. One of a plain table, which has nothing to measure, is refused."""
    if not state.dataset.sources:
        raise InputError("The project holds no images, recordings or documents.")
    return state
