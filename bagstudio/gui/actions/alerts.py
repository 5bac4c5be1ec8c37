"""Watches the session for what stands in the user's way, and offers the way out in a banner."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from bagstudio.core.settings import Settings
from bagstudio.core.words import counted
from bagstudio.gui.actions.label import WHICH_BACKGROUND, LabelActions
from bagstudio.gui.actions.open import OpenActions
from bagstudio.gui.actions.save import SaveActions
from bagstudio.gui.dialogs.messages import present
from bagstudio.gui.panels.banners import Actions, Banners
from bagstudio.media.lookup import medium_of
from bagstudio.project import edits
from bagstudio.project.files.links import FileReport, check_files, linked_files

_MOST_BUTTONS = 3
_LONGEST_NAME = 16


class Alerts(QObject):
    def __init__(
        self,
        banners: Banners,
        open_actions: OpenActions,
        label_actions: LabelActions,
        save_actions: SaveActions,
    ) -> None:
        super().__init__(banners)
        self.session = session = open_actions.session
        self.banners, self.open_actions = banners, open_actions
        self.label_actions, self.save_actions = label_actions, save_actions
        self._report = FileReport()
        self._declined = False
        self._trouble = ""
        open_actions.banner.connect(banners.tell)
        session.project_changed.connect(self._start_over)
        session.dataset_changed.connect(self._check_files)
        session.labels_changed.connect(self._show_read_only)
        session.labels_changed.connect(self._ask_background)
        session.settings_changed.connect(self._ask_background)
        session.encoding.changed.connect(self._on_change)
        session.training.changed.connect(self._on_change)

    def _start_over(self) -> None:
        project = self.session.project
        self._declined = bool(project and project.view("no background"))
        self.banners.clear()

    def _show_read_only(self) -> None:
        project = self.session.project
        reason = (project.read_only_reason if project else "") or ""
        self.banners.tell("read-only", reason, {"Save a copy…": self.save_actions.pick_place})

    def _ask_background(self) -> None:
        session, data = self.session, self.session.dataset
        # Without one, tagged images would be classified whole, and no region found.
        undecided = (
            data is not None
            and medium_of(data).has_places
            and data.bags.n_instances > len(data)
            and len(data.classes) > 1
            and session.background is None
            and session.settings.scenario is None
            and session.resolved_settings().scenario == "MI-MI"
        )
        names = session.classes
        actions: dict[str, Callable[[], object]] = {"Choose…": self.label_actions.ask_background}
        if len(names) <= _MOST_BUTTONS and all(len(name) <= _LONGEST_NAME for name in names):
            actions = {
                f"“{name}”": partial(session.apply, edits.SetBackground(name)) for name in names
            }
        actions["None is"] = self._do_without_background
        blocked = session.lacks_background and session.settings != Settings()
        asking = blocked or ((session.lacks_background or undecided) and not self._declined)
        asking &= not session.training.applied
        self.banners.tell("background", WHICH_BACKGROUND * asking, actions, closable=False)

    def _do_without_background(self) -> None:
        """The labels to come then choose a scenario that needs none."""
        self._declined = True
        self.session.remember("no background", True)
        if self.session.lacks_background:
            self.session.set_settings(Settings())
        self._ask_background()

    def _check_files(self) -> None:
        self._take_report(FileReport())
        self.session.jobs.supersede(check_files)
        self._start_file_check()

    def _start_file_check(self) -> None:
        if self.session.dataset is not None and linked_files(self.session.dataset):
            # The training worker checks them in any case, and remembers their hashes.
            self.session.run(
                "fit",
                check_files,
                self.session.dataset,
                title="Checking the files",
                background=True,
                on_done=self._take_report,
            )

    def _take_report(self, report: FileReport) -> None:
        self._report = report
        said = [
            f"{counted(len(paths), 'file')} {state}, such as {paths[0].name}."
            for paths, state in (
                (report.missing, "cannot be found"),
                (report.changed, "changed since this project read them"),
            )
            if paths
        ]
        text = " ".join([*said, "Your labels are safe."]) if said else ""
        self.banners.tell("files", text, {"Relink…": self._relink}, closable=False)
        self._show_encoding()

    def _relink(self) -> None:
        from bagstudio.gui.dialogs.bagging.relink import RelinkDialog

        dialog = RelinkDialog(self.session, self._report, self.banners.window())
        dialog.finished.connect(self._start_file_check)
        present(dialog)

    def _on_change(self) -> None:
        trouble = self.session.encoding.stopped or self.session.training.problem
        if trouble not in ("", self._trouble):
            # A file may have moved or changed while the project was open.
            self._start_file_check()
        self._trouble = trouble
        self._show_encoding()

    def _show_encoding(self) -> None:
        encoding, text = self.session.encoding, ""
        actions: Actions = {}
        medium = self.session.medium
        if self._report:
            pass
        elif (download := encoding.download) is not None:
            text = (
                f"{download.request} Your {medium.inputs_noun} stay on this computer. "
                "The basic encoder needs none, but finds less."
            )
            actions = {"Download": partial(encoding.resume, download=True)}
            if not self.session.training.applied:
                actions = {**actions, "Use basic": self.label_actions.use_basic_encoder}
        elif len(encoding.unreadable):
            text = encoding.stopped
            remove = edits.RemoveInstances(encoding.unreadable)
            actions = {"Take them out of the project": partial(self.session.apply, remove)}
        elif text := encoding.stopped:
            actions = {
                "Resume": encoding.resume,
                f"{medium.settings_title}…": self.label_actions.change_settings,
            }
        self.banners.tell("encoding", text, actions, closable=False)
