"""The contracts of tasks, the suites that configure them, and the jobs that they share."""
