"""Datasets: the data model, files, identity, recipes, splits and building."""
