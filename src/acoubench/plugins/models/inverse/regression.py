"""Direct regression from spectra to designs."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

from acoubench.harness.contracts import Aids, Training

from .amortized import AmortizedModel
from .encoders import EncoderName, build_encoder


@dataclass(kw_only=True)
class Regression(AmortizedModel):
    """Fits a network to the training designs with a smooth L1 loss.

    Where several designs share a spectrum it predicts their median, which may not match it.
    """

    encoder: EncoderName = "cnn"

    def fit(self, training: Training, aids: Aids) -> None:
        spectra, designs = self.prepare_training(
            training, lambda: build_encoder(self.encoder, training.problem)
        )

        def compute_loss(rows: Tensor) -> Tensor:
            proposed = self.network(self.add_noise(spectra[rows]))
            return functional.smooth_l1_loss(proposed, designs[rows], beta=0.01)

        self.train_on_designs(training, compute_loss)
