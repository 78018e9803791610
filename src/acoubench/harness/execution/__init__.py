"""Job execution: jobs, their records and cache keys, and the worker processes that run them."""
