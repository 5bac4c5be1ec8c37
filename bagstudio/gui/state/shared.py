"""State that several views of one session share."""

from typing import Self

from PySide6.QtCore import QObject

from bagstudio.gui.state.session import Session


class SharedState(QObject):
    """A child of the session, made on first use: ``of`` gives every view the same one."""

    @classmethod
    def of(cls, session: Session) -> Self:
        return session.findChild(cls) or cls(session)

    @property
    def session(self) -> Session:
        session = self.parent()
        assert isinstance(session, Session)
        return session
