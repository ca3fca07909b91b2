"""The pages in Chromium, with WebGL in software."""

import base64
import io
import json
import shutil

import numpy as np
import pytest
from helpers import ROWS, MadeUpEvent, refuse, succeed
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

import gputpc
from gputpc._display import scene
from gputpc._geometry import positions

MARKUP = "<img src=x onerror=document.title=1><!--<script>\"'{{7*7}}&amp;"
VIEWS = ("#space", "#xy", "#zr")


class Browser(webdriver.Chrome):
    def open(self, file):
        self.get(file.as_uri())
        self.until(lambda: self.one("body").get_attribute("data-ready") or self.check_quiet())

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        WebDriverWait(self, 180, poll_frequency=0.1).until(lambda _: condition())

    def check_quiet(self):
        """The pages forbid themselves the network, so an attempt to reach it would be logged too."""
        assert [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"] == []

    def picture(self, selector):
        self.until(lambda: not self.all("[aria-busy=true]"))
        self.execute_script('document.querySelectorAll("figure > button:not([hidden])").forEach((drawAll) => drawAll.click())')
        return np.asarray(Image.open(io.BytesIO(self.one(selector).screenshot_as_png)).convert("RGB"), int)

    def coloured_pixels(self, selector):
        """Only tracks are drawn in strong colours."""
        return np.count_nonzero(np.ptp(self.picture(selector), axis=2) > 90)

    def limit(self, label, value):
        self.one(f"[type=number][aria-label='{label}']").send_keys(str(value))

    def until_shown(self, text):
        self.until(lambda: text in self.one("#shown").text)


@pytest.fixture(scope="module")
def chromium():
    assert shutil.which("chromedriver"), "these tests need Debian's chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    for flag in (
        "headless=new",
        "no-sandbox",
        "disable-gpu-compositing",
        "disable-dev-shm-usage",
        "use-angle=swiftshader",
        "enable-unsafe-swiftshader",
        "window-size=1300,900",
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with Browser(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


@pytest.fixture
def show(chromium, tmp_path):
    def open_page(command, *arguments):
        succeed(command, *arguments, cwd=tmp_path)
        chromium.open(tmp_path / f"{command}.html")
        return chromium

    yield open_page
    chromium.check_quiet()


def test_the_report_draws_every_plot_for_every_run(show, collisions, tmp_path):
    page = show("qa", collisions / "frame", collisions / "tracks", shutil.copytree(collisions / "tracks", tmp_path / "again"))
    numbers = json.loads((tmp_path / "qa.json").read_text())
    drawn = """return Object.fromEntries([...document.querySelectorAll("[data-plot]")].map(
        (plot) => [plot.dataset.plot, plot.querySelectorAll(".point").length]))"""
    filled = {key: sum(value is not None for value in plot["runs"][0]["value"]) for key, plot in numbers["plots"].items()}
    assert len(filled) >= 55
    assert page.execute_script(drawn) == {key: 2 * points for key, points in filled.items()}
    assert len(page.all("[data-map] .heatmaplayer image")) == 2
    assert len(page.all("[data-map] .scatterlayer .trace")) == 2 * len(gputpc.Species)
    assert len(page.all("[data-cells] .heatmaplayer image")) == 2 * len(numbers["maps"]) == 12
    assert float(page.one("[data-total='primary_%'] .value").text) == pytest.approx(numbers["runs"][0]["totals"]["primary_%"], abs=0.06)
    page.one("nav input").click()
    page.until(lambda: page.execute_script(drawn) == filled)


def test_the_display_filters_and_picks_tracks(show, tmp_path):
    event = MadeUpEvent()
    event.tracks.records["qpt"][40] = 0.25
    page = show("display", event.write_frame(tmp_path / "frame"), event.write_tracks(tmp_path / "tracks"))
    assert "96 of 96 tracks" in page.one("#shown").text
    everything = [page.coloured_pixels(view) for view in VIEWS]
    assert min(everything) > 200

    x, y, _ = event.points[50 * ROWS + 130]
    ruler = page.one("#xy .ruler")
    pixels_per_cm = ruler.rect["width"] / float(ruler.text.split()[0])
    ActionChains(page).move_to_element_with_offset(page.one("#xy"), round(x * pixels_per_cm), round(-y * pixels_per_cm)).click().perform()
    page.until(page.one("#track").is_displayed)
    assert page.one("#track").text.splitlines()[:2] == ["track 40", "pT 4 GeV/c"]
    ActionChains(page).move_to_element(page.one("#xy")).click().perform()
    page.until(lambda: not page.one("#track").is_displayed())

    page.limit("pt from", 2)
    page.until_shown("1 of 96 tracks")
    page.until(lambda: 0 < page.coloured_pixels("#xy") < everything[1] / 20)
    page.limit("time to", 100)  # all clusters drifted further
    page.until_shown("0 of 96 tracks\n0 of")


def test_the_display_draws_tracks_to_their_vertex(show, tmp_path):
    event = MadeUpEvent()
    page = show("display", event.write_frame(tmp_path / "frame"), event.write_all_arrays(tmp_path / "tracks"))
    page.until_shown("2 of 2 vertices")
    ruler = page.one("#xy .ruler")
    pixels_per_cm = ruler.rect["width"] / float(ruler.text.split()[0])

    def within(cm):
        picture, reach = page.picture("#xy"), round(cm * pixels_per_cm)
        row, column = np.array(picture.shape[:2]) // 2
        return picture[row - reach : row + reach + 1, column - reach : column + reach + 1]

    assert np.count_nonzero(np.ptp(within(50), axis=2) > 60) > 500
    page.one("#stems").click()
    page.until(lambda: np.ptp(within(50), axis=2).max() <= 60)
    assert within(2).min() > 240
    page.one("#vertices").click()
    page.until(lambda: within(2).max() < 200)

    x, y, _ = event.points[50 * ROWS + 130]
    ActionChains(page).move_to_element_with_offset(page.one("#xy"), round(x * pixels_per_cm), round(-y * pixels_per_cm)).click().perform()
    page.until(page.one("#track").is_displayed)
    assert {"DCA 0.100 ± 0.050 cm", "vertex 0, of 78 tracks", "nearest to pion, at 0.0 sigma"} <= set(page.one("#track").text.splitlines())


def test_a_drag_turns_the_picture(show, tiny):
    page = show("display", tiny / "frame")
    before = page.picture("#space")
    ActionChains(page).click_and_hold(page.one("#space")).move_by_offset(20, 0).move_by_offset(100, 0).release().perform()
    page.until(lambda: np.mean(page.picture("#space") != before) > 0.02)
    page.one("#reset").click()
    page.until(lambda: np.array_equal(page.picture("#space"), before))


def test_one_side_fills_the_picture_along_the_beam(show, tmp_path):
    rows = [{"x": 20 + i, "height": 1} for i in range(30)]
    (tmp_path / "tpc.json").write_text(json.dumps({"rowShape": "arc", "sectorsPerSide": 1, "sides": "C", "halfLength": 300, "rows": rows}))
    succeed("simulate", "tiny", "frame", "detector=tpc.json", "dNdEta=10", cwd=tmp_path)
    picture = show("display", "frame").picture("#zr")
    height, width = picture.shape[:2]
    beam = np.flatnonzero((picture[height // 2 - 3 : height // 2 + 3, :, 2] > 70).any(axis=0))  # the line is the only bright thing there
    assert (beam[0] / width, beam[-1] / width) == pytest.approx((0.045, 0.955), abs=0.02)


def test_the_time_filter_chooses_collisions(show, continuous):
    time0 = gputpc.Tracks.read(continuous / "tracks/frame")["time0"]
    page = show("display", continuous / "frame", continuous / "tracks", "--time", 100, 900)
    page.until_shown(f"{np.count_nonzero((time0 >= 100) & (time0 <= 900)):,} of {len(time0):,} tracks")
    page.limit("time to", 400)
    page.until_shown(f"{np.count_nonzero((time0 >= 100) & (time0 <= 400)):,} of")


@pytest.mark.parametrize("command", ["qa", "display"])
def test_names_stay_text(show, tmp_path, command):
    event, name = MadeUpEvent(), f"</script>{MARKUP}"
    rows = [{"x": row.x, "height": row.height} for row in gputpc.Detector.load("alice-run3").rows]
    frame = event.write_frame(tmp_path / MARKUP, detector={"name": name, "sectorsPerSide": 18, "halfLength": 250, "rows": rows})
    page = show(command, frame, event.write_tracks(tmp_path / name))
    assert page.title == f"{MARKUP} · gputpc"
    assert MARKUP in page.one("h1").text
    assert name in page.one("nav" if command == "qa" else "aside").text
    assert not page.all("img")


def test_a_track_starts_at_its_first_cluster(continuous):
    """So the display's own conversion, with its time shift and correction map, agrees with the tracker's."""
    frame, tracks = gputpc.Frame(continuous / "frame"), gputpc.Tracks.read(continuous / "tracks/frame")
    first = positions(frame, frame[0], tracks.hits[tracks["firstHit"]], tracks["time0"])
    start = (tracks["x"] + 1j * tracks["y"]) * np.exp(1j * tracks["alpha"])
    assert np.median(np.abs(start - (first.x + 1j * first.y))) < 0.2
    assert np.median(np.abs(tracks["z"] - first.z)) < 0.2


def test_a_page_holds_a_bounded_number_of_clusters(frame, tracks, monkeypatch):
    monkeypatch.setattr(scene, "MOST_CLUSTERS", 20_000)
    shown = scene.make_scene(frame, frame[0], tracks, None)
    assert shown["kept"] == pytest.approx(20_000 / len(frame[0]), rel=0.05)
    assert len(base64.b64decode(shown["hits"] + shown["loose"])) / 6 == pytest.approx(20_000, rel=0.4)  # tracks stay whole


def test_a_rows_digits_are_shown_with_their_clusters(chromium, digits, tiny, tmp_path):
    succeed("display", digits / "frame", digits / "tracks", "--row", 3, 40, "--output", tmp_path / "row.html")
    chromium.open(tmp_path / "row.html")
    image, on_tracks, others = chromium.execute_script('return document.getElementById("row").data')
    records, found = gputpc.Frame(digits / "frame")[0].records, gputpc.Tracks.read(digits / "tracks/frame").found
    assert np.sum(image["customdata"]) == records["adc"][(records["sector"] == 3) & (records["row"] == 40)].sum()
    assert len(on_tracks["x"]) + len(others["x"]) == found.in_row[0, 3 * ROWS + 40] > len(others["x"])
    chromium.check_quiet()
    assert "holds clusters" in refuse("display", tiny / "frame", "--row", 3, 40, cwd=tmp_path)
    assert "36 sectors" in refuse("display", digits / "frame", "--row", 36, 0, cwd=tmp_path)
    assert "wrote" in succeed("display", digits / "frame", cwd=tmp_path)
