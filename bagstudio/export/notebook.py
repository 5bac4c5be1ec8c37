"""What a notebook shows of predictions, scores and comparisons."""

from bagstudio.core.contents import number_text
from bagstudio.core.prediction import ORIGINS, Prediction
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.evaluate.compare import Comparison
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.league import League
from bagstudio.export.comparison import league_rows, method_rows
from bagstudio.export.markup import Markup, joined, table, tag
from bagstudio.export.results import Results
from bagstudio.export.tables import bag_table
from bagstudio.model.summary import INTERVALS, score_table

_SHOWN_BAGS = 10


def prediction_html(prediction: Prediction) -> Markup:
    """The first rows of ``bags.csv``; of a prediction without its data, only the verdicts."""
    first, (dataset, model) = prediction[:_SHOWN_BAGS], ORIGINS.get(prediction, (None, None))
    columns = {"bag": list(first.bag_names)}
    if dataset is None:
        columns["prediction"] = [first.verdict(bag) for bag in range(len(first))]
    else:
        made = bag_table(Results(dataset[:_SHOWN_BAGS], first, model).handed_over())
        for name, cells in made.items():
            words = cells.at if isinstance(cells, Texts) else lambda at, c=cells: _number(c[at])
            columns[name] = [words(at) for at in range(len(first))]
    note = f"{len(first)} of {counted(len(prediction), 'bag')}; bag_frame() gives them all."
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    return _block(rows, note * (len(first) < len(prediction)))


def evaluation_html(evaluation: Evaluation) -> Markup:
    rows = score_table(evaluation.summary())
    return joined(
        [tag("p", tag("b", evaluation.headline())), _block(rows, INTERVALS, *evaluation.notes)]
    )


def comparison_html(comparison: Comparison) -> Markup:
    return _block(method_rows(comparison), comparison.split, comparison.verdict())


def league_html(league: League) -> Markup:
    return _block(league_rows(league), league.caption())


def _block(rows: list[list[str]], *notes: str) -> Markup:
    return joined([table(rows[0], rows[1:]), *(tag("p", note) for note in notes if note)])


def _number(value: float) -> str:
    return number_text(value) if value == value else ""
