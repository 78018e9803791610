"""`acoubench dataset import`: from users' sweeps to a dataset."""
