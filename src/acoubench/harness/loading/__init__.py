"""Loading an entry from `name[option=value]`, and computing the fingerprint of its code."""

from .digests import CodeDigests, validate_solver_files
from .entries import check_name, create_entry, load_entry, resolve_option_paths
from .user_entries import (
    is_user_entry,
    locate_file,
    register_entries,
    register_entry,
    require_trust,
)

__all__ = [
    "CodeDigests",
    "check_name",
    "create_entry",
    "is_user_entry",
    "load_entry",
    "locate_file",
    "register_entries",
    "register_entry",
    "require_trust",
    "resolve_option_paths",
    "validate_solver_files",
]
