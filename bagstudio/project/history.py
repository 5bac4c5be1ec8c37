"""The states that undo and redo go back to. They last until the project is closed."""

from dataclasses import dataclass

from bagstudio.project.state import State

MAX_STEPS = 1000
MAX_BYTES = 512 << 20


@dataclass(frozen=True)
class UndoStep:
    """An edit's title, the state that undoing or redoing it leads to, and the bytes of memory that
    only this step holds."""

    title: str
    state: State
    size: int


class History:
    def __init__(self) -> None:
        self.done: list[UndoStep] = []
        self.undone: list[UndoStep] = []

    def record(self, step: UndoStep) -> None:
        self.undone = []
        steps = [*self.done, step][-MAX_STEPS:]
        size = sum(step.size for step in steps)
        while size > MAX_BYTES and len(steps) > 1:
            size -= steps.pop(0).size
        self.done = steps
