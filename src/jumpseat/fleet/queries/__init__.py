"""Analytics over stored events, written once for DuckDB and Spark.

A *rollup* is a small table of sums over events. `sql` defines the rollups and the queries that read
them, and `engines` runs that SQL. `rollups` caches each Parquet file's rollups for DuckDB.
`metrics` turns the results into counts, shares and latencies.

    with Lake(fleet).snapshot() as snapshot:
        engine = rollups.read_all(snapshot, now_ms())
    print(metrics.query_total(engine, MetricsFilter(release="1.0")).flagged_share)
"""
