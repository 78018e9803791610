"""Tools for plugin authors: package templates, and conformance checks of entries."""
