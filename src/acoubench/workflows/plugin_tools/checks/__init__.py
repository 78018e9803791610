"""The conformance checks, with one module for each kind of entry.

Each `check_*` function is a generator that yields a `Check` and then performs it. An exception
that is raised before the next `yield` is the failure of that check.
"""
