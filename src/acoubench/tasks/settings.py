"""The typed settings of jobs. Every field is part of the job's key."""

from pydantic import BaseModel, ConfigDict

from acoubench.harness.contracts import ProtocolName


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SimulatorKey(Settings):
    """The simulator of a job. `Solver.files` enter the job's key through its code fingerprint."""

    structure: str
    solver: str
    response: str
    solver_version: int


class JobSettings(Settings):
    """The settings of every job on a dataset.

    Attributes:
        dataset: The identity of the dataset, and a digest of all its fields.
        simulator: What the job may solve designs with.
    """

    dataset: str
    simulator: SimulatorKey | None = None


class ScoreSettings(JobSettings):
    """The settings of a job that scores stored answers, so that a new metric refits nothing.

    Attributes:
        device: Where the scored entry ran.
    """

    metrics: list[str]
    device: str = "cpu"


class FitSettings(JobSettings):
    """The settings of a job that fits a model.

    Attributes:
        allowance: CPU seconds for one fit.
        surrogate: The forward model that the job's dependency `surrogate` fitted.
    """

    model: str
    split: str
    protocol: ProtocolName
    allowance: float
    seed: int
    device: str
    threads: int
    surrogate: str | None = None
