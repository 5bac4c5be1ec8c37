"""A learner object in the place of a method's id: one from ``create``, or the user's own."""

from dataclasses import dataclass, fields, replace
from typing import Any

from bagstudio.core.errors import InputError
from bagstudio.core.settings import Settings
from bagstudio.learn.base import Learner
from bagstudio.learn.params import plain_params
from bagstudio.learn.registry import is_built_in, learner_class

Method = str | Learner | type[Learner]


@dataclass(frozen=True, kw_only=True)
class OwnSettings(Settings):
    """Settings whose ``method`` only names the ``learner``, of which each fit takes a copy."""

    learner: Learner


def kind_of(settings: Settings) -> type[Learner]:
    """The class of the learner that the settings ask for."""
    if isinstance(settings, OwnSettings):
        return type(settings.learner)
    return learner_class(settings.method.strip().lower())


def plain_settings(settings: Settings) -> dict[str, Any]:
    """The settings for JSON."""
    plain = {field.name: getattr(settings, field.name) for field in fields(Settings)}
    return plain | {"params": plain_params(settings.params)}


def settings_of(method: Method) -> Settings:
    """The settings that stand for a method's id, or for a learner with its parameters."""
    if isinstance(method, str):
        return Settings(method=method)
    learner = method() if isinstance(method, type) and issubclass(method, Learner) else method
    if not isinstance(learner, Learner):
        raise InputError(
            f"A {type(learner).__name__} is no method. Give a method's id, or a "
            "bagstudio.learn.Learner. A scikit-learn classifier can be the parameter base."
        )
    kind = type(learner)
    if not hasattr(kind, "info"):
        raise InputError(f"{kind.__name__} needs an attribute info, which is a MethodInfo.")
    declared = kind.parameters()
    values = {name: getattr(learner, name) for name in declared}
    params = {name: value for name, value in values.items() if value != declared[name].default}
    if not is_built_in(kind):
        name = kind.info.id if "info" in vars(kind) else kind.__name__
        return OwnSettings(method=name, params=params, seed=learner.random_state, learner=learner)
    settings = Settings(method=kind.info.id, params=params, seed=learner.random_state)
    # Auto and the regressor hold by themselves some of what settings hold.
    own, usual = learner.get_params(deep=False), kind().get_params(deep=False)
    shared = own.keys() & {"scenario", "assumption", "aggregate", "params"} - declared.keys()
    changed = {name: own[name] for name in shared if own[name] != usual[name]}
    return replace(settings, method=own.get("method", settings.method), **changed)
