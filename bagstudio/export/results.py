"""What an export is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bagstudio.core.colours import default_colours
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding
from bagstudio.core.prediction import Prediction
from bagstudio.core.reviewed import Reviewed, reviewed
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.media.lookup import with_findings
from bagstudio.model.identity import model_id
from bagstudio.model.model import Model


@dataclass(frozen=True, eq=False)
class Results:
    """A dataset and its prediction, with whatever else is known.

    ``evaluation`` is of this same dataset, and ``command`` reproduces the run.
    """

    dataset: Dataset
    prediction: Prediction
    model: Model | None = None
    evaluation: Evaluation | None = None
    colours: Mapping[str, str] = field(default_factory=dict)
    command: str = ""

    @classmethod
    def scored(cls, dataset: Dataset, evaluation: Evaluation, model: Model | None) -> "Results":
        """The bags that were scored, with the predictions that they were scored on."""
        held_out = evaluation.first_round.of_predicted()
        tested = evaluation.tested(dataset)[evaluation.first_round.prediction.predicted]
        return cls(
            tested, held_out.prediction, model, replace(evaluation, first_round=held_out, sets=None)
        )

    def searched(self) -> "Results":
        """These results with the findings of every bag, which a quick prediction leaves out."""
        search = with_findings if self.model is None else self.model.with_findings
        return replace(self, prediction=search(self.dataset, self.prediction))

    def handed_over(self) -> "Results":
        """These results ``searched``, and without the findings that the user has dismissed.

        Only a project's labels are a review. Those that are read along with files are something
        to compare the model with, and must not improve its findings.
        """
        if isinstance(self.prediction, Reviewed):
            return self
        results = self.searched()
        if not any(path.suffix.lower() == ".bagproj" for path in self.dataset.inputs):
            return results
        return replace(results, prediction=reviewed(self.dataset, results.prediction))

    @property
    def unreviewed(self) -> Prediction:
        """What the model said, before any finding was dismissed."""
        said = self.prediction
        return said.original if isinstance(said, Reviewed) else said

    @property
    def model_id(self) -> str | None:
        return None if self.model is None else model_id(self.model)

    def findings_on(self, image: int) -> list[Finding]:
        findings = self.prediction.findings
        return [] if findings is None else findings.on_frame(image)

    def colour(self, name: str) -> str:
        usual = default_colours(self.prediction.classes, self.prediction.background)
        return self.colours.get(name) or usual.get(name, "#555555")

    @property
    def palette(self) -> list[str]:
        """The colour of each of the prediction's classes."""
        return [self.colour(name) for name in self.prediction.classes]
