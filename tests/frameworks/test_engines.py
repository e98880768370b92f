"""Column calls inside Polars, DuckDB and Dask."""

from datetime import timedelta

import duckdb
import polars as pl
import pytest

LINKS = ["https://a.org:81/x", None, "//b.org"] * 2000
HOSTS = ["a.org", None, "b.org"] * 2000


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_polars(ops, engine):
    url = pl.col("url")
    query = pl.LazyFrame({"url": LINKS}).select(
        host=url.map_batches(ops.host),
        port=url.map_batches(ops.runtime.errors_to_null(ops.parse_link), is_elementwise=True).struct["port"],
    )
    assert query.collect(engine=engine).to_dict(as_series=False) == {
        "host": HOSTS,
        "port": [81, None, None] * 2000,
    }


def test_duckdb_finds_the_types_of_a_function(ops):
    runtime, db = ops.runtime, duckdb.connect()
    db.register("links", pl.DataFrame({"url": LINKS}).to_arrow())
    vocabulary = runtime.PerProcess(ops.new_vocabulary, "-")
    for f in ops.host, ops.repeat, ops.words, ops.root, ops.prefix, vocabulary.encode:
        db.create_function(f"go_{f.__name__}", f, type="arrow")
    db.create_function("whole", runtime.errors_to_null(ops.whole), type="arrow", null_handling="special")
    size = duckdb.struct_type({"bytes": "BIGINT", "share": "FLOAT"})
    db.create_function("size_of", ops.size_of, ["VARCHAR"], size, type="arrow")
    db.create_function("twice", ops.twice, ["INTERVAL"], "INTERVAL", type="arrow")

    assert db.sql("select twice(interval '1 day -1 second')").fetchall() == [(timedelta(days=2, seconds=-2),)]
    assert db.sql("select go_host(url) from links").fetchall() == [(host,) for host in HOSTS]
    calls = "go_repeat('a', 2), go_words('a b'), go_root(4), go_prefix('ab', 1), go_encode('a')"
    assert db.sql(f"select {calls}").fetchall() == [("aa", ["a", "b"], 2.0, "a", b"-a")]
    assert db.sql("select whole('1'), whole('x'), size_of('ab').bytes").fetchall() == [(1, None, 2)]


def test_dask_sends_functions_and_methods_to_worker_processes(site, ops):
    site.run_python("""
        import os
        import dask.dataframe as dd, operators, pandas as pd
        from dask.distributed import Client

        if __name__ == "__main__":
            runtime = operators.runtime
            links = pd.Series(["https://a.org:81/x", None, "//b.org", ":"] * 50, index=range(1000, 1200))
            parts = dd.from_pandas(links.to_frame("url"), npartitions=8)["url"]
            vocabulary = runtime.PerProcess(operators.new_vocabulary, "-")
            functions = [
                operators.length,
                runtime.errors_to_null(operators.host),
                runtime.errors_to_null(operators.size_of),
                vocabulary.encode,
            ]
            with Client(n_workers=2, threads_per_worker=1, processes=True, dashboard_address=None) as client:
                assert os.getpid() not in client.run(os.getpid).values()
                for f in functions:
                    got, want = parts.map_partitions(f).compute(), f(links.astype(parts.dtype))
                    assert got.equals(want), (got, want)
                try:
                    parts.map_partitions(operators.host).compute()
                except runtime.GoError as error:
                    assert "missing protocol scheme" in str(error)
                else:
                    raise AssertionError("no error came back")
    """)
