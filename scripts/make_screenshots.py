"""Makes the pictures in docs/images from the real window: python scripts/make_screenshots.py"""

import os
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "docs" / "images"
SIZE = 1366, 768


def main() -> None:
    # Imported here because every worker process imports this file again.
    from PIL import ImageQt
    from PySide6.QtCore import QEventLoop, QRect, QTimer
    from PySide6.QtGui import QCursor

    from bagstudio.gui.actions.commands import set_scheme
    from bagstudio.gui.app import launch

    window = launch()
    session = window.session
    sys.excepthook = sys.__excepthook__
    problems: list[str] = []
    session.failed.connect(problems.append)
    session.jobs.crashed.connect(problems.append)
    set_scheme("light")
    window.resize(*SIZE)
    QCursor.setPos(0, 0)

    def settle() -> None:
        loop, quiet = QEventLoop(), 0
        while quiet < 20:
            QTimer.singleShot(100, loop.quit)
            loop.exec()
            quiet = 0 if session.jobs.active else quiet + 1

    def save(name: str, area: QRect) -> None:
        if problems:
            sys.exit(problems[0])
        picture = ImageQt.fromqpixmap(window.grab(area)).convert("RGB")
        FOLDER.mkdir(exist_ok=True)
        picture.save(FOLDER / f"{name}.png", optimize=True)

    def open_sample(name: str) -> None:
        window.open_actions.open_sample(name)
        settle()
        window.banners.clear()
        window.workbench.views.show_view(session.medium.detail_view)
        settle()

    try:
        settle()
        save("start", window.rect())
        open_sample("leaf-spots")
        save("findings", window.rect())
        open_sample("surface-defects")
        save("workspace", window.rect())
        views = window.workbench.views
        views.show_view("Gallery")
        settle()
        corner = views.mapTo(window, views.rect().topLeft())
        save("gallery", QRect(corner.x(), corner.y(), views.width(), 422))
        open_sample("spoken-digits")
        save("timeline", window.rect())
        open_sample("ground-cover")
        save("proportions", window.rect())
    finally:
        window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BAGSTUDIO_HOME"] = home
        main()
