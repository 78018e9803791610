"""The solvers task: score solvers and their options against converged spectra."""
