"""Draw the pictures at the top of the structures' pages, and the README's, which needs Chromium.

python tools/draw_pictures.py
"""

import shutil
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from acoubench import Array, Design, build_leaderboard, simulate
from acoubench.harness import loading

ROOT = Path(__file__).parents[1]
STYLES = [
    {"color": "#b8c2cc", "linewidth": 4},
    {"color": "#0b62c4", "linewidth": 1.2},
    {"color": "#dd5f1e", "linewidth": 1.2},
]


def draw_structure(name: str, design: Design, spectra: dict[str, Array]) -> None:
    structure = loading.create_entry("structure", name)
    figure = Figure((11, 4), layout="constrained")
    drawing, axes = figure.subplots(1, 2)
    structure.draw(structure.space.default | design, drawing)
    for (label, spectrum), style in zip(spectra.items(), STYLES, strict=True):
        axes.plot(structure.frequencies, spectrum.ravel(), label=label, **style)
    axes.set(xlabel="Frequency (Hz)", ylabel="Transmission loss (dB)", xmargin=0, ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    figure.savefig(ROOT / f"docs/images/{name}.png", dpi=130)


def capture_site_screenshot() -> None:
    """Capture the maze's forward table and its spectra."""
    board = build_leaderboard(ROOT / "results", out=ROOT / "build")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 1360})
        page.goto((board.directory / "index.html").as_uri())
        page.locator("nav").get_by_text("Forward").first.click()
        page.locator(".current figure svg").first.wait_for()
        page.screenshot(path=ROOT / "docs/images/leaderboard.png")


capture_site_screenshot()

maze = {solver: simulate("ring-maze", solver=solver).tl for solver in ("fem", "tmm")}
draw_structure("ring-maze", {}, maze | {"fem, losses=true": simulate("ring-maze[losses=true]").tl})

designs, references = (
    np.genfromtxt(ROOT / f"tests/data/plate-stack-{name}.csv", delimiter=",", names=True)
    for name in ("designs", "tl")
)
design = dict(zip(designs.dtype.names, designs[0].tolist(), strict=True))
stack = {solver: simulate("plate-stack", design, solver=solver).tl for solver in ("modal", "tmm")}
draw_structure("plate-stack", design, {"reference": references[references.dtype.names[1]]} | stack)
