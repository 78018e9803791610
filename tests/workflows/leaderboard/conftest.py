from ...leaderboard.conftest import add_summary, results

__all__ = ["add_summary", "results"]
