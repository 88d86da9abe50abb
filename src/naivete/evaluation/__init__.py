"""How well a model does on rows that it has not seen."""

from naivete.evaluation.api import evaluate
from naivete.evaluation.result import Evaluation

__all__ = ["Evaluation", "evaluate"]
