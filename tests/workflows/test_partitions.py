"""Dask frames on a real cluster of worker processes. The tables are simulated."""

import os

import numpy as np
import pandas as pd
import pytest

import exactbayes as eb

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("dask.distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert os.getpid() not in client.run(os.getpid).values()
        yield client


def split(table):
    """The first partition is empty."""
    padded = pd.concat([table[: len(table) // 3].set_axis(range(-(len(table) // 3), 0)), table])
    return dd.from_pandas(padded, npartitions=4).map_partitions(lambda part: part[part.index >= 0])


def test_shrink_equals_the_single_process_result(client):
    rng = np.random.default_rng(0)
    df = rng.choice([1, 2.5], 4000, p=[0.95, 0.05])
    table = pd.DataFrame(
        {"x": rng.noncentral_chisquare(df, rng.gamma(2, 5, 4000) * (rng.random(4000) < 0.2)), "df": df}
    )
    table.loc[:1400, "x"] = np.nan  # A partition with no usable row.
    lazy = eb.shrink(split(table), column="x", df_column="df")
    assert isinstance(lazy, dd.DataFrame)
    pd.testing.assert_frame_equal(
        lazy.compute(), eb.shrink(table, column="x", df_column="df"), rtol=1e-13, atol=0, check_dtype=False
    )
    assert lazy.compute().dtypes.equals(lazy.dtypes)


def test_effect_equals_the_single_process_result(client):
    texts = ["unknown", "F < 1", "F(2, 92) = 4.36", "F(1, 30) = 9", "χ²(1, N = 120) = 4.8", "χ²(2, N = 50) = 1"]
    table = pd.DataFrame({"id": [f"00{row}" for row in range(6)], "statistic": texts})
    lazy = eb.effect(split(table), scale="f2")
    pd.testing.assert_frame_equal(lazy.compute(), eb.effect(table, scale="f2"), rtol=1e-13, atol=0, check_dtype=False)


@pytest.mark.parametrize(("workflow", "options"), [(eb.effect, {}), (eb.shrink, {"df": 1})])
def test_an_unknown_column_is_refused_at_once(workflow, options):
    with pytest.raises(eb.DomainError, match="no column 'statistic'"):
        workflow(dd.from_pandas(pd.DataFrame({"x": [1.0, 2.0]})), **options)
