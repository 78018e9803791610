"""The state of a fit between two steps, and its checkpoint file."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from acoubench.harness.files import atomic


@dataclass
class TrainingState:
    """The progress of a fit.

    Attributes:
        history: Rows of step, CPU seconds and validation score.
    """

    step: int = 0
    seconds: float = 0.0
    history: list[list[float]] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    """Saves and restores tensors in place, with the `TrainingState` and torch's random state.

    Attributes:
        signature: Identifies the fit. It is in the checksum, so another fit's file is ignored.
    """

    path: Path
    signature: str
    tensors: Mapping[str, Tensor]
    device: torch.device

    def save(self, state: TrainingState) -> None:
        tensors = {name: t.cpu().contiguous().clone() for name, t in self.tensors.items()}
        tensors["random.cpu"] = torch.get_rng_state()
        if self.device.type == "cuda":
            tensors["random.cuda"] = torch.cuda.get_rng_state(self.device)
        text = json.dumps(asdict(state))
        with atomic(self.path) as temporary:
            save_file(
                tensors, temporary, {"record": text, "sum": self._compute_checksum(text, tensors)}
            )

    def resume(self) -> TrainingState:
        """Restore and return the state, or return the initial one if the file is invalid."""
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError):
            return TrainingState()
        if metadata.get("sum") != self._compute_checksum(metadata.get("record", ""), tensors):
            return TrainingState()
        for name, tensor in self.tensors.items():
            tensor.copy_(tensors[name])
        torch.set_rng_state(tensors["random.cpu"].clone())
        if self.device.type == "cuda":
            torch.cuda.set_rng_state(tensors["random.cuda"].clone(), self.device)
        return TrainingState(**json.loads(metadata["record"]))

    def _compute_checksum(self, text: str, tensors: Mapping[str, Tensor]) -> str:
        shapes = {name: tensor.shape for name, tensor in self.tensors.items()}
        checksum = zlib.crc32(
            f"{self.signature}{self.device.type}{shapes}{text}{sorted(tensors)}".encode()
        )
        for name in sorted(tensors):
            checksum = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, checksum)
        return str(checksum)
