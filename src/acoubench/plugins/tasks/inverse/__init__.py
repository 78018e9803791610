"""The inverse task: propose designs for the test spectra, and score them with the solver."""
