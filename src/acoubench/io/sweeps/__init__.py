"""Infer the layout of users' tables, and read them as one sweep of designs and spectra."""
