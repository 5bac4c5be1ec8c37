"""Every method, by id. A method's module is imported only when it is used."""

from importlib import import_module
from typing import Any

from bagstudio.core.errors import InputError
from bagstudio.core.taxonomy import AGGREGATES
from bagstudio.learn.base import Learner
from bagstudio.learn.info import MethodInfo

_METHODS = {
    "auto": "auto.choose:Auto",
    "joint": "methods.joint:Joint",
    "supervised": "methods.supervised:Supervised",
    "batch": "methods.collective.batch:Batch",
    "ica": "methods.collective.ica:ICA",
    "mrf": "methods.collective.mrf:MRF",
    "crf": "methods.collective.crf:CRF",
    "set-kernel": "methods.bag.set_kernel:SetKernel",
    "divergence-kernel": "methods.bag.divergence_kernel:DivergenceKernel",
    "subspace-kernel": "methods.bag.subspace_kernel:SubspaceKernel",
    "mi-graph": "methods.bag.mi_graph:MiGraph",
    "bag-knn": "methods.bag.bag_knn:BagKNN",
    "citation-knn": "methods.bag.citation_knn:CitationKNN",
    "statistics": "methods.bag.statistics:Statistics",
    "bag-of-words": "methods.bag.bag_of_words:BagOfWords",
    "dissimilarity": "methods.bag.dissimilarity:Dissimilarity",
    "miles": "methods.bag.miles:MILES",
    "attention": "methods.bag.attention:Attention",
    "two-level": "methods.bag.two_level:TwoLevel",
    "apr": "methods.witness.apr:APR",
    "diverse-density": "methods.witness.diverse_density:DiverseDensity",
    "em-dd": "methods.witness.em_dd:EMDD",
    "mi-svm": "methods.witness.mi_svm:MiSVM",
    "witness-svm": "methods.witness.witness_svm:WitnessSVM",
    "milboost": "methods.witness.milboost:MILBoost",
    "novelty": "methods.witness.novelty:Novelty",
    "witness-rate": "methods.witness.witness_rate:WitnessRate",
    "inherit": "methods.witness.inherit:Inherit",
    "mean-map": "methods.proportions.mean_map:MeanMap",
    "proportion-svm": "methods.proportions.proportion_svm:ProportionSVM",
    "vote": "methods.sets.vote:Vote",
    "pooled-distance": "methods.sets.pooled_distance:PooledDistance",
    "subset-kernel": "methods.sets.subset_kernel:SubsetKernel",
    "full-class": "methods.sets.full_class:FullClass",
}
# What ``auto`` hands each scenario to, and what learns numbers. Only model files name them.
_CHOOSERS = {
    "auto-bags": "auto.bags:AutoBags",
    "auto-instances": "auto.instances:AutoInstances",
    "auto-detector": "auto.detector:Detector",
    "auto-supervised": "auto.supervised:AutoSupervised",
    "auto-sets": "auto.sets:AutoSets",
    "regressor": "regression.regressor:Regressor",
    "counter": "counting.counter:Counter",
}
METHOD_IDS = tuple(_METHODS)
STORED_IDS = (*_METHODS, *_CHOOSERS)


def learner_class(method: str) -> type[Learner]:
    place = _METHODS.get(method) or _CHOOSERS.get(method)
    if place is None:
        raise InputError(f"There is no method '{method}'. Use one of: {', '.join(METHOD_IDS)}.")
    module, name = place.split(":")
    kind: type[Learner] = getattr(import_module(f"bagstudio.learn.{module}"), name)
    return kind


def is_built_in(kind: type[Learner]) -> bool:
    """Whether a model file can name this class, as opposed to one that a user wrote."""
    return kind.info.id in STORED_IDS and learner_class(kind.info.id) is kind


def create(method: str, **params: Any) -> Learner:
    """Return a new, unfitted learner.

    Parameters
    ----------
    method : an id from ``list_methods``.
    **params : the method's parameters, ``background`` and ``random_state``.

    Examples
    --------
    >>> create("bag-knn", k=3).k
    3
    """
    return learner_class(method)().set_params(**params)


def number_aggregates(method: str, aggregate: str | None = None) -> list[str]:
    """The aggregates under which a method learns numbers, or only the one that is asked for."""
    info = learner_class(method).info
    if "number" not in info.labels:
        able = ", ".join(other.id for other in list_methods() if "number" in other.labels)
        raise InputError(f"{method} cannot learn a count, a number or a grade. Use one of: {able}.")
    offered = [name for name in AGGREGATES if ("MI-SI" in info.serves) != (name == "none")]
    offered = list(AGGREGATES) if method == "auto" else offered
    if aggregate not in (None, *offered):
        raise InputError(
            f"{method} has no aggregate '{aggregate}'. Use one of: {', '.join(offered)}."
        )
    return offered if aggregate is None else [aggregate]


def number_methods(aggregate: str | None = None) -> list[MethodInfo]:
    """The methods that learn a count, a number or a grade, under this aggregate if one is given."""
    able = [info for info in list_methods() if "number" in info.labels]
    return [info for info in able if aggregate in (None, *number_aggregates(info.id))]


def list_methods(scenario: str | None = None, assumption: str | None = None) -> list[MethodInfo]:
    """Return the ``MethodInfo`` of each method.

    Parameters
    ----------
    scenario : only the methods that serve this: "SI-SI", "MI-MI", "MI-SI" or "SI-MI".
    assumption : and only those that serve this assumption in the scenario.

    Examples
    --------
    >>> [info.id for info in list_methods("SI-MI", "each-once")]
    ['auto', 'full-class']
    """
    found = [learner_class(method).info for method in METHOD_IDS]
    if scenario is None:
        return found
    found = [info for info in found if scenario in info.serves]
    return [info for info in found if assumption is None or assumption in info.serves[scenario]]
