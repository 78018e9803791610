"""A `DesignResult` as text, plots and files."""
