"""What a scoring found."""

from pydantic import BaseModel, ConfigDict


class ScoreSummary(BaseModel):
    """Accuracies are fractions of one, over the rows with a label."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str
    template: str | None
    """None in a probe, which reads the choices alone."""
    target: str
    ngrams: int
    rows: int
    labelled: int
    accuracy: float | None
    interval: tuple[float, float] | None
    """The accuracy's 95% Wilson interval."""
    chance: float | None
    """The accuracy of guessing."""
    trained_on: int
    """The number of questions that the model was fine-tuned on first."""
    head_accuracy: float | None
    """The accuracy of the classifier head, if that baseline was asked for."""
    gives_away: bool | None
    """In a probe, whether the choices alone score far above chance. None if the rows are too few to tell."""
    warnings: list[str]
