"""The hidden list of the files that bagstudio wrote into a folder.

It tells an export from the user's own files, so that only the former is replaced, and only the
latter are read as data.
"""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile

MANIFEST = ".bagstudio-export.json"
#: The record of a watcher. A folder that has one holds only results.
LEDGER = ".bagstudio-watch.db"
SIGNATURE = "bagstudio"
# How exports begin, for folders without a manifest, such as those of release 0.1.
_BEGINNINGS = {
    "bags.csv": rb"bag,prediction,.*,instances,status,unusual(,(verdict|label|group|model_id))*\n",
    "findings.csv": rb"bag,finding,class,p,.*\n",
    "instances.csv": rb"bag,instance,(prediction,.*,|x,y,width,height,(.*,)?)?status(,[^\r\n]*)?\n",
    "folds.csv": rb"bag,group,fold\n",
    "classes.csv": rb"value,class\n",
    "comparison.csv": rb"(data,)?method,scenario,assumption,metric,score,low,high,seconds,leader,",
    "label-kinds.csv": rb"labels,scenario,count,bag_auc,instance_auc\n",
    "scores.json": rb'(?s)(?=.*\n  "headline": )(?=.*\n  "assumption": )\{\r?\n  "',
    ".html": rb'(?s)<!doctype html>.*<p class="note">Made by bagstudio on ',
    ".png": rb"(?s)\x89PNG.{,2048}Software\0bagstudio",
    ".tif": rb"(?s)(II|MM).{,2048}bagstudio\0",
    ".arff": rb"@relation bags\n@attribute bag_id \{'",
    ".geojson": rb'\{"type":"FeatureCollection","features":\[\{"type":"Feature","geometry":',
}
_GEOJSON_END = rb'"measurements":\{"(Probability|Score): .*\}\}\}\]\}\Z'
_EDITED_TABLE = (
    rb"\W*(bag\W+(prediction|finding\W|group\W+fold|instance\W+(prediction|status|x\W))|method\W)"
)
_SAMPLED_BYTES = 1 << 16


@dataclass(frozen=True)
class Entry:
    """A file as it was written.

    ``kind`` names the set of files that are replaced together, and is empty for a file on its own.
    ``result`` identifies what the set shows. ``is_data`` marks a conversion of data that lies
    elsewhere, which may be read with the rest of its folder.
    """

    size: int
    sha256: str
    kind: str = ""
    result: str = ""
    is_data: bool = False

    def matches(self, path: Path) -> bool:
        """Whether the file is still as it was written."""
        return path.is_file() and path.stat().st_size == self.size and sha256(path) == self.sha256


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> dict[str, Entry]:
    """The entries by relative path. A missing or damaged manifest lists nothing."""
    with suppress(OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        files = json.loads((folder / MANIFEST).read_bytes())["files"]
        return {name: Entry(**entry) for name, entry in files.items() if _stays_inside(name)}
    return {}


def write_manifest(entries: dict[str, Entry], path: Path) -> None:
    files = {name: asdict(entry) for name, entry in entries.items()}
    path.write_text(json.dumps({"format": 1, "files": files}, indent=1), encoding="utf-8")


def exports_among(folder: Path, names: list[str]) -> set[Path]:
    """The exports in a folder that holds the files ``names``, and those it lists in subfolders."""
    entries = read_manifest(folder) if MANIFEST in names else {}
    listed = {folder / name: entry for name, entry in entries.items() if not entry.is_data}
    found = {path for path, entry in listed.items() if _is_still_an_export(path, entry)}
    unlisted = (folder / name for name in names if name in (*_BEGINNINGS, "predictions.xlsx"))
    found |= set(filter(looks_exported, unlisted))
    if "bags.csv" in names and not entries:
        found |= set(filter(looks_exported, folder.glob("geojson/**/*.geojson")))
    return found


def looks_exported(path: Path) -> bool:
    """Whether a file that no manifest lists has the content of one of bagstudio's exports."""
    try:
        if path.name == "predictions.xlsx":
            return _is_our_workbook(path)
        beginning = _BEGINNINGS.get(path.name) or _BEGINNINGS.get(path.suffix)
        if beginning is None or not path.is_file():
            return False
        with path.open("rb") as file:
            if not re.match(beginning, file.read(_SAMPLED_BYTES)):
                return False
            if path.suffix == ".geojson":
                file.seek(max(path.stat().st_size - 4096, 0))
                return bool(re.search(_GEOJSON_END, file.read()))
    except (OSError, BadZipFile, KeyError):
        return False
    # Anyone might give a table these two headers.
    if path.name == "folds.csv":
        return looks_exported(path.with_name("scores.json"))
    if path.name == "classes.csv":
        return any(map(looks_exported, path.parent.rglob("*.[pt][ni][gf]")))
    return True


def _is_still_an_export(path: Path, entry: Entry) -> bool:
    """Edited results are still results, but other content under their name is the user's data."""
    with suppress(OSError), path.open("rb") as file:
        edited = path.name == "predictions.xlsx" or re.match(_EDITED_TABLE, file.read(64))
        return bool(edited) or entry.matches(path)
    return False


def _is_our_workbook(path: Path) -> bool:
    """A spreadsheet program that saves the workbook again adds a table of shared strings."""
    with ZipFile(path) as book:
        titles = rb"<vt:lpstr>Bags</vt:lpstr><vt:lpstr>(Findings|Instances)</vt:lpstr>"
        resaved = "xl/sharedStrings.xml" in book.namelist()
        return not resaved and bool(re.search(titles, book.read("docProps/app.xml")))


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # It takes both kinds of slash, and drives.
    return bool(path.parts) and not path.anchor and ".." not in path.parts
