"""Rewrite the manual's tables that derive from the code: ``python scripts/make_tables.py``."""

import re
from pathlib import Path

from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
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


def regenerated(text):
    makers = {maker.__name__: maker for maker in (assumptions, methods, parameters)}
    return _BLOCK.sub(lambda found: f"{found[1]}\n{makers[found[2]]()}\n{found[3]}", text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        if (new := regenerated(old)) != old:
            page.write_text(new, encoding="utf-8")
