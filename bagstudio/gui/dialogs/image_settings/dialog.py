"""Choose the instances and the encoder, with a preview and an estimate of the cost."""

from bisect import bisect_left
from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QWidget

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.words import counted
from bagstudio.gui.dialogs.image_settings.estimate import Survey, survey
from bagstudio.gui.dialogs.image_settings.form import ImageForm
from bagstudio.gui.dialogs.image_settings.preview import PictureLabel
from bagstudio.gui.dialogs.recipe_dialog import RecipeDialog, download_words
from bagstudio.gui.option_names import in_window
from bagstudio.gui.views.loader import Loader
from bagstudio.gui.widgets.basic import button
from bagstudio.gui.widgets.layouts import STRETCH, USUAL, hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, enable, label
from bagstudio.media.encoding.medium import EncodedMedium
from bagstudio.media.images.options import ImageOptions, image_options
from bagstudio.media.lookup import medium_of


class ImageSettingsDialog(RecipeDialog):
    """A form for images or video, beside one picture that is cut as the form says."""

    def __init__(self, dataset: Dataset, parent: QWidget | None = None) -> None:
        super().__init__(dataset, parent)
        self._medium = medium = medium_of(dataset)
        self._images, self._shown = dataset.sources, 0
        self.loader = Loader(self)
        window = self.recipe.given().get("window") if medium.has_axis else None
        self.form = ImageForm(dataset.sources, image_options(self.recipe), window)
        self.preview = PictureLabel()
        self.name, self.caption = ElidedLabel(), label("", "muted")
        self.cost, self.download = label("", "heading", wrap=True), label("", "muted", wrap=True)
        self.previous = button("‹", tip="The previous image")
        self.next = button("›", tip="The next image")
        self._lay_out()

        self.previous.clicked.connect(self._back)
        self.next.clicked.connect(self._forward)
        self.form.changed.connect(self._look)
        self.loader.done.connect(self._show)
        self._look()

    def _lay_out(self) -> None:
        alone = "" if len(self._images) > 1 else "There is only one image."
        for step in (self.previous, self.next):
            step.setAutoDefault(False)
            step.setFixedWidth(36)
            enable(step, alone, step.accessibleName())
        for widget in (self.form, self.problem, self.cost, self.download):
            widget.setFixedWidth(400)
        left = vbox((self.preview, 1), hbox(self.previous, self.next, (self.name, 1), self.caption))
        right = vbox(self.form, STRETCH, self.problem, self.cost, self.download, 8, self.buttons)
        hbox((left, 1), right, on=self, spacing=18, margins=USUAL)
        self.resize(1020, 600)

    def _back(self) -> None:
        self._shown = (self._shown - 1) % len(self._images)
        self._look()

    def _forward(self) -> None:
        self._shown = (self._shown + 1) % len(self._images)
        self._look()

    def _look(self) -> None:
        self.begin_check()
        self.loader.reset()
        self.name.setText(self._images[self._shown].name)
        try:
            options = self.form.options()
        except BagstudioError as error:
            self._show(self._shown, error)
            return
        side = round(560 * self.devicePixelRatioF())
        if self._medium.has_axis:
            self.recipe = self.recipe.having(window=self.form.interval.value())
        self.loader.ask(self._shown, partial(self._survey, self.recipe, self._shown, options, side))

    def _survey(self, recipe: DataOptions, shown: int, options: ImageOptions, side: int) -> Survey:
        """Off the window's thread. Another window gives a video other frames."""
        assert isinstance(self._medium, EncodedMedium)
        images, nearest = self._medium.resampled(self._images, recipe)
        return survey(images, min(bisect_left(nearest, shown), len(images) - 1), options, side)

    def _show(self, _image: int, found: Survey | BagstudioError) -> None:
        problem = in_window(found.message) if isinstance(found, BagstudioError) else ""
        self.cost.setVisible(not problem)
        self.download.setVisible(isinstance(found, Survey) and found.download is not None)
        if isinstance(found, Survey):
            self.recipe = self.recipe.having(**vars(found.recipe))
            self.preview.show_picture(found.picture, found.caption)
            self.caption.setText("" if found.picture is None else found.caption)
            self.cost.setText(_cost(found, "frame" if self._medium.has_axis else "image"))
            if found.download is not None:
                self.download.setText(download_words(found.download, self._medium.inputs_noun))
        self.end_check(problem)


def _cost(found: Survey, noun: str) -> str:
    cost, images = found.estimate, counted(found.images, noun)
    time = counted(max(round(cost.seconds), 1), "second")
    if cost.seconds >= 7200:
        time = counted(round(cost.seconds / 3600), "hour")
    elif cost.seconds > 90:
        time = counted(round(cost.seconds / 60), "minute")
    disk = QLocale("en").formattedDataSize(
        cost.disk_bytes, 0, QLocale.DataSizeFormat.DataSizeSIFormat
    )
    if found.recipe.instances == "objects":
        return f"{images}: up to {time} to encode."
    about = "up to" if cost.at_most else "about"
    return (
        f"{images}, {about} {counted(cost.instances, 'instance')}.\n"
        f"Encoding takes {about} {time} and {disk} of disk."
    )
