"""What the window calls each option: on its control, and in a remedy that names it."""

from typing import Any

from bagstudio.core.messages import Option, worded
from bagstudio.core.targets.registry import TARGETS
from bagstudio.core.words import quoted

# A column's roles, each with its title and its meaning.
ROLES = {
    "feature": ("Feature", "A measurement that methods learn from, or a signal's channel"),
    "category": ("Category", "A feature whose cells are names, such as colours"),
    "text": ("Running text", "A feature whose cells are sentences"),
    "bag": ("Bag", "Rows that share it form a bag; select several columns to combine them"),
    "label": ("Label", "The bag's class, set of classes or proportions"),
    "instance_label": ("Instance label", "The row's own class, to train on"),
    "truth": ("Truth", "The row's own class, used only for scoring"),
    "group": ("Group", "Bags that share it are never split between training and testing"),
    "id": ("Id", "The row's name"),
    "order": ("Order", "The row's place in its bag's sequence, or a signal's time"),
    "image_column": ("Image", "The file of the image that the row lies on"),
    "place": ("Position", "The row's x and y on its image, and perhaps a width and a height"),
    "ignore": ("Ignored", "Not a feature; carried along into the exported predictions"),
}
IMPORT_TITLES = {
    "sheet": "Sheet",
    "separator": "Separator",
    "encoding": "Encoding",
    "decimal": "Decimal mark",
    "header_row": "Column names",
    "as_": "Read as",
    "bag": "Bags",
    "bag_length": "Bag length",
    "rate": "Samples a second",
    "labels": "Labels file",
    "label": "Label column",
    "label_kind": "Labels are",
    "grades": "Order of the grades",
    "total": "Counts out of",
    "cutoff": "Cut-off",
    "background": "Background",
    "group": "Keep together",
    "links": "Links file",
    "events": "Events file",
    "events_as": "Events are",
    "image_folder": "Images folder",
    "masks": "Truth masks",
    "shapes": "Drawn shapes",
    "shapes_as": "Shapes are",
}
IMAGE_TITLES = {
    "instances": "Instances",
    "objects": "Label masks",
    "tile": "Tile size",
    "microns_per_pixel": "Microns per pixel",
    "glass": "Leave out the empty glass",
    "channels": "Channels",
    "intensity": "Black and white",
    "encoder": "Encoder",
    "weights": "Local weights",
}
STRETCH_TITLES = {
    "window": "Window length",
    "passages": "Instances",
    "max_frequency": "Highest frequency",
    "encoder": "Encoder",
}
INSPECTION_TITLES = {"mm_per_pixel": "Scale", "min_size": "Least size", "region": "Search region"}
VALUE_TITLES: dict[str, dict[Any, str]] = {
    "decimal": {".": "Point", ",": "Comma"},
    "as_": {"table": "A table", "document": "Documents", "signal": "A signal"},
    "events_as": {"labels": "Labels to train on", "truth": "Truth, for scoring"},
    "bag": {"none": "One for each row"},
    "group": {"none": "Nothing"},
    "label_kind": {kind: title for target in TARGETS for kind, title in target.label_kinds},
    "shapes_as": {"labels": "Labels to train on", "truth": "Truth, for scoring", "bags": "Bags"},
}
IN_SETTINGS = " in the settings of the menu Bags"
IMPORT_LABELS = "Import labels…"
REMOVE = "Remove"
APPLY_ANYWAY = "Apply anyway"


def in_window(*texts: str) -> str:
    """Sentences as one paragraph, with the options of messages named as the window's controls."""
    return " ".join(worded(text, as_control) for text in texts if text)


def button_title(option: Option) -> str:
    """The import dialog's button that gives an option its value, or "" if there is none."""
    if option.value is None:
        return ""
    cell = quoted(str(option.value))
    kind = VALUE_TITLES["label_kind"].get(option.value, "")
    return {
        "as_": f"Read as {VALUE_TITLES['as_'].get(option.value, '').lower()}",
        "missing": f"Read {cell} as missing",
        "category": f"Read {cell} as categories",
        "ignore": f"Ignore {cell}",
        "instance_label": f"Read {cell} as instance labels",
        "label": f"Label by {cell}",
        "label_kind": f"Read as {kind[:1].lower()}{kind[1:]}",
        "total": f"Counts out of {cell}",
        "cutoff": f"Cut off at the median, {str(option.value).removesuffix('.0')}",
        "decimal": f"The decimal mark is a {'point' if option.value == '.' else 'comma'}",
    }.get(option.name, "")


def as_control(option: Option) -> str:
    name, value = option.name, option.value
    match name, value:
        case "label|labels" | "label|labels|instance_label", _:
            return f"“{IMPORT_LABELS}”"
        case "labels" | "masks" | "shapes" | "events", "none":
            return f"“{REMOVE}” beside “{IMPORT_TITLES[name]}”"
        case "mm_per_pixel" | "min_size" | "region", _:
            return f"“{INSPECTION_TITLES[name]}”"
        case "glass", "keep":
            return f"unticking “{IMAGE_TITLES[name]}” in Image settings"
        case "accept_shift", _:
            return f"“{APPLY_ANYWAY}”"
        case "place", "none":
            return "another role for the column"
        case "missing", _:
            return f"“{button_title(option)}”"
    setting = "" if value is None else f": {VALUE_TITLES.get(name, {}).get(value, value)}"
    if name in IMPORT_TITLES:
        return f"“{IMPORT_TITLES[name]}{setting}”"
    if name in STRETCH_TITLES:
        return f"“{STRETCH_TITLES[name]}{setting}”{IN_SETTINGS}"
    if name in IMAGE_TITLES:
        return f"“{IMAGE_TITLES[name]}{setting}”{IN_SETTINGS}"
    return f"the role {ROLES[name][0]}" if name in ROLES else option.as_keyword()
