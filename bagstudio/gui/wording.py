"""Labels and predictions in words. A probability, a share and a score never read alike."""

import numpy as np

from bagstudio.core.colours import PALETTE
from bagstudio.core.dataset import Dataset
from bagstudio.core.estimates import Estimates
from bagstudio.core.prediction import Prediction
from bagstudio.core.targets.registry import PROPORTIONS
from bagstudio.core.words import counted, figure, likely, percent, percent_range, shares_text
from bagstudio.formats.spelling import NONE, USUAL_NAMES
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.painting import Line
from bagstudio.media.lookup import medium_of

SCORE = "A score ranks the instances. It is not a probability."
# The colour of counts, numbers and grades, which have no class to take one from.
AMOUNT = PALETTE[0]


def bag_label(dataset: Dataset, bag: int) -> str:
    """The user's label, or "" if the bag has none of its own. Shares leave out the background."""
    if dataset.labels.target(bag) is PROPORTIONS:
        shares = dataset.labels.weights(bag)
        shares.pop(dataset.background, None)
        sought = [name for name in dataset.classes if name != dataset.background]
        if shares or len(sought) == 1:
            return shares_text(shares or {sought[0]: 0})
    return dataset.labels.words(bag)


def value_name(session: Session) -> str:
    """What a count, a number or a grade is called: its column's name, such as "pKi", if known."""
    shown, dataset = session.results.shown, session.dataset
    model = shown.model if shown else None
    names = [owner.recipe.label for owner in (dataset, model) if owner is not None]
    own = (name for name in names if name and name.casefold() not in (*USUAL_NAMES["label"], NONE))
    return next(own, session.quantity or "value")


def gives_amounts(session: Session) -> bool:
    """Whether the answers on screen, or those to come, are counts, numbers or grades."""
    return bool(session.prediction.estimates if session.prediction else session.quantity)


def labelled_instances(dataset: Dataset, bag: int) -> int:
    return int(np.count_nonzero(dataset.labels.instances[dataset.bags.rows(bag)] >= 0))


def label_words(dataset: Dataset, bag: int) -> str:
    """Whatever the user has said of a bag, in few enough words for the list."""
    painted = labelled_instances(dataset, bag)
    return bag_label(dataset, bag) or (
        counted(painted, "labelled instance") if painted else "unlabelled"
    )


def answers_with_shares(session: Session) -> bool:
    """Whether the model says of bags only how much of them each class takes up."""
    shown, prediction = session.results.shown, session.prediction
    if session.dataset is None or prediction is None or prediction.instance_proba is None:
        return False
    if prediction.estimates:
        return False
    settings = session.resolved_settings() if shown is None else shown.model.settings
    return settings.assumption == "proportions" or settings.scenario == "SI-SI"


def only_shares(session: Session, bag: int) -> bool:
    """Whether this bag's answer is its shares. That of a single instance is a class."""
    dataset = session.dataset
    return bool(dataset and answers_with_shares(session) and dataset.bags.sizes[bag] > 1)


def bag_call(session: Session, prediction: Prediction, bag: int) -> tuple[str, str]:
    """The bag's predicted class, and how sure that is, or how much of the bag it is. For a
    count, a number or a grade: that, and its interval."""
    if estimates := prediction.estimates:
        return estimates.text(estimates.value[bag]), estimates.interval_words(bag)
    name = prediction.bag_predictions[bag]
    if prediction.sets:
        return name.replace(";", ", "), prediction.sureness(bag)
    if only_shares(session, bag) and prediction.shares is not None and session.dataset is not None:
        code = prediction.shares[bag].argmax()
        share = percent(prediction.shares[bag, code])
        return prediction.classes[code], f"{share} of {medium_of(session.dataset).share_of}"
    return name, prediction.sureness(bag)


def predicted_shares(session: Session, bag: int) -> dict[str, float] | None:
    """The bag's predicted shares, where those say more than one class for all of it."""
    said = session.prediction
    if said is None or not session.predicted[bag] or not only_shares(session, bag):
        return None
    if said.shares is None:
        return None
    return dict(zip(said.classes, said.shares[bag].tolist(), strict=True))


def prediction_words(session: Session, bag: int) -> str:
    if session.prediction is None or not session.predicted[bag]:
        return "" if session.encoded[bag] else "not encoded yet"
    if session.prediction.estimates:
        return session.prediction.verdict(bag)
    if shares := predicted_shares(session, bag):
        if session.prediction.leads_with_shares:
            return session.prediction.share_words(bag)
        return ", ".join(f"{percent(share)} {name}" for name, share in shares.items())
    name, sureness = bag_call(session, session.prediction, bag)
    return name if session.prediction.sets else f"{name}, {sureness}"


def call_line(session: Session, bag: int) -> tuple[Line, str]:
    """A predicted bag's class with a ring of its colour, and ``bag_call``'s second part."""
    said = session.prediction
    assert said is not None
    if said.leads_with_shares and said.shares is not None and not said.estimates:
        code = said.foreground_codes[said.shares[bag, said.foreground_codes].argmax()]
        name, intervals = said.classes[code], said.share_intervals
        text = f"{percent(said.shares[bag, code])} {name}"
        line = Line(text, session.colour(name), hollow=True, muted=session.stale)
        return line, "" if intervals is None else percent_range(*intervals[bag, code])
    name, sureness = bag_call(session, said, bag)
    colour = AMOUNT if said.estimates else session.colour(name)
    return Line(name, colour, hollow=True, muted=session.stale), sureness


def no_heatmap(prediction: Prediction | None) -> str:
    """Why no instance has a value, and what would give it one."""
    if prediction is None:
        return "Label a few bags and train, to see what the model finds in them."
    return "This method rates whole bags only. Choose MI-SI and train to rate their instances."


def instance_title(dataset: Dataset, row: int) -> str:
    """An instance's bag, and its name or its place."""
    bag, name = dataset.bag_names[dataset.bags.bag_of[row]], dataset.instance_name(row)
    return bag if bag == name else f"{bag} · {medium_of(dataset).instance_words(row)}"


def instance_value(prediction: Prediction, row: int, code: int) -> str:
    assert prediction.instance_values is not None
    value = prediction.instance_values[row, code]
    return likely(value) if prediction.instance_output == "probability" else f"score {value:.2f}"


def instance_amounts(prediction: Prediction | None) -> Estimates | None:
    """The estimates, if the instances have values on a scale, rather than probabilities."""
    estimates = prediction.estimated if prediction else None
    return estimates if estimates and estimates.span and estimates.instances is not None else None


def instance_amount(estimates: Estimates, value: float) -> str:
    """An instance's value. Under grades it is the nearest one, unless the values are added up."""
    if estimates.grades and estimates.aggregate != "sum":
        return estimates.text(np.clip(round(value), 0, len(estimates.grades) - 1))
    return estimates.text(value) if estimates.kind == "number" else figure(value, 2)


def instance_amount_title(session: Session, estimates: Estimates) -> str:
    """What an instance's value means."""
    name = value_name(session)
    one = session.nouns.instance
    steps = ", in steps of the scale" * bool(estimates.grades)
    return {
        "sum": f"What each {one} adds to the {name}{steps}",
        "none": f"The {name} that each {one} points to",
    }.get(estimates.aggregate, f"Predicted {name} of each {one}")


def instance_lines(session: Session, row: int) -> list[str]:
    """All that is known of an instance, for the pointer to show."""
    dataset, prediction = session.dataset, session.prediction
    assert dataset is not None
    bag = dataset.bags.bag_of[row]
    lines = [instance_title(dataset, row)]
    if (amounts := instance_amounts(prediction)) and session.predicted[bag]:
        assert amounts.instances is not None
        lines.append(f"{value_name(session)}: {instance_amount(amounts, amounts.instances[row])}")
    elif prediction and prediction.instance_values is not None and session.predicted[bag]:
        codes = np.argsort(-prediction.instance_values[row], kind="stable").tolist()
        if prediction.instance_output == "score" or len(codes) == 2:
            codes = [code for code in codes if code != prediction.background_code]
        for code in codes[:3]:
            lines.append(f"{prediction.classes[code]}: {instance_value(prediction, row, code)}")
    if (code := dataset.labels.instances[row]) >= 0:
        lines.append(f"Your label: {dataset.classes[code]}")
    elif bag != session.current_bag and (label := bag_label(dataset, bag)):
        lines.append(f"Bag's label: {label}")
    if dataset.truth is not None and (truth := dataset.truth.at(row)):
        lines.append(f"Truth: {truth}")
    return lines
