"""The fields for the image options. Only those that apply to these images are shown."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.gui.option_names import IMAGE_TITLES
from bagstudio.gui.widgets.basic import button, combo, named
from bagstudio.gui.widgets.layouts import form_on, hbox
from bagstudio.gui.widgets.text import ElidedLabel, tooltip
from bagstudio.media.images.encoders.catalogue import DEFAULT
from bagstudio.media.images.io.intensity import COLOUR, FULL
from bagstudio.media.images.io.scale import MAX_MICRONS, MIN_MICRONS
from bagstudio.media.images.options import ImageOptions, is_onnx_file
from bagstudio.media.images.recipe import MAX_TILE, MIN_TILE, WHOLE, default_tile
from bagstudio.media.recordings.video.sampling import MAX_WINDOW, MIN_WINDOW

OWN = "own"
KINDS = {
    "tiles": ("Square tiles", "About the size of the smallest thing to find."),
    "superpixels": ("Superpixels", "Small regions that follow the picture's edges."),
    "objects": ("Objects from label masks", "Each numbered object, such as a cell."),
    WHOLE: ("The whole image", "For bags of several images."),
}
FRAME_KINDS = {"tiles": KINDS["tiles"], WHOLE: ("Whole frames", "They tell when, but not where.")}
ENCODERS = {
    DEFAULT: ("Most accurate (dinov2-registers)", "A pretrained network, the best on real photos."),
    "dinov2-small": ("Plain DINOv2 (dinov2-small)", "As fast, but less exact about small things."),
    "resnet18": ("Faster (resnet18)", "A smaller network, about twice as fast."),
    "basic": ("Fastest (basic)", "Colour and texture, without a download."),
    OWN: ("Your own ONNX file", "It gets RGB, standardised as for ImageNet."),
}


class PathField(QWidget):
    """A path to type or to browse for: a file that fits ``pattern``, or without one a folder."""

    def __init__(self, name: str, text: str | None, pattern: str = "", empty: str = "") -> None:
        super().__init__()
        self._name, self._pattern = name, pattern
        self.line = named(QLineEdit(text or "", placeholderText=empty), name)
        browse = button("Browse…")
        browse.setAutoDefault(False)
        browse.clicked.connect(self._browse)
        hbox(self.line, browse, on=self)

    def path(self) -> str | None:
        return self.line.text().strip().strip('"') or None

    def _browse(self) -> None:
        if self._pattern:
            path = QFileDialog.getOpenFileName(self, self._name, self.line.text(), self._pattern)[0]
        else:
            path = QFileDialog.getExistingDirectory(self, self._name, self.line.text())
        if path:
            self.line.setText(path)


class ImageForm(QWidget):
    changed = Signal()

    def __init__(
        self, images: Sequence[Source], options: ImageOptions, window: float | None = None
    ) -> None:
        """``window`` is the seconds between the images, if they are sampled from videos."""
        super().__init__()
        self._filmed = window is not None
        self.interval = QDoubleSpinBox(
            decimals=3, minimum=MIN_WINDOW, maximum=MAX_WINDOW, singleStep=0.25, suffix=" s"
        )
        self.interval.setValue(window or 1)
        self.interval.setToolTip(tooltip("What is in view for less time than this may be missed."))
        self._given = options
        self._slides = any(ref.slide for ref in images)
        self._measured = any(ref.microns_per_pixel for ref in images)
        own = is_onnx_file(options.encoder)
        kinds = {kind: KINDS[kind] for kind in ("tiles", WHOLE)} if self._slides else KINDS
        kinds = FRAME_KINDS if self._filmed else kinds
        self._kinds = kinds
        self.kind = _choice(
            "instances", kinds, WHOLE if options.tile == WHOLE else options.instances
        )
        self.encoder = _choice("encoder", ENCODERS, OWN if own else options.encoder)
        suggested = default_tile(images, options.microns_per_pixel)
        self.tile = QSpinBox(minimum=MIN_TILE, maximum=MAX_TILE, singleStep=4, suffix=" pixels")
        self.tile.setValue(options.tile if isinstance(options.tile, int) else suggested)
        self.tile.setToolTip(tooltip(f"For images of this size, {suggested} is usual."))
        self.objects = PathField("Folder of label masks", options.objects)
        self.network = PathField(
            "ONNX file", (options.weights or options.encoder) if own else None, "*.onnx"
        )
        self.weights = PathField(
            IMAGE_TITLES["weights"], None if own else options.weights, "*.safetensors", "Optional"
        )
        self.microns = QDoubleSpinBox(
            decimals=4, minimum=MIN_MICRONS, maximum=MAX_MICRONS, singleStep=0.25
        )
        self.microns.setValue(options.microns_per_pixel or 0.5)
        self._microns_shown = self.microns.value()
        self.microns.setToolTip(
            tooltip("Tile sizes count at this resolution on every image. A 20× scan has about 0.5.")
        )
        self.glass = QCheckBox(IMAGE_TITLES["glass"])
        self.glass.setChecked(options.glass != "keep")
        self.channels = _list_field(options.channels, COLOUR, "All; or some, such as 1, 3")
        self.intensity = _list_field(options.intensity, FULL, "From the images; or such as 0:4095")
        self.intensity.setToolTip(
            tooltip("The values of black and white: one range, or one for each channel.")
        )
        self._kind_help, self._encoder_help = (ElidedLabel("", "muted") for _ in range(2))
        self._lay_out()
        for box in (self.kind, self.encoder):
            box.currentIndexChanged.connect(self._update)
        for spin in (self.tile, self.microns, self.interval):
            spin.valueChanged.connect(self._update)
        for field in (self.objects, self.network, self.weights):
            field.line.textChanged.connect(self._update)
        self.glass.toggled.connect(self._update)
        self.channels.textEdited.connect(self.intensity.clear)
        for line in (self.channels, self.intensity):
            line.textChanged.connect(self._update)
        self._update()

    def options(self) -> ImageOptions:
        """What the fields say; an empty one is left to be guessed."""
        given, kind, encoder = self._given, self.kind.currentData(), self.encoder.currentData()
        weights = self.weights.path() if self.weights.isVisibleTo(self) else None
        if encoder == OWN:
            encoder = self.network.path()
            if not is_onnx_file(encoder):
                raise InputError("Choose a file whose name ends in .onnx.")
        if kind == "objects" and self.objects.path() is None:
            raise InputError("Choose the folder with a label mask for each image.")
        channels = tuple(self.channels.text().replace(",", " ").split())
        intensity = tuple(self.intensity.text().replace(",", " ").split())
        untouched = self.microns.value() == self._microns_shown
        return replace(
            given,
            encoder=encoder,
            encoder_sha256=None,
            weights=weights,
            tile=WHOLE if kind == WHOLE else self.tile.value(),
            instances="tiles" if kind == WHOLE else kind,
            objects=self.objects.path() if kind == "objects" else None,
            channels=channels or (COLOUR if given.channels == COLOUR else ()),
            intensity=intensity or (FULL if given.intensity == FULL else ()),
            microns_per_pixel=given.microns_per_pixel if untouched else self.microns.value(),
            glass=None if self.glass.isChecked() else "keep",
        )

    def _lay_out(self) -> None:
        self._rows = form_on(self)
        for title, field in (
            ("A frame every", self.interval),
            (IMAGE_TITLES["instances"], self.kind),
            ("", self._kind_help),
            (IMAGE_TITLES["objects"], self.objects),
            (IMAGE_TITLES["tile"], self.tile),
            (IMAGE_TITLES["microns_per_pixel"], self.microns),
            ("", self.glass),
            (IMAGE_TITLES["channels"], self.channels),
            (IMAGE_TITLES["intensity"], self.intensity),
            (IMAGE_TITLES["encoder"], self.encoder),
            ("", self._encoder_help),
            ("File", self.network),
            (IMAGE_TITLES["weights"], self.weights),
        ):
            self._rows.addRow(title, field)

    def _update(self) -> None:
        kind, encoder = self.kind.currentData(), self.encoder.currentData()
        self._kind_help.setText(self._kinds[kind][1])
        self._encoder_help.setText(ENCODERS[encoder][1])
        for field, applies in (
            (self.interval, self._filmed),
            (self.objects, kind == "objects"),
            (self.tile, kind != WHOLE),
            (self.microns, self._measured and kind != WHOLE),
            (self.glass, self._slides and kind != WHOLE),
            (self.intensity, self._given.intensity != FULL),
            (self.network, encoder == OWN),
            (self.weights, encoder not in (OWN, "basic")),
        ):
            self._rows.setRowVisible(field, applies)
        self.changed.emit()


def _list_field(values: tuple[str, ...], usual: tuple[str, ...], empty: str) -> QLineEdit:
    return QLineEdit("" if values == usual else ", ".join(values), placeholderText=empty)


def _choice(option: str, choices: dict[str, tuple[str, str]], chosen: str | None) -> QComboBox:
    box = combo(IMAGE_TITLES[option])
    for key, (title, _) in choices.items():
        box.addItem(title, key)
    box.setCurrentIndex(max(box.findData(chosen), 0))
    return box
