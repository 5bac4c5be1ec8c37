"""A watcher's output folder: whose it is, and what is written to it."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.manifest import LEDGER, MANIFEST
from bagstudio.core.words import listed
from bagstudio.export.registry import export, export_ids
from bagstudio.export.results import Results
from bagstudio.model.model import Model, load_model
from bagstudio.workflow.watch.judging import Judge
from bagstudio.workflow.watch.ledger import Ledger

LOG, MODEL = "results.jsonl", "model.bagmodel"
#: The exports that make files of their own for each input file.
PER_FILE = ("overlays", "masks", "geojson", "audacity", "subtitles", "html", "sorted")
_NAMES = ("bags.csv", "instances.csv", "findings.csv", LOG, *PER_FILE)
_SHARED = "masks/classes.csv"
# It would list one file alone.
_INDEX = "html/index.html"
_STAGING = ".staging"


class OtherRunError(WriteError):
    """An output folder holds the verdicts of another model, or of other settings."""


def offered_exports(judge: Judge) -> list[str]:
    """The exports that a watcher can write with this model."""
    offered = (*judge.medium.exports, *["sorted"] * judge.can_sort)
    return [name for name in PER_FILE if name in offered]


def checked_exports(names: Sequence[str], judge: Judge) -> list[str]:
    ids, offered = [name for name in export_ids(names) if name != "csv"], offered_exports(judge)
    if others := [name for name in ids if name not in offered]:
        raise InputError(
            f"A watcher with this model cannot export {others[0]}. It writes "
            f"{listed(['csv', *offered])}, file by file. For a report or a workbook of a whole "
            "folder, apply the model to it."
        )
    return ids


def run_id(model: Model, options: dict[str, Any]) -> str:
    """A digest of all that decides the verdicts: the model, its thresholds and the options."""
    recipe = model.recipe.having(**DataOptions.of(options).portable().given())
    return hashlib.sha256(replace(model, recipe=recipe, held_out=None).to_bytes()).hexdigest()[:12]


def check_places(folder: Path, output: Path, model: Model) -> None:
    """Refuse an output folder that would mix with the input, or holds other results."""
    inside = folder.resolve()
    if inside == output.resolve() or any(
        inside.is_relative_to(output.resolve() / n) for n in _NAMES
    ):
        raise WriteError(
            f"Results in {output} would lie among the watched files. Choose another folder for "
            "them; a new one inside the watched folder will do."
        )
    if (output / LEDGER).exists():
        return
    taken = [name for name in (*_NAMES, MANIFEST) if (output / name).exists()]
    if (output / MODEL).exists() and not _holds(output / MODEL, model):
        taken.append(MODEL)
    if not taken and output.resolve().is_relative_to(inside) and output.is_dir():
        # A watcher does not look into its output, so these files would never be judged.
        taken = [path.name for path in output.iterdir() if path.name not in (MODEL, LEDGER)]
    if taken:
        raise WriteError(
            f"{output} already holds {taken[0]}, which no watcher wrote. Nothing was changed. "
            "Choose a new folder for the results."
        )


def claim(ledger: Ledger, model: Model, run: str) -> None:
    """Tie the output folder to one model with its settings, and keep a copy of the model in it."""
    output, earlier = ledger.path.parent, ledger.fact("run")
    if earlier not in (None, run) and (ledger.fact("totals") or {}).get("judged"):
        raise OtherRunError(
            f"{output} holds the results of another model, or of other thresholds or options. "
            f"Choose a new folder for these, or go on as before with {output / MODEL}."
        )
    if earlier != run or not (output / MODEL).exists():
        if not _holds(output / MODEL, model):
            model.save(output / MODEL)
        with ledger.transaction():
            ledger.set_fact("run", run)


def write_exports(ledger: Ledger, results: Results, names: Sequence[str]) -> list[str]:
    """Write one file's exports, and give their paths in the output folder.

    They replace only what the ledger does not list, which an interrupted attempt left there.
    """
    if not names:
        return []
    output, written = ledger.path.parent, list[str]()
    shutil.rmtree(staging := output / _STAGING, ignore_errors=True)
    for staged in export(results, staging, names):
        wanted = staged.relative_to(staging)
        if wanted.as_posix() == _INDEX:
            continue
        others = (wanted.with_stem(f"{wanted.stem}_{number}") for number in count(2))
        name = wanted.as_posix()
        while name != _SHARED and (ledger.is_exported(name) or name in written):
            name = next(others).as_posix()
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        if name != _SHARED or not (output / name).exists():
            staged.replace(output / name)
        written += [name] * (name != _SHARED)
    shutil.rmtree(staging, ignore_errors=True)
    return written


def json_line(line: dict[str, Any]) -> bytes:
    return json.dumps(line).encode() + b"\n"


def _holds(path: Path, model: Model) -> bool:
    try:
        return load_model(path).to_bytes() == model.to_bytes()
    except InputError:
        return False
