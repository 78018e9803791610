"""The forward task: predict the spectra of designs that the model has not seen."""
