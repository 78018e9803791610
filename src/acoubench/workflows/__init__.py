"""The public calls, one module or package for each."""
