"""Messages from below the window name flags of the command line. Here they name its controls."""

import re

_SETTINGS = "in Image settings"
_CONTROLS = {
    "bag": "“Bags”",
    "label": "“Label column”",
    "labels": "“Labels file”",
    "label-kind": "“Labels are”",
    "cutoff": "“Cut-off”",
    "background": "“Background”",
    "group": "“Keep together”",
    "links": "“Links file”",
    "image-folder": "“Images folder”",
    "masks": "“Truth masks”",
    "shapes": "“Drawn shapes”",
    "sheet": "“Sheet”",
    "separator": "“Separator”",
    "encoding": "“Encoding”",
    "decimal": "“Decimal mark”",
    "header-row": "“Column names”",
    "feature": "the role Feature",
    "category": "the role Category",
    "text": "the role Running text",
    "ignore": "the role Ignored",
    "id": "the role Id",
    "order": "the role Order",
    "place": "the role Position",
    "truth": "the role Truth",
    "image-column": "the role Image",
    "instance-label": "the role Instance label",
    "tile": f"“Tile size” {_SETTINGS}",
    "objects": f"“Label masks” {_SETTINGS}",
    "channels": f"“Channels” {_SETTINGS}",
    "intensity": f"“Black and white” {_SETTINGS}",
    "weights": f"“Local weights” {_SETTINGS}",
}
_FLAG = rf"--({'|'.join(_CONTROLS)})(?![\w-])"
# Where a control's name alone would not make a sentence.
_PHRASES = {
    r" \(--(bag|feature)\)": "",
    r"Mark it in the list of classes, or give --background .*": "Mark it in the list of classes.",
    r", or give --background\.": ".",
    r" in the window, or give --label.*": " with the number keys, or import labels.",
    r"Give --label or --labels\b": "Import labels",
    r" \(--label or --labels\)| \(--instance-label\)": "",
    r"Give --truth or --masks\.": (
        "Open the data again, and give a column the role Truth, or choose “Truth masks”."
    ),
    r"(?:Give )?(--[a-z-]+) none (turns|to turn) this off": r"\1 changes this",
    r"--glass keep takes all of it": (
        f"to take all of it, untick “Leave out the empty glass” {_SETTINGS} and add it again"
    ),
    r"--encoder basic": "the basic encoder",
    r"([Gg]ive|use) --(label|bag) folder": r"set --\2 to folder",
    r"--label folder": "Taking folders as classes",
    r"give --label-kind (class|count)": r"set --label-kind to \1",
    r"such as --(cutoff|intensity)": "such as",
    r", with --decimal \. or --decimal ,": ", under “Decimal mark”.",
    r"Give (--[a-z-]+) one of": r"Set \1 to one of",
}


def in_window_words(message: str) -> str:
    if "--" not in message:
        return message
    for pattern, words in _PHRASES.items():
        message = re.sub(pattern, words, message)
    return re.sub(rf"(?<![^\s(]){_FLAG}", lambda found: _CONTROLS[found[1]], message)
