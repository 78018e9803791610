"""The base layer: contracts, the plugin registry, file handling and job execution."""

from pathlib import Path

RESULTS_DIRECTORY = Path("acoubench-results")
