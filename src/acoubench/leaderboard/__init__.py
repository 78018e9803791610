"""Statistics, ranked tables, exports and the site. It reads records only, and loads no plugin."""

from .board import Leaderboard

__all__ = ["Leaderboard"]
