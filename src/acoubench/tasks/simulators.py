"""What the planner must know about a simulator that only workers run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from acoubench.harness import loading
from acoubench.simulation.simulator import Simulator

from .disk_cache import read_cached_text, write_cached_text
from .settings import SimulatorKey


@dataclass(frozen=True)
class SimulatorInfo:
    """A simulator's names, and the attributes `files` and `external` of its solver."""

    key: SimulatorKey
    files: tuple[Path, ...] = ()
    is_external: bool = False


def inspect_simulator(
    structure: str, solver: str | None, response: str, digests: loading.CodeDigests
) -> SimulatorInfo:
    """Create the simulator and describe it, or raise `InputError`.

    A built-in one is described from the cache directory, because importing its solver would be
    a third of the time of a run with no pending job. Other code may depend on any file.
    """
    loading.require_trust(structure, solver)
    uses = [("structure", structure), ("solver", solver)] if solver else [("structure", structure)]
    code = digests(*uses)
    is_built_in = code.names == {"acoubench"}
    cache_name = f"{structure} {solver} {response}"
    if is_built_in and (text := read_cached_text(cache_name, code.digest)):
        with suppress(ValidationError):
            return SimulatorInfo(SimulatorKey.model_validate_json(text))
    simulator = Simulator(structure, solver, response)
    key = SimulatorKey(
        structure=simulator.structure_name,
        solver=simulator.solver_name,
        response=simulator.response.name,
        solver_version=simulator.solver.version,
    )
    files = loading.validate_solver_files(simulator.solver.files)
    info = SimulatorInfo(key, files, simulator.solver.external)
    is_self_contained = not (info.files or info.is_external) and solver in (None, key.solver)
    if is_built_in and is_self_contained:
        write_cached_text(cache_name, code.digest, key.model_dump_json())
    return info
