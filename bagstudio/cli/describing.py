"""The commands that show or copy what there is: samples, methods, info and convert."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bagstudio.cli.options import Data, Json, Scenario, reads_data
from bagstudio.cli.output import aligned, show, tell
from bagstudio.core.words import shortened


def samples(
    copy: Annotated[
        tuple[str, Path] | None, typer.Option(metavar="NAME DIR", help="Copy a sample's files.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the samples, or copy one. DATA may be sample:NAME."""
    from bagstudio.workflow.samples import copy_sample, list_samples

    if copy is not None:
        folder = copy_sample(*copy)
        show({"name": copy[0], "folder": str(folder)}, [f"Copied to {folder}"], as_json)
        return
    listed = list_samples()
    rows = [
        [sample[key] for key in ("name", "scenario", "assumption", "title")] for sample in listed
    ]
    show(listed, aligned(rows), as_json)


def methods(
    method: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Show this method's parameters.")
    ] = None,
    scenario: Scenario = None,
    as_json: Json = False,
) -> None:
    """List the methods, or show one with its parameters."""
    from bagstudio.learn.registry import learner_class
    from bagstudio.workflow.describe import list_methods

    listed = list_methods(scenario)
    if method is None:
        rows = [(entry["id"], ", ".join(entry["scenarios"]), entry["name"]) for entry in listed]
        show(listed, [*aligned(rows), "", "For its parameters: bagstudio methods ID"], as_json)
        return
    wanted = learner_class(method).info.id
    listed, lines = [entry for entry in listed if entry["id"] == wanted], []
    for entry in listed:
        lines += [f"{entry['name']}: {entry['summary']}", ""]
        lines += aligned(
            [(k, _plain(entry[k])) for k in ("scenarios", "assumptions", "labels", "instances")]
        )
        for name, declared in entry["parameters"].items():
            default = "auto" if declared["default"] is None else declared["default"]
            lines += [
                "",
                f"--set {name}={default}  ({declared['allowed']})",
                f"  {declared['help']}",
            ]
    show(listed, lines, as_json)


@reads_data
def info(data: Data, as_json: Json = False, *, options: dict[str, Any]) -> None:
    """Describe data, or a model file."""
    from bagstudio.model.summary import score_table
    from bagstudio.workflow.describe import describe

    result = describe(data, **options)
    if "held_out" in result:
        scores = result["held_out"]
        lines = _lines({**result, "held_out": scores["headline"] if scores else "not scored"})
        lines += ["", *aligned(score_table(scores))] if scores else []
        if result["contains_training_instances"]:
            lines += ["", "This model contains training instances. Share it as you would the data."]
    else:
        advice = "{scenario}, {assumption}. {reason}".format(**result["suggested"])
        kinds = {kind: count for kind, count in result["labels"].items() if count}
        lines = _lines({**result, "labels": kinds, "suggested": advice, "notes": None})
        lines += result["notes"]
    show(result, lines, as_json)


@reads_data
def convert(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=".csv or .arff")],
    as_json: Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Write data as a tidy CSV file, or as ARFF for Weka."""
    from bagstudio.workflow import export
    from bagstudio.workflow.open import read

    dataset = read(data, **options)
    tell(dataset.notes)
    export.convert(dataset, output)
    show({"files": [str(output)]}, [f"Wrote {output}"], as_json)


def _lines(result: dict[str, Any]) -> list[str]:
    shown = {key: value for key, value in result.items() if value or value is False}
    return aligned([(key.replace("_", " "), _plain(value)) for key, value in shown.items()])


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "default" if value is None else shortened(value)
