"""Submissions: packing results into one file, and checking one that a third party made."""
