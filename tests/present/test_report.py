"""The report in a real browser: it needs no network, its slider works, and text stays text."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import possibly as ps

NAME = "<img src=x onerror=\"document.title='run'\"></script>'{{7*7}}"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def tab():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser.new_page(offline=True)
        browser.close()


def test_slider_moves_the_region(tab, tmp_path):
    path = tmp_path / "report.html"
    results = {NAME: ps.triangular(0, 10, 30), "sky": ps.finite({NAME: 1, "snow": 0.2})}
    ps.report(results, path, confidence=0.9, title=NAME, inputs={NAME: NAME})
    requests, errors = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.goto(path.as_uri())

    def shown():
        width = float(tab.locator("figure rect").first.get_attribute("width"))
        return tab.locator("output").inner_text(), tab.locator(".region").all_inner_texts(), width

    level, regions, wide = shown()
    assert (level, regions[0]) == ("90%", "[1, 28]")
    assert "snow" in regions[1]
    tab.locator("#confidence").press("Home")
    level, regions, narrow = shown()
    assert (level, regions[0]) == ("50%", "[5, 20]")
    assert "snow" not in regions[1]
    assert narrow / wide == pytest.approx(15 / 27, abs=1e-3)
    assert tab.title() == tab.locator("h1").inner_text() == NAME
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not errors


def test_contents(tmp_path):
    fit = ps.infer(ps.models.Gamma(), [2.1, 3.4, 1.2, 5.6, 2.8], rng=77, precision=0.05)
    ps.report(fit, tmp_path / "fit.html")
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    for words in ["shape", "3.02", "seed 77", "one gamma law", f"possibly {ps.__version__}"]:
        assert words in page
    assert not re.search("https?://", page)
