"""The running totals of a watched folder."""

from collections import Counter
from dataclasses import dataclass, field, replace

from bagstudio.export.results import Results


@dataclass(frozen=True)
class Totals:
    """What an output folder has seen since its first start: files ``judged`` and still ``failed``,
    and of their bags the ``verdicts`` by class, the ``findings`` and the ``unusual`` ones."""

    judged: int = 0
    failed: int = 0
    verdicts: dict[str, int] = field(default_factory=dict)
    findings: int = 0
    unusual: int = 0

    def plus(self, results: Results) -> "Totals":
        prediction = results.prediction
        return replace(
            self,
            judged=self.judged + 1,
            verdicts=dict(Counter(self.verdicts) + _verdict_counts(results)),
            findings=self.findings + len(prediction.findings or ()),
            unusual=self.unusual + int(prediction.unusual.sum()),
        )


def _verdict_counts(results: Results) -> Counter[str]:
    """How many bags get each class or grade. Numbers and shares have no such totals."""
    prediction = results.prediction
    if estimates := prediction.estimates:
        return Counter(dict(estimates.bands()) if estimates.grades else {})
    return Counter(() if prediction.leads_with_shares else prediction.bag_predictions)
