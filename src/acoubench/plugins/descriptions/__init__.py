"""The inputs that structures give to solvers, with one module for each kind of description."""
