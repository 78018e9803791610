import csv
import shutil
import subprocess

import numpy as np
import pytest

from acoubench import build_leaderboard
from acoubench.leaderboard import published
from acoubench.leaderboard.site.navigation import get_anchor
from acoubench.records.summaries import TableKey

MARKUP = r"=</script><b id=injected>) Tj \ é"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
KINDS = ["smoothest", "typical", "most jagged", "best", "median", "worst"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=[*OFFLINE, "--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab that fails its test if it logs anything, requests a second file, or injects markup."""
    page, errors, requests = browser.new_page(), [], set()
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.add(request.url))
    yield page
    assert page.locator("#injected").count() == 0
    assert errors == []
    assert [url.rpartition("/")[2] for url in requests if url[:5] != "data:"] == ["index.html"]
    page.close()


@pytest.fixture
def open_page(page, results):
    """Open the first table, one of its entries, or the page `at`. Returns the page in view."""

    def open_page(model=None, at=None):
        board = build_leaderboard(results)
        at = get_anchor(board.tables[0], model and board.tables[0][model]) if at is None else at
        page.goto(f"{(board.directory / 'index.html').as_uri()}#{at}")
        page.wait_for_selector(".current", state="attached")
        return page.locator(".page:visible")

    return open_page


def make_maze_result(error, own_rows, proposed=None):
    """Examples of a structure that can be drawn, off by `error`."""
    frequencies = np.arange(100.0, 1100, 20)
    examples = [
        {
            "kind": kind,
            "row": row,
            "design": [1 + row / 10, 5, 1, 2],
            "truth": (truth := 20 * np.sin(frequencies / (100 + 9 * row)) ** 2).tolist(),
            "predicted": (truth + error).tolist(),
        }
        | ({"proposed": proposed} if proposed else {})
        for kind, row in zip(KINDS, [0, 1, 2, *own_rows], strict=True)
    ]
    data = {"structure": "ring-maze", "parameters": ["d", "R3", "tw", "lE"], "unit": "dB"}
    return {"examples": examples, "data": data | {"frequencies": frequencies.tolist()}}


def download_file(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def get_series_names(figure):
    names = figure.locator("svg").first.locator(".series")
    return set(names.evaluate_all("all => all.map((one) => one.dataset.name)"))


def test_table_sorts_filters_and_exports(add_summary, open_page, page):
    add_summary("alpha", 1)
    add_summary("alpha", 1, seed=1)
    add_summary("beta", 2)
    add_summary("twin", 2)
    add_summary(MARKUP, 0.0, result={"notes": [MARKUP], "details": [{MARKUP: MARKUP}], "fit": {}})
    add_summary("broken", status="failed", error=MARKUP)
    add_summary("alpha", 3, split="train-50")
    board = open_page()
    names = board.locator(".ranking tbody a:visible").all_inner_texts
    assert names() == [MARKUP, "alpha", "beta", "twin", "broken"]
    assert board.locator(".rank").all_inner_texts() == ["1", "2", "3", "3", "–"]
    assert board.locator("figure:has(svg)").count() == 7

    board.locator("th", has_text="fit_seconds").click()
    assert names() == ["beta", "twin", "alpha", MARKUP, "broken"]
    board.locator("th", has_text="fit_seconds").click()
    assert names() == [MARKUP, "alpha", "beta", "twin", "broken"]
    board.locator("th", has_text="seeds").click()
    assert names()[-2:] == ["alpha", "broken"]
    board.locator("[type=search]").fill("ALP")
    assert names() == ["alpha"]
    assert board.locator("th", has_text="peak_frequency_error").is_hidden()
    board.get_by_label("All columns").check()
    assert board.locator("th", has_text="peak_frequency_error").is_visible()

    assert r"\toprule" in download_file(page, board.get_by_text("LaTeX")).read_text("utf-8")
    lines = download_file(page, board.get_by_text("CSV")).read_text("utf-8").splitlines()
    assert next(csv.DictReader(lines))["model"] == f"'{MARKUP}"
    board.get_by_role("link", name="train-50").click()
    board.locator("header", has_text="Split train-50").wait_for()


def test_selected_spectrum_is_plotted_with_its_design(add_summary, open_page):
    add_summary("alpha", 1, result=make_maze_result(1, [3, 4, 5]))
    add_summary("beta", 2, result=make_maze_result(2, [5, 6, 7]))
    spectra = open_page().locator("figure").first
    assert get_series_names(spectra) == {"truth", "alpha", "beta"}
    assert {"Response (dB)", "residual (dB)"} <= set(spectra.locator("text").all_text_contents())
    channel = spectra.locator(".drawing path").nth(2)
    typical = channel.get_attribute("d")

    spectra.get_by_role("button", name="worst").click()
    assert get_series_names(spectra) == {"truth", "alpha", "beta"}  # it is the best design of beta
    spectra.get_by_label("Entry").select_option("beta")
    assert get_series_names(spectra) == {"truth", "beta"}
    assert "No curve of this design is stored for alpha." in spectra.inner_text()
    assert "Design 8" in spectra.locator(".drawing").text_content()
    assert channel.get_attribute("d") != typical
    assert spectra.locator("dd").all_inner_texts() == ["1.7", "5", "1", "2"]

    spectra.get_by_role("button", name="smoothest").click()
    spectra.locator(".legend button", has_text="alpha").click()
    assert get_series_names(spectra) == {"truth", "beta"}


def test_figure_of_a_single_entry_has_a_legend_toggle(add_summary, open_page):
    for error in range(1, 5):
        add_summary(f"untrained-{error}", error, result={"fit": {}})
    add_summary("network", 5)
    training = open_page().locator("figure", has_text="Training")
    training.locator(".legend button", has_text="network").click()
    assert get_series_names(training) == {"network"}


def test_design_without_a_drawing_is_listed_by_its_parameters(add_summary, open_page):
    add_summary("alpha", 1)
    add_summary("beta", 2)
    spectra = open_page().locator("figure").first
    spectra.get_by_role("button", name="smoothest").click()
    assert get_series_names(spectra) == {"truth", "alpha", "beta"}
    assert spectra.locator(".drawing").count() == 0
    assert spectra.locator("dl").inner_text().split() == ["length", "0", "width", "2.5"]


def test_inverse_table_shows_claimed_and_solved_errors(add_summary, open_page):
    for name, mae, proposed in [("ax", 1, [1.5, 5, 1, 2]), ("by", 2, [9, 5, 1, 2])]:
        scores = {"mae": mae, "claimed_mae": mae / 4}
        own = {"grid": {"row": name[0], "column": name[1]}, "scores": scores}
        add_summary(
            name, mae, task="inverse", result=make_maze_result(mae, [3, 4, 5], proposed) | own
        )
    board = open_page()
    assert board.locator(".grid a").first.inner_text().split() == ["1.00", "claimed", "0.250"]
    assert get_series_names(board.locator("figure", has_text="Claimed against solved")) == {
        "ax",
        "by",
    }
    assert board.locator("svg .name").all_text_contents()[-2:] == ["a + x", "b + y"]
    spectra = board.locator("figure").first
    assert spectra.locator(".drawing").count() == 2
    spectra.get_by_label("Entry").select_option("by")  # whose proposal is infeasible
    assert spectra.locator(".drawing").count() == 1
    assert spectra.locator("dd").first.inner_text() == "1.1 → 9"


def test_large_scatter_plot_labels_only_the_enabled_entries(add_summary, open_page):
    for error in range(1, 13):
        add_summary(f"entry-{error}", error)
    scatter = open_page().locator("figure", has_text="Error against time")
    assert len(get_series_names(scatter)) == 12
    assert scatter.locator(".unnamed").count() == 8
    scatter.locator(".legend button", has_text="entry-5").click()
    assert scatter.locator(".unnamed").count() == 7
    assert set(scatter.locator(".name").all_text_contents()) == {f"entry-{n}" for n in range(1, 6)}


def test_model_colour_is_the_same_in_every_table(add_summary, open_page, page):
    for split, errors in {"main": (1, 2), "train-10": (2, 1)}.items():
        for name, error in zip("ab", errors, strict=True):
            add_summary(name, error, split=split)

    def get_colour():
        return page.locator(".current .series[data-name=a]").first.get_attribute("style")

    board = open_page()
    first = get_colour()
    board.get_by_role("link", name="train-10").click()
    page.wait_for_selector(".current[data-title*=train-10]")
    assert get_colour() == first


def test_compact_table_marks_the_bands_of_a_case(add_summary, open_page):
    result = make_maze_result(1, [3, 4, 5], [1.5, 5, 1, 2])
    goal = {"name": MARKUP, "bands": [[200, 300], [600, 700]], "threshold": 20}
    result["examples"] = [result["examples"][0] | {"kind": "case", "design": None, "goal": goal}]
    add_summary("small", 1, task="compact", result=result)
    spectra = open_page().locator("figure").first
    assert spectra.locator(".band").count() == 2
    assert spectra.locator(".drawing").count() == 1
    assert spectra.locator(".caption").inner_text().startswith(MARKUP)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="poppler-utils is not installed")
def test_every_figure_exports_a_vector_pdf_in_the_light_theme(add_summary, open_page, page):
    add_summary(MARKUP, 1, result=make_maze_result(1, [3, 4, 5]))
    add_summary("beta", 2, result=make_maze_result(2, [3, 4, 5]))
    page.emulate_media(color_scheme="dark")

    def run_poppler(*command):
        process = subprocess.run(command, capture_output=True, check=True)
        assert not process.stderr
        return process.stdout

    paths = [
        download_file(page, button)
        for button in open_page().get_by_role("button", name="PDF").all()
    ]
    *with_legends, heat_map = (run_poppler("pdftotext", path, "-").decode() for path in paths)
    assert [MARKUP in text for text in with_legends] == [True] * 5
    assert "bypass" in with_legends[0]
    assert "Frequency (Hz)" in heat_map
    assert not any(b"/Image" in path.read_bytes() for path in paths)
    pixels = np.frombuffer(run_poppler("pdftoppm", "-r", "48", paths[0]).split(b"\n", 3)[3], "u1")
    colours = set(map(bytes.hex, map(bytes, pixels.reshape(-1, 3))))
    assert {"ffffff", "c3c9d1", "33475b"} <= colours  # the paper, the truth and the maze's walls


def test_entry_has_its_own_page(add_summary, open_page, page):
    record = add_summary("net[width=64]", result={"details": [{"case": MARKUP}]})
    record.provenance["commit"] = "abc1234"
    record.path.write_bytes(record.to_json())
    add_summary("net[width=64]", 3, split="train-50")
    entry = open_page("net[width=64]")
    assert page.title().startswith("net[width=64]")
    assert entry.locator(".properties").first.inner_text().split() == ["width", "64"]
    for text in ("abc1234", "Processor A", "acoubench run repeat-net", "95% interval", MARKUP):
        assert text in entry.inner_text()
    entry.get_by_role("link", name="train-50").click()
    entry.locator(".scores", has_text="3.00").wait_for()


def test_overview_shows_the_rank_of_the_local_entry(
    add_summary, open_page, page, tmp_path, monkeypatch
):
    monkeypatch.setattr(published, "RESULTS_ROOT", tmp_path / "published")
    for name, error, subject in [("leader", 1, {}), ("guest", 5, {"verification": "reproduced"})]:
        record = add_summary(name, error, directory=tmp_path / name, **subject)
        path = published.RESULTS_ROOT / published.get_summary_path(
            TableKey.from_record(record), name, 0
        )
        path.parent.mkdir(parents=True)
        record.path.rename(path)
    add_summary("mine", 2)
    shown = open_page(at="")
    cells = shown.locator(".leaders tbody td").all_inner_texts()
    assert cells == ["leader", "1.00", "", "2 of 3"]
    assert "your jobs as CSV" in page.locator("nav").inner_text()
    page.locator("nav").get_by_text("Forward").click()
    shown.locator("tr.yours", has_text="mine").wait_for()
    assert shown.locator(".badge").all_inner_texts() == ["yours", "reproduced"]


def test_paper_figures_are_marked_as_measured_on_other_data(add_summary, open_page, page):
    add_summary("alpha")
    papers = open_page(at="papers")
    assert papers.locator("cite").count() == 2
    assert papers.locator(".card").count() == papers.locator(".card .badge").count() == 4
    text = download_file(page, papers.get_by_text("LaTeX").first).read_text("utf-8")
    assert "PPS-Net & 0.75 & 1.88 & 0.96" in text
    assert "Measured on other data" in text


def test_higher_is_better_table_is_ranked_and_plotted_by_its_score(add_summary, open_page):
    for name, level in [("low", -3.0), ("high", 2.0)]:
        result = {"primary": {"name": "margin", "unit": "dB", "higher_is_better": True}}
        result |= {"scores": {"margin": level}, "examples": [], "bands": None, "fit": None}
        add_summary(name, level + np.linspace(-1, 1, 20), task="margin", result=result)
    board = open_page()
    assert board.locator(".ranking tbody a").all_inner_texts() == ["high", "low"]
    assert get_series_names(board.locator("figure", has_text="Score per case")) == {"high", "low"}
    assert "mae" not in board.inner_text()
    assert "NaN" not in board.inner_html()
    assert "margin (dB)" in open_page(at="overview").inner_text()


def test_pages_fit_a_phone_viewport(add_summary, open_page, page):
    add_summary(
        "tandem[decoder=transformer,encoder=transformer]", result=make_maze_result(1, [3, 4, 5])
    )
    add_summary("broken", status="timeout", error="Too slow", split="only-failures")
    open_page()
    page.set_viewport_size({"width": 360, "height": 700})
    for name in page.locator(".page").evaluate_all("all => all.map((one) => one.id)"):
        open_page(at=name)
        page.locator(f"#{name}").wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
    page.get_by_role("button", name="Tables").click()
    page.locator("nav").get_by_text("Forward").click()
    page.locator(".board:visible").wait_for()
