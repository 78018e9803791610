from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """A small sweep in several shapes, with an empty directory as the working directory."""
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).uniform(1, 9, (12, 2)).round(3)
    f = np.array([100, 125, 160, 200, 250, 315, 400, 500, 630, 800.5])
    tl = (x[:, :1] * np.sqrt(f) / 7 + x[:, 1:] * np.sin(f) ** 2).round(4)
    designs = pd.DataFrame(x, columns=["d", "h"])
    long = designs.loc[designs.index.repeat(len(f))].reset_index(drop=True)
    long = long.assign(freq=np.tile(f, len(x)), TL=tl.ravel())
    return SimpleNamespace(x=x, f=f, tl=tl, designs=designs, long=long)
