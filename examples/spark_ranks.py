"""Exports a folder with one trace for each rank, then ranks kernels and stragglers.

    spark-submit spark_ranks.py TRACES DATASET

Every executor needs `wavelens` on its PATH, and both folders on a shared file system.
"""

import re
import subprocess
import sys
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

KERNELS = """
    SELECT name, count(*) AS calls, sum(duration_ns) AS total_ns
    FROM events WHERE kind != 'copy' GROUP BY name ORDER BY total_ns DESC
"""

# Hosts' clocks differ, but a collective ends everywhere at once. So the rank with the
# shortest kernel arrived last, and the others waited for it. Only the collectives that
# all members of a process group recorded are compared.
STRAGGLERS = """
    WITH calls AS (
        SELECT rank, process_group, duration_ns,
            row_number() OVER (
                PARTITION BY rank, process_group ORDER BY start_ns, duration_ns DESC
            ) AS call,
            count(*) OVER (PARTITION BY rank, process_group) AS recorded
        FROM events WHERE kind = 'communication'
    ), collectives AS (
        SELECT min(struct(duration_ns, rank)).rank AS rank,
            sum(duration_ns) - count(*) * min(duration_ns) AS caused_ns
        FROM (SELECT *, min(recorded) OVER (PARTITION BY process_group) AS common FROM calls)
        WHERE call <= common GROUP BY process_group, call
    )
    SELECT rank, count(*) AS times_last, sum(caused_ns) AS caused_ns
    FROM collectives WHERE caused_ns > 0 GROUP BY rank ORDER BY caused_ns DESC
"""


def export_ranks(spark: SparkSession, traces: Path, dataset: Path) -> None:
    """Writes a partition for each file or folder named like rank3.json."""
    by_rank: dict[int, list[str]] = {}
    for path in sorted(traces.iterdir()):
        if found := re.search(r"rank[-_]?(\d+)", path.name):
            by_rank.setdefault(int(found[1]), []).append(str(path))
    if not by_rank:
        sys.exit(f"{traces}: nothing there is named like rank3.json")

    def export(job: tuple[int, list[str]]) -> None:
        rank, paths = job
        flags = ["-o", str(dataset), "--partition", f"rank={rank}", "--threads", "1"]
        run = subprocess.run(["wavelens", "export", *paths, *flags], capture_output=True)
        if run.returncode != 0:
            raise RuntimeError(run.stderr.decode())

    spark.sparkContext.parallelize(list(by_rank.items()), len(by_rank)).foreach(export)


def rankings(spark: SparkSession, dataset: Path) -> tuple[DataFrame, DataFrame]:
    """The kernels by their time, and the ranks by how long they kept the others waiting."""
    reader = spark.read.option("basePath", str(dataset))
    events = reader.parquet(f"{dataset}/rank=*/wavelens_gpu_event.parquet")
    events.createOrReplaceTempView("events")
    return spark.sql(KERNELS), spark.sql(STRAGGLERS)


if __name__ == "__main__":
    traces, dataset = (Path(argument).resolve() for argument in sys.argv[1:])
    spark = SparkSession.builder.appName("wavelens").getOrCreate()
    export_ranks(spark, traces, dataset)
    for ranking in rankings(spark, dataset):
        ranking.show(10, truncate=60)
