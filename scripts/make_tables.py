"""Rewrite the manual's tables that derive from the code: ``python scripts/make_tables.py``."""

import re
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import bagstudio.evaluate.stored  # noqa: F401  (it registers the parts of cached results)
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.learn.base import Learner
from bagstudio.learn.registry import STORED_IDS, learner_class
from bagstudio.learn.stored import PARTS, schema
from bagstudio.workflow.describe import list_methods

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def assumptions():
    rows = [
        (scenario.id, f"`{name}`", ASSUMPTIONS[name].meaning, ASSUMPTIONS[name].example)
        for scenario in SCENARIOS.values()
        for name in scenario.assumptions
    ]
    impossible = [
        f"\n{scenario.id} is impossible without an assumption. {scenario.impossible}\n"
        for scenario in SCENARIOS.values()
        if scenario.impossible
    ]
    return table(("Scenario", "Assumption", "Meaning", "Example"), rows) + "".join(impossible)


def methods():
    rows = [
        (
            f"`{method['id']}`",
            method["summary"],
            *(", ".join(method[key]) for key in ("scenarios", "assumptions", "labels")),
            method["instances"],
        )
        for method in list_methods()
    ]
    return table(("Id", "What it is", "Scenarios", "Assumptions", "Labels", "Instances"), rows)


def parameters():
    users = {}
    for method in list_methods():
        for name, declared in method["parameters"].items():
            default = "auto" if declared["default"] is None else str(declared["default"]).lower()
            row = (f"`{name}`", default, declared["allowed"], declared["help"])
            users.setdefault(row, []).append(f"`{method['id']}`")
    rows = [(row[0], ", ".join(ids), *row[1:]) for row, ids in sorted(users.items())]
    return table(("Parameter", "Methods", "Default", "Allowed", "Meaning"), rows)


def type_name(annotation):
    """A stored field's type, with each part under its tag, so that no class's name matters."""
    origin, args = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return " or ".join(map(type_name, args))
    if origin is Literal:
        return " or ".join(f'"{arg}"' for arg in args)
    if origin is not None and origin.__name__ == "ndarray":
        return "array"
    if origin is not None:
        return f"{origin.__name__.lower()}[{', '.join(map(type_name, args))}]"
    if getattr(annotation, "_is_protocol", False):
        return "part"
    names = {kind: tag for tag, kind in PARTS.items()}
    names |= {NoneType: "null", ...: "...", Any: "any", Learner: "learner"}
    return names.get(annotation) or annotation.__name__


def schemas():
    def listed(kind, inherited=()):
        fields = sorted(item for item in schema(kind).items() if item[0] not in inherited)
        return "; ".join(f"`{name}`: {type_name(annotation)}" for name, annotation in fields)

    def settable(kind, inherited=()):
        return ", ".join(f"`{name}`" for name in sorted(kind().get_params().keys() - {*inherited}))

    learners = [("every method", settable(Learner), listed(Learner))]
    for method in sorted(STORED_IDS):
        kind = learner_class(method)
        row = settable(kind, Learner().get_params()), listed(kind, schema(Learner))
        learners.append((f"`{method}`", *row))
    parts = [(f"`{tag}`", listed(kind)) for tag, kind in sorted(PARTS.items())]
    methods = table(("Method", "Parameters", "Fitted fields"), learners)
    return f"{methods}\n{table(('Part', 'Fields'), parts)}"


def regenerated(text):
    makers = {maker.__name__: maker for maker in (assumptions, methods, parameters, schemas)}
    return _BLOCK.sub(lambda found: f"{found[1]}\n{makers[found[2]]()}\n{found[3]}", text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        if (new := regenerated(old)) != old:
            page.write_text(new, encoding="utf-8")
