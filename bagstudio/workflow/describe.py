"""Data, models and methods described as JSON."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.media import medium_name
from bagstudio.core.targets.registry import MISSING, TARGETS
from bagstudio.learn import registry
from bagstudio.learn.advice import check_labels, recommend, scenario_id
from bagstudio.learn.own import plain_settings
from bagstudio.migrations import MODEL_FORMAT
from bagstudio.model.file import is_model
from bagstudio.model.identity import model_id
from bagstudio.model.model import Model, load_model
from bagstudio.workflow.open import AnyPath, open_data


def describe(subject: AnyPath | Dataset | Model, **options: Any) -> dict[str, Any]:
    """Summarise data or a model, as ``bagstudio info --json`` does. Nothing is encoded.

    Parameters
    ----------
    subject : Dataset, Model or the path of either
    **options
        Data options, as in ``read``.

    Returns
    -------
    dict

    Examples
    --------
    >>> describe("sample:musk")["classes"]
    {'musk': 47, 'non-musk': 45}
    """
    if not isinstance(subject, Dataset | Model) and is_model(Path(subject)):
        subject = load_model(subject)
    if isinstance(subject, Model):
        return _describe_model(subject)
    return _describe_data(open_data(subject, options).dataset)


def _describe_data(dataset: Dataset) -> dict[str, Any]:
    """``classes`` counts the bags whose own label, or else an instance's, has the class."""
    labels, bags = dataset.labels, dataset.bags
    held = labels.held() > 0
    advice = recommend(labels, bags, dataset.background)
    return {
        "medium": dataset.medium,
        "bags": len(dataset),
        "instances": bags.n_instances,
        "features": len(dataset.columns),
        "classes": dict(zip(dataset.classes, held.sum(axis=0).tolist(), strict=True)),
        "background": dataset.background,
        "labels": {
            **{t.name: int((labels.kinds == t.code).sum()) for t in (MISSING, *TARGETS)},
            "instance": int((labels.instances >= 0).sum()),
        },
        "grades": list(labels.grades),
        "truth": 0 if dataset.truth is None else int((dataset.truth.codes >= 0).sum()),
        "groups": None if bags.groups is None else len(np.unique(bags.groups)),
        "group_source": dataset.group_source,
        "links": 0 if bags.links is None else len(bags.links),
        "suggested": asdict(advice),
        "options": dataset.recipe.given(),
        "notes": [*dataset.notes, *conflict_notes(dataset, advice.assumption)],
    }


def conflict_notes(dataset: Dataset, assumption: str) -> list[str]:
    """A sentence about labels that contradict the assumption, if any do."""
    conflicts = check_labels(dataset.labels, assumption, dataset.background)
    if not conflicts:
        return []
    more = f" So do {len(conflicts) - 1} more bags." if conflicts[1:] else ""
    name = dataset.bag_names[conflicts[0].bag]
    return [f"Against the assumption {assumption}: '{name}' {conflicts[0].message}{more}"]


def _describe_model(model: Model) -> dict[str, Any]:
    return {
        "format": MODEL_FORMAT,
        "model_id": model_id(model),
        **plain_settings(model.settings),
        "description": model.describe(),
        "medium": medium_name(model.recipe),
        "classes": list(model.classes),
        "background": model.background,
        "target": model.quantity,
        "features": len(model.columns),
        "recipe": model.recipe.given(),
        "thresholds": asdict(model.thresholds),
        "held_out": model.held_out,
        "contains_training_instances": model.learner.fitted_info.stores_instances,
    }


def list_methods(scenario: str | None = None) -> list[dict[str, Any]]:
    """List the learning methods, as ``bagstudio methods --json`` does.

    Parameters
    ----------
    scenario : str, optional
        List only the methods for this scenario.

    Returns
    -------
    list of dict
        Each method's id, what it suits, and its parameters.

    Examples
    --------
    >>> ids = [method["id"] for method in list_methods("MI-SI")]
    """
    return [
        {
            "id": info.id,
            "name": info.name,
            "summary": info.summary,
            "scenarios": list(info.scenarios),
            "assumptions": list(info.assumptions),
            "labels": list(info.labels),
            "instances": info.instances,
            "parameters": {
                name: {
                    "default": declared.default,
                    "allowed": declared.allowed,
                    "help": declared.help,
                }
                for name, declared in registry.learner_class(info.id).parameters().items()
            },
        }
        for info in registry.list_methods(scenario_id(scenario))
    ]
