"""Which scenario the labels suggest, and whether they agree with an assumption."""

from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.settings import Settings
from bagstudio.core.targets.registry import MISSING
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.learn.frame_labels import frame_codes
from bagstudio.learn.own import OwnSettings, kind_of
from bagstudio.learn.registry import number_aggregates


@dataclass(frozen=True)
class Recommendation:
    scenario: str
    assumption: str
    reason: str


@dataclass(frozen=True)
class Conflict:
    """A bag whose labels contradict the assumption. The message follows the bag's name."""

    bag: int
    message: str


def recommend(labels: Labels, bags: Bags, background: str | None) -> Recommendation:
    """The scenario that makes the most of the labels at hand."""
    if "number" in labels.given():
        phrase = (labels.quantity or MISSING).phrase
        return Recommendation("MI-MI", "none", f"Bags have {phrase}, which is learned as such.")
    painted = bool((labels.instances >= 0).any())
    regions = bags.is_film or _are_tiles(bags)
    # A few painted instances agree with anything, so only fully painted bags tell how sets form.
    complete = painted and (labels.instances[labels.labelled[bags.bag_of]] >= 0).all()
    classed = (labels.codes >= 0).any()
    if suggested := [target.scenario for target in labels.by_target() if target.scenario]:
        scenario, reason = suggested[0]
    elif bags.n_instances == len(bags):
        scenario, reason = "SI-SI", "Every bag is a single instance."
    elif background is not None and frame_codes(bags, labels.instances) is not None:
        scenario, reason = "MI-SI", "Labels on whole frames can show which regions matter."
    elif complete and all_different(labels) and (bags.sizes[labels.labelled] > 2).sum() > 2:
        scenario, reason = "SI-MI", "No bag holds a class twice, which settles doubtful instances."
    elif complete and classed and not check_labels(labels, "all-same", None):
        scenario, reason = "SI-MI", "Each bag is all one class, so its instances can vote."
    elif not classed and painted:
        scenario, reason = "SI-SI", "Instances are labelled, and bags are not."
    elif painted:
        scenario, reason = "MI-SI", "Both bags and instances are labelled, and this uses both."
    elif regions and (background is not None or labels.used().sum() < 2):
        scenario, reason = "MI-SI", "Labels on whole bags can show which instances matter."
    elif (
        background is None and len(bags) > 2 and (labels.values.sum(axis=0) == 1).sum() == len(bags)
    ):
        scenario, reason = "SI-MI", "Each class has one bag, so its instances are the examples."
    else:
        scenario, reason = "MI-MI", "Only whole bags are labelled, and this assumes the least."
    assumption = _likeliest_assumptions(scenario, labels, bags)[0]
    if scenario == "MI-SI" and painted and background is None and assumption == "at-least-one":
        pure = classed and not check_labels(labels, "all-same", None)
        assumption = "all-same" if pure else assumption
    tagged = labels.values[labels.tagged]
    if assumption == "proportions" and background is not None:
        # Beside proportions, a bag's class says that it holds some, not that it is mostly that.
        holds = tagged[:, labels.classes != background].any()
        assumption = "at-least-one" if holds else assumption
    return Recommendation(scenario, assumption, reason)


def resolve(settings: Settings, labels: Labels, bags: Bags, background: str | None) -> Settings:
    """The settings, checked, with the scenario and assumption filled in and parameters typed."""
    info = kind_of(settings).info
    serves, method = info.serves, settings.method if isinstance(settings, OwnSettings) else info.id
    scenario, assumption = scenario_id(settings.scenario), _assumption_id(settings.assumption)
    if "number" in labels.given():
        return _for_numbers(replace(settings, method=method))
    if settings.aggregate is not None and labels.stated.any() and not labels.measured.any():
        raise InputError(
            "An aggregate is for a count, a number or a grade, and these labels are none of them.",
            "Leave it out, or say what the labels are with {label_kind}.",
        )
    if labels.counted and (settings.aggregate or "sum").strip().lower() != "sum":
        raise InputError(
            "A count of rows is always their sum, and has no other aggregate.",
            "Leave it out, or read the labels with {label_kind:number}.",
        )
    assumption = _with_fraction(settings, assumption)
    advice = recommend(labels, bags, background)
    if scenario is None:
        fitting = [name for name in serves if assumption in (None, *serves[name])] or list(serves)
        scenario = advice.scenario if advice.scenario in fitting else fitting[0]
    if assumption is not None and assumption not in SCENARIOS[scenario].assumptions:
        why = SCENARIOS[scenario].impossible if assumption in ("none", "independent") else ""
        raise InputError(
            f"{scenario} has no assumption '{assumption}'. {why}{' ' if why else ''}"
            f"Use one of: {', '.join(SCENARIOS[scenario].assumptions)}."
        )
    if scenario not in serves or assumption not in (None, *serves[scenario]):
        suits = "; ".join(f"{name} ({', '.join(names)})" for name, names in serves.items())
        asked = f"{scenario} ({assumption})" if assumption else scenario
        raise InputError(f"{method} does not serve {asked}. It serves {suits}.")
    if assumption is None:
        likely = _likeliest_assumptions(scenario, labels, bags)
        advised = [advice.assumption] if scenario == advice.scenario else []
        assumption = next(name for name in advised + likely if name in serves[scenario])
    return _typed(replace(settings, scenario=scenario, assumption=assumption, method=method))


def _for_numbers(settings: Settings) -> Settings:
    """An aggregate takes the place of the scenario and the assumption."""
    aggregate = settings.aggregate and settings.aggregate.strip().lower()
    if not isinstance(settings, OwnSettings):
        number_aggregates(settings.method, aggregate)
    return _typed(replace(settings, scenario="MI-MI", assumption="none", aggregate=aggregate))


def _typed(settings: Settings) -> Settings:
    method = settings.method
    declared = kind_of(settings).parameters()
    if unknown := [name for name in settings.params if name not in declared]:
        known = ", ".join(declared) or "none"
        raise InputError(f"{method} has no parameter '{unknown[0]}'. It has: {known}.")
    params = {name: declared[name].parse(name, value) for name, value in settings.params.items()}
    return replace(settings, params=params)


def scenario_id(typed: str | None) -> str | None:
    """A scenario's id, from any letter case."""
    if typed is not None and typed.strip().upper() not in SCENARIOS:
        raise InputError(f"There is no scenario '{typed}'. Use one of: {', '.join(SCENARIOS)}.")
    return typed and typed.strip().upper()


def check_labels(labels: Labels, assumption: str, background: str | None) -> list[Conflict]:
    """The bags whose labels cannot all be right under the assumption."""
    if not (labels.instances >= 0).any():
        return []
    counts, names = labels.instance_counts(), labels.classes.tolist()
    named = labels.tagged[:, None]
    foreign = named & (counts > 0) & (labels.values == 0)
    wrong, message = np.zeros_like(foreign), ""
    if assumption == "at-least-one":
        wrong = foreign & (labels.classes != background)
        message = "is not labelled '{}', but holds an instance that is."
    elif assumption == "all-same":
        mixed = (counts > 0) & (np.arange(len(names)) != counts.argmax(axis=1)[:, None])
        wrong = np.where(named, foreign, mixed)
        message = "should be all one class, but an instance is labelled '{}'."
    elif assumption == "each-once":
        wrong, message = counts > 1, "holds more than one instance labelled '{}'."
    elif assumption == "proportions":
        room = np.ceil((labels.values + 0.01) * np.diff(labels.offsets)[:, None])
        given = labels.has_shares[:, None]
        wrong = given & (counts > np.where(labels.values > 0, room, 0))
        message = "has more instances labelled '{}' than its proportion allows."
    return [
        Conflict(int(bag), message.format(names[wrong[bag].argmax()]))
        for bag in np.flatnonzero(wrong.any(axis=1))
    ]


def _assumption_id(typed: str | None) -> str | None:
    if typed is not None and typed.strip().lower() not in ASSUMPTIONS:
        raise InputError(f"There is no assumption '{typed}'. Use one of: {', '.join(ASSUMPTIONS)}.")
    return typed and typed.strip().lower()


def _with_fraction(settings: Settings, assumption: str | None) -> str | None:
    """The assumption, which a given fraction implies. One that would do nothing is refused."""
    declared = kind_of(settings).parameters()
    given = settings.params.get("fraction")
    if given is None or "fraction" not in declared:
        return assumption
    if "combiner" in declared:
        if str(settings.params.get("combiner")).strip().lower() != "fraction":
            raise InputError("The parameter fraction needs the parameter combiner to be fraction.")
        return assumption
    if declared["fraction"].parse("fraction", given) is None:
        return assumption
    if assumption not in (None, "fraction"):
        raise InputError(f"The parameter fraction needs the assumption fraction, not {assumption}.")
    return "fraction"


def _are_tiles(bags: Bags) -> bool:
    """Whether instances have places, and share what they lie on."""
    frames = None if bags.boxes is None else bags.frames
    return frames is not None and bool((frames[1:] == frames[:-1]).any())


def _likeliest_assumptions(scenario: str, labels: Labels, bags: Bags) -> list[str]:
    in_order = bags.in_sequence or (bags.ordered and not _are_tiles(bags))
    likely = {
        "neighbours": bags.links is not None or in_order,
        "each-once": scenario == "SI-MI" and all_different(labels),
    } | {target.assumption: True for target in labels.by_target() if target.assumption}
    return sorted(SCENARIOS[scenario].assumptions, key=lambda name: not likely.get(name, False))


def all_different(labels: Labels) -> bool:
    """Whether bags hold several labelled instances, and never two of one class."""
    counts = labels.instance_counts()
    return bool(counts.size and counts.max() == 1 and counts.sum(axis=1).max() > 1)
