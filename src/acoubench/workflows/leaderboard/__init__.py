"""`acoubench leaderboard`: from directories of results to ranked tables and the site."""
