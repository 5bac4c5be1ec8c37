"""The steps from format 1 to format 2."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from safetensors.numpy import load, save

_TAGS = {
    "blend": "stacked-ensemble",
    "committee": "scorer-ensemble",
    "familiar": "training-fingerprint",
    "kernel-machine": "kernel-ensemble",
    "panel": "classifier-ensemble",
    "result-testsets": "result-test-sets",
    "result-trial": "result-held-out-round",
    "scorer": "instance-scorer",
    "witness-view": "witness-features",
}
# A name after a method's id or a part's old tag is renamed only there, and a bare one everywhere.
_FIELDS = {
    "after_": "joint_calibration_",
    "always_": "in_every_bag_",
    "before_": "local_calibration_",
    "committee_": "ensemble_",
    "counts_": "k_values_",
    "cuts_": "thresholds_",
    "judged_": "n_validation_",
    "kinds_": "classifier_",
    "machine_": "ensemble_",
    "machines_": "ensembles_",
    "most_instances_": "max_instances_",
    "neighbour_words_": "neighbour_note_",
    "panel_": "ensemble_",
    "say_": "weights_",
    "seen_": "seen_classes_",
    "shares_": "k_weights_",
    "taught_": "n_train_",
    "tiles_": "smoothed_",
    "view_": "transform_",
    "auto-bags.counts_": "class_counts_",
    "auto-bags.shares_": "weights_",
    "auto-instances.chosen_": "description_",
    "familiar.prints": "hashes",
    "result-evaluation.trial": "first_round",
    "panel.blend": "stacking",
    "rounds.blends": "stages",
}
_MEMBERS = {
    "a set kernel": "set-kernel",
    "rules over concepts": "two-level",
    "a bag of words": "bag-of-words",
    "bag statistics": "statistics",
    "a MILES embedding": "miles",
    "matching of instances": "matching",
    "an instance scorer": "instance-scorer",
}
# Parameters that are new, with the values under which a method is what it was in format 1.
_PARAMS = {
    "divergence-kernel": {"base": "ridge"},
    "ica": {"variant": "stacked"},
    "mi-graph": {"base": "ridge"},
    "mi-svm": {"variant": "rare-witnesses"},
    "set-kernel": {"base": "ridge"},
    "subspace-kernel": {"base": "ridge"},
}


def model(description: dict[str, Any]) -> None:
    """Name the model's three parts, and rename what they hold."""
    names = ("preprocess", "learner", "training_fingerprint")
    description["parts"] = {"dict": dict(zip(names, description["parts"], strict=True))}
    description["counted"] = None
    for node in _objects(description["parts"]):
        _rename(node)
        if node.get("method") in _PARAMS:
            node["params"]["dict"] |= _PARAMS[node["method"]]
        if node.get("method") == "auto-bags":
            weights = node["fitted"]["dict"]["weights_"]
            weights["dict"] = {_member(key): value for key, value in weights["dict"].items()}


def slots(slots: dict[str, Any]) -> None:
    """Name the medium, and rename the slots of the preferences and the hand-made bags."""
    slots["about"][0]["medium"] = "images" if slots["images"] else "table"
    _pin_keys(slots["about"][0])
    slots["about"][0]["set_aside"] = []
    slots["label_numbers"], slots["texts/grades"] = np.full(len(slots["texts/bags"]), np.nan), ()
    slots["bag_anchors"] = slots.pop("landmarks")
    for name in [name for name in slots if name.startswith("kept/")]:
        slots[name.replace("kept/", "preferences/", 1)] = slots.pop(name)


def _pin_keys(about: dict[str, Any]) -> None:
    """The colours' order now gives the number keys, which were the background's, then by name."""
    keyed = sorted(about["classes"], key=lambda name: name != about["background"])
    about["colours"] = {name: about["colours"][name] for name in keyed}


def _store_interval(score: dict[str, Any], arrays: dict[str, Any]) -> None:
    """A score now holds its interval, which was the middle 95% of its 500 resamples."""
    samples = arrays[score["samples"]["array"]]
    if np.count_nonzero(~np.isnan(samples)) >= 250:
        low, high = np.nanquantile(samples, [0.025, 0.975]).tolist()
        score["interval"] = {"tuple": [min(low, score["value"]), max(high, score["value"])]}


def cache_entry(name: str, data: bytes) -> bytes:
    """Describe a prediction as a stored part, as scores are. A model carries its own format."""
    if name not in ("prediction", "evaluation"):
        return data
    stamp, _, content = data.partition(b"\n")
    arrays = load(content)
    if name == "evaluation":
        result = json.loads(arrays.pop("evaluation").tobytes())
    else:
        fields = json.loads(arrays.pop("about").tobytes())
        fields |= {key: {"tuple": fields[key]} for key in ("classes", "bag_names")}
        fields |= {"instance_values": None} | {key: {"array": key} for key in arrays}
        result = {"part": "result-prediction", "fields": {"dict": fields}}
    for node in _objects(result):
        _rename(node)
        if node.get("part") == "result-score":
            _store_interval(node["fields"]["dict"], arrays)
    arrays["result"] = np.frombuffer(json.dumps(result).encode(), np.uint8)
    return stamp + b"\n" + save(arrays)


def _objects(node: Any) -> Iterator[dict[str, Any]]:
    """Every learner and stored part in a description, the innermost first."""
    if isinstance(node, list):
        for item in node:
            yield from _objects(item)
    elif isinstance(node, dict):
        # The keys of a "dict" may be a user's column names, such as "part" or "method".
        yield from _objects([*node.get("dict", node).values()])
        if "method" in node or "part" in node:
            yield node


def _rename(node: dict[str, Any]) -> None:
    owner = node.get("method") or node["part"]
    fields = node["fitted" if "method" in node else "fields"]
    fields["dict"] = {
        _FIELDS.get(f"{owner}.{name}", _FIELDS.get(name, name)): value
        for name, value in fields["dict"].items()
    }
    if owner in _TAGS:
        node["part"] = _TAGS[owner]


def _member(key: str) -> str:
    title, comma, scaling = key.partition(", ")
    return _MEMBERS[title] + (f"/{scaling}" if comma else "")
