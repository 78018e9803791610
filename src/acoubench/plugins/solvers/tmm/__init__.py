"""Transfer-matrix solvers."""
