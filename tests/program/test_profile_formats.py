"""The rows of a profile, the table on a terminal, and the flame graph as a document."""

import re
from xml.etree import ElementTree

import pytest

from support.profiles import HOSTILE_NAME, flame_frames, profile, with_name

pytestmark = pytest.mark.usefixtures("symbols")
# Every fault is a sample, so the parts are known exactly.
FAULTS = ("-e", "page-faults:u", "-c", 1)
# A ring holds all of such a burst only if the samples bring no copies of the stack.
STACKS = (*FAULTS, "--call-graph", "fp")


def test_totals_count_what_a_function_calls(ptop, hot_spots):
    result = profile(ptop, *STACKS, hot_spots.path, "faults=3000", "thread=faults=1000", "join")
    rows = {row["symbol"]: row for row in result["functions"]}
    total = {symbol: row["total_percent"] * result["samples"] / 100 for symbol, row in rows.items()}
    assert total["run_thread"] == pytest.approx(1000, abs=20)
    assert total["main"] == pytest.approx(3000, abs=50) and rows["main"]["samples"] < 5
    assert all(row["percent"] <= row["total_percent"] <= 100 for row in rows.values())
    ordered = profile(ptop, *FAULTS, "--sort", "total", hot_spots.path, "faults=3000")["functions"]
    totals = [row["total_percent"] for row in ordered]
    assert totals == sorted(totals, reverse=True)
    assert "total_percent" not in profile(ptop, *FAULTS, hot_spots.path)["functions"][0]


def test_rows_by_process_and_by_object(ptop, hot_spots):
    steps = hot_spots.path, "say", "fork=faults=3000", "join", "faults=1000"
    child, parent = profile(ptop, *FAULTS, "--by", "process", *steps)["functions"][:2]
    assert 3000 <= child["samples"] < 3200 and 1000 <= parent["samples"] < 1200
    assert child["command"] == parent["command"] == "hot-spots" and child["pid"] != parent["pid"]
    table = ptop.run("profile", *FAULTS, "--by", "process", *steps).stdout
    assert re.search(rf"PID +COMMAND\n.*\n.* 1\d\d\d +{table.split()[0]} +hot-spots\n", table)
    result = profile(ptop, *FAULTS, "--by", "object", *steps)
    objects = [row["object"] for row in result["functions"]]
    assert objects[0] == str(hot_spots.path) and len(set(objects)) == len(objects)
    assert 4000 <= result["functions"][0]["samples"] < 4050
    assert sum(row["samples"] for row in result["functions"]) == result["samples"]


def test_top_keeps_the_hottest_rows_and_says_what_is_left(ptop, hot_spots):
    steps = hot_spots.path, "faults=1000"
    result = profile(ptop, *FAULTS, "--top", 2, *steps)
    assert len(result["functions"]) == 2 and result["functions"][0]["symbol"] == "touch_pages"
    assert result["functions"][0]["percent"] == pytest.approx(1e5 / result["samples"], abs=1)
    *_, titles, first, rest = ptop.run("profile", *FAULTS, "--top", 1, *steps).stdout.splitlines()
    left = re.fullmatch(r"and \d+ more rows, with ([\d.]+)% \(--top 0 shows all\)", rest)
    assert "SHARE" in titles
    assert float(left[1]) + float(first.split("%")[0]) == pytest.approx(100, abs=0.11)


@pytest.mark.parametrize("options", [(), ("-g",)])
def test_a_terminal_gets_a_screenful(ptop, hot_spots, terminal, options):
    arguments = "profile", *FAULTS, *options, hot_spots.path, "faults=100"
    screen = terminal(ptop, *arguments, columns=70, lines=14)
    screen.until("--top 0 shows all")
    assert "samples of page-faults" in screen.lines[0] and "touch_pages" in screen.text
    piped = ptop.run(*arguments).stdout
    assert len(piped.splitlines()) > 14 and "more rows" not in piped


@pytest.mark.parametrize("form", ["svg", "pprof"])
def test_a_file_format_is_kept_off_a_terminal(ptop, terminal, form):
    screen = terminal(ptop, "profile", "--format", form, "true")
    screen.until("use --output FILE")


def test_an_earlier_profile_is_kept_until_there_is_a_new_one(ptop, scratch):
    path = scratch / "out"
    ptop.run("profile", "--output", path, "true")  # so that its user owns the file
    earlier = "earlier\n" * 100000
    path.write_text(earlier)
    ptop.run("profile", "--format", "svg", "--output", path, scratch / "missing", status=127)
    assert path.read_text() == earlier
    for form in "svg", "perf":
        path.write_text(earlier)
        ptop.run("profile", *STACKS, "--format", form, "--output", path, "true")
        assert b"earlier\nearlier" not in path.read_bytes()


def test_stacks_that_cannot_be_checked_say_so(ptop):
    for options in ("--sort", "total"), ("--format", "svg"):
        assert "callers may be missing" in ptop.run("profile", *STACKS, *options, "true").stdout
    assert "callers may be missing" not in ptop.run("profile", *FAULTS, "true").stdout


def test_the_flame_graph_has_the_stacks_in_proportion(ptop, hot_spots):
    graph = ptop.run("profile", *STACKS, "--format", "svg", hot_spots.path, "faults=3000",
                     "thread=faults=1000", "join").stdout
    frames = flame_frames(graph)
    widths = sorted(frame["end"] - frame["start"] for frame in frames
                    if frame["name"] == "touch_pages")
    assert widths == [pytest.approx(1000, abs=3), pytest.approx(3000, abs=3)]
    for frame in frames[1:]:
        assert any(caller["depth"] == frame["depth"] - 1
                   and caller["start"] <= frame["start"] < frame["end"] <= caller["end"]
                   for caller in frames)
        assert frame["width"] == pytest.approx(
            100 * (frame["end"] - frame["start"]) / frames[0]["end"], abs=1e-3)
    assert set(re.findall(r"\w+://[^\"]*", graph)) == {"http://www.w3.org/2000/svg",
                                                       "http://www.w3.org/1999/xhtml"}


def test_hostile_names_stay_text_in_the_flame_graph(ptop, hot_spots, scratch):
    program = with_name(hot_spots, HOSTILE_NAME, scratch / "<b>&\udcff\x1b\uffff]]>")
    graph = ptop.run("profile", "-e", "cpu-clock:u", "--format", "svg", program, "other=0.1").stdout
    assert HOSTILE_NAME in [frame["name"] for frame in flame_frames(graph)]
    root = ElementTree.fromstring(graph)
    assert root.findtext("{*}title") == "<b>&\ufffd?\ufffd]]>"
    assert len(root.findall(".//{*}script")) == 1


def test_the_flame_graph_of_a_sleeper_says_so(ptop, hot_spots):
    pid = hot_spots.start("say", "wait").asleep()
    graph = ptop.run("profile", "--format", "svg", "-p", pid, "--duration", 0.01).stdout
    assert flame_frames(graph) == [] and "it did not run" in graph


@pytest.mark.parametrize("arguments, words", [
    ("--by lines", 'did you mean "line"'),
    ("--top -1", "--top: "),
    ("--sort up", "order"),
    ("--call-graph lbr", "call graph"),
    ("--top 3 --format svg", "--top is for rows"),
])
def test_wrong_requests(ptop, arguments, words):
    assert words in ptop.run("profile", *arguments.split(), "true", status=2).stderr
