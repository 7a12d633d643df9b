"""The query engines: DuckDB in this process, or Spark."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Protocol

import duckdb
import pyarrow as pa

from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.fleet.events.columns import SCHEMA
from jumpseat.fleet.events.lake import LakeSnapshot
from jumpseat.fleet.queries.sql import ROLLUPS
from jumpseat.protocol.stored import Json

_SPARK_TYPES = {"int32": "int", "int64": "bigint", "bool": "boolean"}


class QueryEngine(Protocol):
    """Runs SQL over the rollups."""

    def fetch_rows(self, query: str, **values: object) -> list[Json]:
        """Returns the query's rows, with `values` bound to its `:parameters`."""


class DuckDbEngine:
    """Runs SQL on DuckDB, over named Arrow tables and datasets. It is thread-safe."""

    def __init__(self, views: Mapping[str, object]) -> None:
        self._views = views

    def fetch_table(self, query: str, **values: object) -> pa.Table:
        try:
            with _connect_duckdb().cursor() as cursor:
                for name, view in self._views.items():
                    if name in query:
                        cursor.register(name, view)
                used = {name: values[name] for name in re.findall(r":(\w+)", query)}
                return cursor.sql(query.replace(":", "$"), params=used).to_arrow_table()
        except duckdb.Error as error:
            raise JumpseatError(f"Cannot query the events: {_first_line(error)}") from error

    def fetch_rows(self, query: str, **values: object) -> list[Json]:
        return list(self.fetch_table(query, **values).to_pylist())


@cache
def _connect_duckdb() -> duckdb.DuckDBPyConnection:
    """One shared connection. With no file access, it spills no text and fetches no extension."""
    return duckdb.connect(config={"enable_external_access": False, "temp_directory": ""})


@contextmanager
def open_spark(snapshot: LakeSnapshot, now_ms: int, master: str) -> Iterator[QueryEngine]:
    """Starts a Spark session, and yields an engine over the snapshot's rollups."""
    with require_extras("spark"):
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession
    from py4j.protocol import Py4JError

    builder = SparkSession.builder.appName("jumpseat").master(master)
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    if re.fullmatch(r"local(\[.*\])?", master):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        local = {"driver.bindAddress": "127.0.0.1", "driver.host": "127.0.0.1"}
        local |= {"ui.enabled": "false", "sql.shuffle.partitions": str(os.cpu_count() or 1)}
        builder = builder.config(map={f"spark.{name}": value for name, value in local.items()})

    class SparkEngine:
        """Runs SQL in the enclosing Spark session."""

        def fetch_rows(self, query: str, **values: object) -> list[Json]:
            return [row.asDict() for row in session.sql(query, values).collect()]

    try:
        with builder.getOrCreate() as session:
            session.sparkContext.setLogLevel("OFF")  # a failure still comes as an exception
            paths = [re.sub("^s3:", "s3a:", snapshot.location(file)) for file in snapshot.files]
            columns = (f"{f.name} {_SPARK_TYPES.get(str(f.type), f.type)}" for f in SCHEMA)
            session.read.schema(", ".join(columns)).parquet(*paths).createTempView("events")
            for name, query in ROLLUPS.items():
                session.sql(query, {"now": now_ms}).cache().createTempView(name)
            yield SparkEngine()
    except (PySparkException, Py4JError) as error:
        cause = _first_line(getattr(error, "java_exception", error))
        raise JumpseatError(
            f"Spark failed on {master}: {cause.rstrip('.')}. It needs Java 17 or later, and its "
            "workers must reach the fleet's store."
        ) from error


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0]
