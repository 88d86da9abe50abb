"""Train each table model on partitions, by the same summaries and merges as on one machine."""

from dataclasses import replace
from functools import partial

from naivete.core.data.schema import ChosenKinds
from naivete.distributed.partitions import Partitions
from naivete.models.plain import PlainModel
from naivete.models.pvalue import PValueModel
from naivete.models.table_model import NaiveBayesModel, TableSettings


def train(rows: Partitions, settings: TableSettings) -> NaiveBayesModel:
    if settings.plain:
        agreed = replace(settings, columns=rows.kinds)
        model = rows.fold(partial(PlainModel.of, settings=agreed), "Training")
        return replace(model, settings=settings)
    from naivete.distributed.sampling import tune

    draft = tune(rows, settings)
    return draft.finish(draft.sample_counts or rows.fold(draft.counter.count, "Counting"))


def train_pvalue(rows: Partitions, columns: ChosenKinds) -> PValueModel:
    return rows.fold(partial(PValueModel.of, columns=columns), "Training")
