"""The scenarios and assumptions of Cheplygina, Tax and Loog (2015), as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Assumption:
    """How instance labels and bag labels relate."""

    id: str
    title: str
    meaning: str
    example: str
    needs_background: bool = False


@dataclass(frozen=True)
class Scenario:
    """What is labelled for training, and what is predicted.

    ``impossible`` says why the scenario cannot do without an assumption, where it cannot.
    """

    id: str
    title: str
    trains_on: str
    predicts: str
    assumptions: tuple[str, ...]
    impossible: str = ""


_ASSUMPTIONS = (
    Assumption(
        "independent",
        "Each stands alone",
        "An instance's class says nothing about the class of any other.",
        "Each row is a different customer.",
    ),
    Assumption(
        "neighbours",
        "Neighbours are related",
        "The classes of adjacent or linked instances depend on each other.",
        "Adjacent tiles of one field, or papers that cite each other.",
    ),
    Assumption(
        "none",
        "The bag as a whole",
        "Only the bag has a class; its instances need not have one.",
        "A molecule as a cloud of atoms.",
    ),
    Assumption(
        "concepts",
        "Several things together",
        "A bag has its class when several kinds of instance are all present.",
        "A beach needs both sand and water.",
    ),
    Assumption(
        "at-least-one",
        "At least one",
        "One instance of a class gives the bag that class. A background bag holds none.",
        "One crack makes the part defective.",
        needs_background=True,
    ),
    Assumption(
        "fraction",
        "A large enough part",
        "A bag has a class when enough of its instances do. A background bag may hold a few.",
        "A lung is diseased when enough of its tissue is.",
        needs_background=True,
    ),
    Assumption(
        "all-same",
        "All the same",
        "Every instance in a bag has the bag's class.",
        "All frames of a video show one person.",
    ),
    Assumption(
        "proportions",
        "Known proportions",
        "A bag's label says what part of its instances is of each class.",
        "31% of this district bought the product.",
    ),
    Assumption(
        "each-once",
        "Each class once",
        "A bag holds at most one instance of each class.",
        "The faces in a group photo are all different people.",
    ),
)

_SCENARIOS = (
    Scenario(
        "SI-SI",
        "Label instances, classify instances",
        "instances",
        "instances",
        ("independent", "neighbours"),
    ),
    Scenario(
        "SI-MI",
        "Label instances, classify whole bags",
        "instances",
        "bags",
        ("all-same", "each-once"),
        "Training shows no bag, so without a rule that ties a bag's class to its instances "
        "there is nothing to learn that class from.",
    ),
    Scenario(
        "MI-SI",
        "Label whole bags, find the instances",
        "bags",
        "instances",
        ("at-least-one", "fraction", "all-same", "proportions"),
        "Training shows no instance's class, so without a rule that ties instances to their "
        "bag's label any labelling of the instances fits equally well.",
    ),
    Scenario(
        "MI-MI",
        "Label whole bags, classify whole bags",
        "bags",
        "bags",
        ("none", "concepts", "at-least-one", "fraction", "all-same"),
    ),
)

ASSUMPTIONS = {assumption.id: assumption for assumption in _ASSUMPTIONS}
SCENARIOS = {scenario.id: scenario for scenario in _SCENARIOS}
# How a bag's number can come from the values of its instances.
AGGREGATES = {
    "mean": "the mean of its instances' values",
    "sum": "the sum of its instances' values",
    "max": "the highest of its instances' values",
    "none": "a property of the bag as a whole",
}
