"""What the window keeps for a user: projects that have no other place, settings and the log."""

import os
from itertools import count
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QSettings

MOST_RECENT = 8


def home_folder() -> Path:
    named = os.environ.get("BAGSTUDIO_HOME")
    return Path(named or user_data_path("bagstudio", appauthor=False)).resolve()


def projects_folder() -> Path:
    return home_folder() / "projects"


def unused(folder: Path, stem: str, suffix: str = "") -> Path:
    """A new path in the folder, with a number after its stem if that is taken."""
    paths = (folder / f"{stem}{f' {n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(path for path in paths if not path.exists())


def preferences() -> QSettings:
    return QSettings(str(home_folder() / "window.ini"), QSettings.Format.IniFormat)


def recent_projects() -> list[Path]:
    """The latest first. One on a drive that is unplugged stays, for when the drive is back."""
    return [Path(line) for line in str(preferences().value("recent", "")).splitlines()]


def note_recent(path: Path, instead_of: Path | None = None) -> None:
    others = [other for other in recent_projects() if other not in (path, instead_of)]
    preferences().setValue("recent", "\n".join(map(str, [path, *others][:MOST_RECENT])))
    for source, project in projects_by_source().items():
        if project == instead_of:
            note_source(source, path)


def projects_by_source() -> dict[Path, Path]:
    """The project that was last made from each file or folder."""
    lines = str(preferences().value("sources", "")).splitlines()
    return {Path(a): Path(b) for a, b in zip(lines[::2], lines[1::2], strict=False)}


def note_source(source: Path, project: Path) -> None:
    pairs = (projects_by_source() | {source: project}).items()
    preferences().setValue("sources", "\n".join(f"{a}\n{b}" for a, b in pairs))
