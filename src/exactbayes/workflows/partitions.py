"""Dask data frames. Each partition goes through the same function as a part of a file."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from exactbayes.inputs.tables import Table, as_table
from exactbayes.numerics.parallel import threads

Total = TypeVar("Total")


def map_partitions(workflow: Callable[[Table], Any], frame: Any) -> Any:
    """`frame` with the columns of the workflow's result, still lazy."""
    from dask.dataframe.utils import make_meta

    def extended(partition: Any) -> Any:
        return _on_partition(workflow, partition).to_frame()

    # The run on no rows gives the columns their types, and refuses a bad option before any work is done.
    return frame.map_partitions(extended, meta=extended(make_meta(frame)))


def sum_partitions(measure: Callable[[Table], Total], frame: Any) -> Total:
    """The sum of `measure` over the partitions, computed now."""
    import dask
    import dask.bag

    def measured(partition: Any) -> list[Total]:
        return [_on_partition(measure, partition)]

    terms = dask.bag.from_delayed([dask.delayed(measured)(partition) for partition in frame.to_delayed()])
    # A bag's own default is a pool of new processes, and a data frame's is threads.
    return terms.fold(operator.add).compute(scheduler=dask.base.get_scheduler(collections=[frame]))


def _on_partition(work: Callable[[Table], Total], partition: Any) -> Total:
    with threads(1):  # Dask already keeps every core busy.
        return work(as_table(partition, partial=True))
