"""Solving designs: a structure with its solver, batches, and the budgeted evaluator."""
