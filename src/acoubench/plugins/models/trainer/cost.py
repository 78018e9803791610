"""Estimates of CPU time from operation counts. They read no clock, so they are reproducible."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

# Seconds on one core of the reference machine, forward and backward together.
# benchmarks/test_training.py shows how well they predict whole fits.
SECONDS_PER_CALL = 29e-6
SECONDS_PER_ELEMENT = 1.5e-9
SECONDS_PER_PRODUCT = 70e-12
SECONDS_PER_WEIGHT = 2.5e-9
FORWARD_FRACTION = 0.4


@dataclass(eq=False)
class OperationCounter(TorchFunctionMode):
    """Counts the torch calls made inside a `with` block, their outputs and their multiply-adds."""

    calls: int = 0
    elements: int = 0
    products: int = 0

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if outputs := _find_tensors([result]):
            inputs = _find_tensors([*args, *(kwargs or {}).values()])
            self.calls += 1
            component_count = 2 if outputs[0].is_complex() else 1
            self.products += component_count**2 * _count_products(func.__name__, inputs, outputs[0])
            if all(
                _get_base_tensor(outputs[0]) is not _get_base_tensor(tensor) for tensor in inputs
            ):
                self.elements += component_count * outputs[0].numel()
        return result

    def estimate_step_seconds(self, weight_count: int) -> float:
        """Include the backward pass, and an update of `weight_count` parameters."""
        return self._estimate_seconds() + SECONDS_PER_WEIGHT * weight_count

    def estimate_forward_seconds(self) -> float:
        return FORWARD_FRACTION * self._estimate_seconds()

    def _estimate_seconds(self) -> float:
        return (
            SECONDS_PER_CALL * self.calls
            + SECONDS_PER_ELEMENT * self.elements
            + SECONDS_PER_PRODUCT * self.products
        )


def _find_tensors(values: Sequence[Any]) -> list[Tensor]:
    groups = (value if isinstance(value, list | tuple) else [value] for value in values)
    return [value for group in groups for value in group if isinstance(value, Tensor)]


def _get_base_tensor(tensor: Tensor) -> Tensor:
    """The tensor of which this is a view, or itself. Making a view moves no data."""
    return tensor if tensor._base is None else tensor._base


def _count_products(name: str, inputs: Sequence[Tensor], output: Tensor) -> int:
    match name:
        case "linear" | "bilinear" | "conv1d" | "conv2d":
            weight = inputs[2 if name == "bilinear" else 1]
            return output.numel() * weight[0].numel()
        case "conv_transpose1d" | "conv_transpose2d":
            return inputs[0].numel() * inputs[1][0].numel()
        case "matmul" | "mm" | "bmm":
            return output.numel() * inputs[0].shape[-1]
        case "scaled_dot_product_attention":
            return 2 * output.numel() * inputs[1].shape[-2]
        case "lstm" | "gru" | "multi_head_attention_forward":
            weight_count = sum(tensor.numel() for tensor in inputs[1:] if tensor.ndim == 2)
            return inputs[0].shape[:-1].numel() * weight_count
    return 0
