import re
import shutil
from pathlib import Path

import pytest

import gzsl_bench
from gzsl_bench.store.loading import load_records
from tests.helpers import write_embedder
from tests.report.helpers import relabelled

_QUIET = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    found = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if found is None:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=found, args=_QUIET)


@pytest.fixture(scope="module")
def site(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    names = (f'[[datasets]]\nname = "set-{n}"\npath = "set-{n}"\n' for n in range(2))
    study = '[[ablations]]\nname = "wang-3"'
    (folder / "suite.toml").write_text(
        "".join(['ours = ["gp", "gp-transductive"]\n', *names, study])
    )
    weak = records[3]
    others = [
        relabelled(weak, scorer="wsvm", segmenter="quantile"),
        relabelled(weak, embedder="mlp-plain"),
    ]
    gzsl_bench.leaderboard(folder / "suite.toml", records=[*records, *others], render_only=True)
    return folder


@pytest.fixture(scope="module")
def window(browser):
    page = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
    return page


@pytest.fixture
def visit(window, site):
    """Opens a site offline. A script error, or any request but for the page, fails the test."""
    events = []
    listeners = {
        "pageerror": lambda error: events.append(str(error)),
        "request": lambda request: "index.html" in request.url or events.append(request.url),
    }

    def open_page(anchor="", width=1280, folder=site):
        window.set_viewport_size({"width": width, "height": 800})
        window.goto("about:blank")
        window.goto(Path(folder, "site/index.html").absolute().as_uri() + anchor)
        return window

    for event, listener in listeners.items():
        window.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert not events


def pipelines(page):
    return page.locator(".row code").all_inner_texts()


def row(page, pipeline):
    return page.locator(".row", has=page.get_by_text(pipeline, exact=True))


def test_the_first_screen_says_who_leads_and_by_how_much(visit, records):
    page = visit()
    gap = gzsl_bench.compare("gp", "eszsl", records=records).differences[-1]
    leader, transductive = page.locator(".card").all_inner_texts()
    assert "ours" in leader
    assert f"+{gap.first - gap.second:.2f} over ESZSL" in leader
    low = float(re.search(r"interval is \+([\d.]+)", leader).group(1))
    assert low == pytest.approx(gap.intervals["rows"][0], abs=0.011)
    assert "Transductive" in transductive
    assert "no rival" in transductive
    assert page.locator(".row .score").first.inner_text() in leader
    assert "ESZSL" in page.locator("#picture .name").all_text_contents()
    assert page.locator("#picture").bounding_box()["y"] < 300


def test_the_link_keeps_sort_filter_and_open_rows(visit):
    page = visit("#set-0-gzsl")
    row(page, "stacking + eszsl").get_by_role("button").press("Space")
    page.locator("thead button", has_text="both").click()
    page.keyboard.press("Enter")
    page.fill("#filter", "stacking")
    before = pipelines(page)
    assert before[-2:] == ["stacking + gp", "stacking + gp-transductive"]
    assert page.locator(".details").count() == 1
    page.reload()
    assert (pipelines(page), page.locator(".details").count()) == (before, 1)


def test_the_filter_knows_printed_names_and_stays_on_its_page(visit):
    page = visit("#set-0-gzsl")
    page.fill("#filter", "W-SVM")
    assert pipelines(page) == ["wsvm + quantile + dm"]
    page.get_by_role("link", name="set-1").click()
    page.get_by_role("heading", name="set-1").wait_for()
    assert len(pipelines(page)) == 3


def test_ticked_rows_get_the_difference_that_compare_gives(visit, records):
    page = visit("#set-0-gzsl")
    for pipeline in ("stacking + dm", "stacking + eszsl"):
        row(page, pipeline).get_by_role("checkbox").check()
    (gap,) = gzsl_bench.compare("dm", "eszsl", records=records).differences
    text = page.locator("#comparison .lines").inner_text().replace("−", "-")
    expected = [gap.first - gap.second, *gap.intervals["rows"], *gap.intervals["classes"]]
    assert list(map(float, re.findall(r"[+-]\d+\.\d+", text))) == pytest.approx(expected, abs=0.011)
    assert page.locator("#comparison polyline").count() == 4
    assert page.locator(".details").count() == 0


@pytest.mark.parametrize("width", [1280, 390])
def test_rows_open_and_names_stay_in_view(visit, width):
    page = visit("", width)
    row(page, "stacking + eszsl").click()
    assert page.locator(".details pre").text_content().count("--embedder eszsl --seeds 2") == 2
    assert page.locator(".details a[href^='https://']").count() > 1
    page.locator(".details").get_by_role("link", name="set-0").click()
    assert "feature_ridge=" in page.locator(".details:has(.plots)").inner_text()
    assert page.locator(".details figure").count() == 4
    page.evaluate("document.querySelector('.holder').scrollBy(900, 150); scrollBy(0, 150)")
    for part in ("thead th", ".row th"):
        assert page.locator(part).first.bounding_box()["x"] >= 0
    assert -1 <= page.locator("thead th").first.bounding_box()["y"] < 800


def test_every_page_has_its_own_title_and_fits_a_phone(visit):
    page, titles = visit(width=390), set()
    anchors = [*page.evaluate("PAGES.map((p) => p.id)"), "methods", "about", "enter", "%wrong"]
    for anchor in anchors:
        page.evaluate("(anchor) => { history.pushState(null, '', `#${anchor}`); draw() }", anchor)
        titles.add(page.title())
        assert not re.search("NaN|undefined", page.evaluate("byId('main').innerHTML")), anchor
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, anchor
    assert len(titles) == len(anchors)
    assert page.title().startswith("No such page")


def test_a_rerun_and_its_printed_table_lead_to_each_other(visit):
    page = visit("#ablation-wang-3")
    page.get_by_role("link", name="Table 3 as printed").click()
    page.get_by_role("heading", name="As printed in Wang et al., Table 3").wait_for()
    page.get_by_role("link", name="our rerun").click()
    page.get_by_role("heading", name="Our rerun of Wang et al., Table 3").wait_for()


def test_the_copied_command_makes_the_rows_records(visit, cli):
    registry = gzsl_bench.Registry.discover([write_embedder("my plug.py", "mine")])
    options = {"scorer": "knn", "embedder": "mine", "settings": {"scorer.k": 2}}
    gzsl_bench.run("synthetic", **options, seed=1, seeds=2, registry=registry, out="first")
    gzsl_bench.leaderboard(records="first", out="board")
    page = visit(folder="board")
    page.locator(".row").click()
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    install, command = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert install == "pip install -e ."
    assert cli(command.removeprefix("gzsl-bench")).status == 0
    first, second = (load_records([folder])[0] for folder in ("first", "results"))
    assert [(r.pipeline, r.seed, r.metrics) for r in first] == [
        (r.pipeline, r.seed, r.metrics) for r in second
    ]


def test_names_stay_text(hostile, visit):
    page = visit(folder="board")
    row(page, "a|b + eszsl").click()
    assert {f"{name} + eszsl" for name in hostile} < set(pipelines(page))
    assert f"{hostile[0]}: " in page.locator(".details svg").last.text_content()
    assert page.title() == f"{hostile[0]} · G-ZSL · Leaderboards"
