"""Which ways of training a comparison tries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.settings import Settings
from bagstudio.learn.advice import scenario_id
from bagstudio.learn.own import Method, kind_of, settings_of
from bagstudio.learn.registry import list_methods, number_aggregates
from bagstudio.model.fitting import settings_for

Methods = Sequence[Method] | Mapping[str, Method]


class Candidate(NamedTuple):
    """Settings, and what the user calls them, if anything."""

    settings: Settings
    title: str = ""


def candidates(
    dataset: Dataset,
    base: Settings,
    scenarios: Sequence[str],
    methods: Methods,
    params: Mapping[str, Any],
) -> list[Candidate]:
    """Each method in each scenario that it serves, with each combination of its ``params``.

    A parameter's name may start with the one method that it is for, as in ``miles.C``.
    """
    base = replace(base, method="auto", params={})
    named = [scenario_id(name) for name in scenarios] or [base.scenario]
    plain = (
        _asked(base, named, methods) if methods else map(Candidate, _suited(dataset, base, named))
    )
    found, unused = [], dict.fromkeys(params)
    for settings, title in plain:
        own = {}
        for key, values in params.items():
            method, _, name = key.rpartition(".")
            if method in ("", settings.method, title) and name in kind_of(settings).parameters():
                several = isinstance(values, Iterable) and not isinstance(values, str)
                own[name] = list(values) if several and not hasattr(values, "fit") else [values]
                unused.pop(key, None)
        for chosen in product(*own.values()):
            varied = replace(
                settings, params={**settings.params, **dict(zip(own, chosen, strict=True))}
            )
            words = ", ".join(f"{n}={value}" for n, value in zip(own, chosen, strict=True))
            found.append(
                Candidate(settings_for(dataset, varied), title and f"{title} {words}".strip())
            )
    if unused:
        raise InputError(f"None of these methods has the parameter '{next(iter(unused))}'.")
    return found


def _asked(base: Settings, scenarios: list[str | None], methods: Methods) -> Iterator[Candidate]:
    titled = methods.items() if isinstance(methods, Mapping) else [("", one) for one in methods]
    for title, method in titled:
        own = settings_of(method)
        own = replace(own, seed=own.seed or base.seed, aggregate=own.aggregate or base.aggregate)
        own = replace(own, assumption=own.assumption or base.assumption)
        wanted = [own.scenario] if own.scenario else scenarios
        serving = [name for name in wanted if name in (None, *kind_of(own).info.serves)]
        # A method that serves none of the scenarios is kept, so that it is refused by name.
        yield from (Candidate(replace(own, scenario=name), title) for name in serving or wanted)


def _suited(dataset: Dataset, base: Settings, scenarios: list[str | None]) -> list[Settings]:
    """Every method that can learn from the dataset's labels."""
    kinds, found = dataset.labels.given(), []
    if "number" in kinds:
        able = [info.id for info in list_methods() if "number" in info.labels]
        able = [name for name in able if base.aggregate in (None, *number_aggregates(name))]
        return [replace(base, method=name) for name in able]
    for name in scenarios:
        resolved = settings_for(dataset, replace(base, scenario=name))
        for info in list_methods(resolved.scenario, base.assumption):
            usable = dataset.background is not None or not info.needs_background
            if info.id != "auto" and not (usable and kinds & set(info.labels)):
                continue
            settings = replace(base, scenario=resolved.scenario, method=info.id)
            own = settings_for(dataset, settings).assumption
            # What the labels are settles these two; the other assumptions are rivals.
            settled = {own, resolved.assumption} & {"each-once", "neighbours"}
            if own in (resolved.assumption, "independent") or not settled:
                found.append(settings)
    return found
