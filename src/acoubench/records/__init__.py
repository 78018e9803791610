"""What is stored about results: summaries, table identity and fitted models."""
