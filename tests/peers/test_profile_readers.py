"""ptop's profiles in the programs that read them: `go tool pprof`, and Chromium."""

import re
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support.profiles import HOSTILE_NAME, with_name
from support.programs import needs_root

pytestmark = pytest.mark.usefixtures("symbols")
# A ring holds all of such a burst only if the samples bring no copies of the stack.
FAULTS = ("-e", "page-faults:u", "-c", 1, "--call-graph", "fp")
STEPS = ("faults=3000", "thread=faults=1000", "join")


def pprof(path, *options):
    result = subprocess.run(["go", "tool", "pprof", *options, path], capture_output=True, text=True,
                            check=True)
    assert result.stderr == ""
    return result.stdout


def pprof_top(path, *options):
    """The flat and the cumulative value of each row."""
    report = pprof(path, "-top", "-nodefraction=0", *options)
    return {name: (float(flat), float(total)) for flat, total, name in re.findall(
        r"^ *([\d.]+)\w* +\S+% +\S+% +([\d.]+)\w* +\S+% +(.*)$", report, re.M)}


def test_pprof_reads_functions_lines_inlines_and_processes(ptop, hot_spots, scratch):
    path = scratch / "profile.pb"
    ptop.run("profile", *FAULTS, "--format", "pprof", "--output", path, hot_spots.path, *STEPS)
    top = pprof_top(path)
    assert top["touch_pages"][0] == pytest.approx(4000, abs=4)
    assert top["run_thread"][1] == pytest.approx(1000, abs=20)
    assert top["fault (inline)"][1] == pytest.approx(4000, abs=20)
    assert re.search(r"^ +400\d +400\d +\d+:\s+memory\[i \* page_size\] = 1;",
                     pprof(path, "-list", "touch_pages", "-source_path", scratch), re.M)
    assert re.search(r"process:.*\n.*100%\): hot-spots", pprof(path, "-tags"))
    assert "File: hot-spots\nType: page-faults:u" in pprof(path, "-top")


def test_pprof_reads_time_and_a_hostile_name(ptop, hot_spots, scratch):
    path = scratch / "profile.pb"
    ptop.run("profile", "-e", "cpu-clock:u", "--format", "pprof", "--output", path,
             with_name(hot_spots, f"{HOSTILE_NAME}\x1b[2J", scratch / "copy"), "other=0.3")
    assert 200 < pprof_top(path, "-unit=ms")[f"{HOSTILE_NAME}?[2J"][0] < 600


@needs_root
def test_pprof_reads_waits(ptop, scratch):
    path = scratch / "profile.pb"
    ptop.run("profile", "--off-cpu", "--format", "pprof", "--output", path, "sleep", 0.3)
    totals = [total for name, (_, total) in pprof_top(path, "-unit=ms").items()
              if "nanosleep" in name]
    assert 290 <= max(totals) < 3000


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not run as root. No name resolves, so it can reach no other host.
    for argument in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage",
                     "--window-size=1200,700", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--no-proxy-server", "--disable-background-networking"):
        options.add_argument(argument)
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


def show(browser, ptop, scratch, *arguments):
    ptop.run("profile", "--format", "svg", "--output", scratch / "graph.svg", *arguments)
    browser.get((scratch / "graph.svg").as_uri())


def boxes(browser, name):
    """The drawn rectangles of the frames with that name, narrowest first."""
    return browser.execute_script("""
        return [...document.querySelectorAll(".frame")]
            .filter(frame => frame.querySelector("text").textContent === arguments[0])
            .map(frame => frame.querySelector("rect"))
            .map(rect => ({rect, width: rect.getBoundingClientRect().width}))
            .filter(box => box.width).sort((a, b) => a.width - b.width)""", name)


def widths(browser, name):
    [everything] = boxes(browser, "all")
    return [box["width"] / everything["width"] for box in boxes(browser, name)]


def text_of(browser, name):
    return browser.find_element(By.ID, name).get_property("textContent")


def test_the_flame_graph_zooms_and_searches(browser, ptop, hot_spots, scratch):
    show(browser, ptop, scratch, *FAULTS, hot_spots.path, *STEPS)
    whole = widths(browser, "touch_pages")
    assert whole == pytest.approx([0.25, 0.75], abs=0.03)
    webdriver.ActionChains(browser).click(boxes(browser, "run_thread")[0]["rect"]).perform()
    assert widths(browser, "touch_pages") == pytest.approx([1], abs=0.03)
    assert boxes(browser, "main") == [] and text_of(browser, "details").startswith("run_thread: ")
    webdriver.ActionChains(browser).send_keys("/RUN_").perform()
    # run_step lies inside run_thread, and must not count twice.
    matched = float(text_of(browser, "matched").split("%")[0])
    assert matched == pytest.approx(100 * sum(whole), abs=2)
    assert len(browser.find_elements(By.CLASS_NAME, "match")) == 3
    webdriver.ActionChains(browser).send_keys(Keys.ESCAPE).perform()
    assert widths(browser, "touch_pages") == pytest.approx(whole, abs=1e-3)
    assert browser.find_elements(By.CLASS_NAME, "match") == []
    assert browser.get_log("browser") == []


def test_a_hostile_name_stays_text_in_a_browser(browser, ptop, hot_spots, scratch):
    show(browser, ptop, scratch, "-e", "cpu-clock:u",
         with_name(hot_spots, HOSTILE_NAME, scratch / "copy"), "other=0.2")
    webdriver.ActionChains(browser).click(boxes(browser, HOSTILE_NAME)[-1]["rect"]).perform()
    webdriver.ActionChains(browser).send_keys("/" + HOSTILE_NAME).perform()
    assert text_of(browser, "details").startswith(HOSTILE_NAME)
    assert float(text_of(browser, "matched").split("%")[0]) > 50
    assert browser.execute_script("return [window.hit, "
                                  "document.querySelectorAll('script').length]") == [None, 1]
    assert browser.get_log("browser") == []
