"""`results.csv`: a row for each of the user's jobs, at full precision."""

from .cells import format_csv
from .table import RankingTable

LEADING_COLUMNS = ["task", "dataset", "split", "protocol", "model", "seed", "status"]
TRAILING_COLUMNS = ["track", "dataset_id", "verification", "hardware", "finished", "error"]


def format_results_csv(tables: list[RankingTable]) -> str:
    rows = [(table, row) for table in tables for row in table.rows if not row.published]
    jobs = [(table, job) for table, row in rows for job in row.jobs]
    metrics = list(dict.fromkeys(name for _, job in jobs for name in job.result.scores))
    lines: list[list[object]] = [[*LEADING_COLUMNS, *metrics, *TRAILING_COLUMNS]]
    for table, job in jobs:
        values = table.key._asdict() | {
            "dataset": table.dataset,
            "model": job.model,
            "seed": job.seed,
            "status": job.record.status,
            "verification": job.verification,
            "hardware": job.machine if job.ok else None,
            "finished": job.finished,
            "error": job.record.error,
        }
        lines.append(
            [
                *map(values.get, LEADING_COLUMNS),
                *map(job.scores.get, metrics),
                *map(values.get, TRAILING_COLUMNS),
            ]
        )
    return format_csv(lines)
