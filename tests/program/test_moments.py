"""Finding a moment in a recording, its totals, and cutting it out to share."""

import csv
import os
import re
import signal
import stat
import subprocess
import time

import pytest

from support.programs import Program, eventually, rows, state_of, total
from support.recordings import SIGNATURE, frame_records, parse, plain_bytes, records

pytestmark = pytest.mark.usefixtures("zstd", "counting")
SUMMARY = 10
FAULTS = ("-e", "page-faults")
BY_FAULTS = ("-o", "page-faults")
FAST_JSON = ("-d", "0.05", "--format", "json")
NOBODY = 65534
SECRET = "--password=hunter2"


def replayed(ptop, *arguments, **options):
    return parse(ptop.run("replay", *arguments, "--format", "json", **options).stdout)


def faults(row):
    return row["counters"]["page-faults"]["value"]


def without_summaries(file):
    data = file.read_bytes()
    bare = file.with_name("bare.ptop")
    bare.write_bytes(SIGNATURE + b"".join(data[record.start:record.end] for record in records(data)
                                          if record.kind != SUMMARY))
    return bare


@pytest.fixture
def record(ptop, workload, scratch):
    """Records two processes that take turns. Each turn is over within one frame."""
    def run(*options):
        file = scratch / "run.ptop"
        steps = ("say", "wait", "faults={}", "say", "wait")
        small, large = (workload.start(f"name={name}", *(step.format(count) for step in steps),
                                       "exec", "true", argument)
                        for name, count, argument in (("small", 3000, "-q"),
                                                      ("large", 9000, SECRET)))
        pids = {"small": small.said(), "large": large.said()}
        recorder = ptop.start("record", file, *FAST_JSON, *FAULTS, *options,
                              "-p", ",".join(map(str, pids.values())))
        for process in small, large, None:
            for _ in range(4):
                recorder.frame()
            if process:
                work_between_frames(recorder, process)
        recorder.terminate()
        recorder.remaining_frames()
        return file, pids
    return run


def work_between_frames(recorder, process):
    recorder.send_signal(signal.SIGSTOP)
    eventually(lambda: state_of(recorder.pid) == "T")
    process.go()
    process.said()
    recorder.send_signal(signal.SIGCONT)
    recorder.frames_to_now()


@pytest.fixture
def hours(record, binaries, scratch):
    """The same frames over and over, one each second, for two hours."""
    long = scratch / "long.ptop"
    with open(record()[0]) as source, open(long, "w") as sink:
        Program(binaries / "stretch-recording", {}).run(7200, stdin=source, stdout=sink)
    return long


def test_peaks_say_when_how_much_and_who(ptop, record):
    file, _ = record()
    large, small = replayed(ptop, file, "--peaks", *BY_FAULTS)
    for peak, name, count in (large, "large", 9000), (small, "small", 3000):
        [frame] = replayed(ptop, file, "--from", peak["time"], "-n", 1)
        assert (peak["metric"], peak["commands"]) == ("page-faults", [name])
        assert count <= peak["value"] == total(rows([frame]), "page-faults") < count + 100
        assert peak["duration"] == pytest.approx(frame["interval"], abs=0.002)
    table = ptop.run("replay", file, "--peaks", *BY_FAULTS).stdout.splitlines()
    assert [line.split()[-1] for line in table[1:]] == ["COMMANDS", "large", "small"]
    lines = csv.DictReader(
        ptop.run("replay", file, "--peaks", *BY_FAULTS, "--format", "csv").stdout.splitlines())
    assert [float(line["value"]) for line in lines] == [large["value"], small["value"]]
    assert replayed(ptop, file, "--peaks", *BY_FAULTS, "-n", 1) == [large]
    assert replayed(ptop, file, "--peaks", *BY_FAULTS, "--to", small["time"] + 0.001)[0] == small
    with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat:
        assert replayed(ptop, "-", "--peaks", *BY_FAULTS, stdin=cat.stdout) == [large, small]
    assert "has no peaks" in ptop.run("replay", file, "--peaks", "-o", "user", status=2).stderr


def test_summaries_give_what_the_frames_give_and_spare_reading_them(ptop, hours):
    expected = replayed(ptop, without_summaries(hours), "--peaks", *BY_FAULTS, "-n", 3)
    assert len(expected) == 3
    data = bytearray(hours.read_bytes())
    assert sum(record.kind == SUMMARY for record in records(data)) == 12
    for frame in frame_records(data)[1000:]:
        data[frame.end - 10] ^= 0xff
    hours.write_bytes(data)
    assert replayed(ptop, hours, "--peaks", *BY_FAULTS, "-n", 3) == expected


def test_a_redefined_metric_is_not_taken_from_the_summaries(ptop, record, ini):
    config = ini("[metric cpu]\nformula = 2 * page-faults\n")
    peaks = replayed(ptop, record()[0], "--peaks", "--config", config)
    assert [int(peak["value"]) // 1000 for peak in peaks] == [18, 6]


def test_the_recording_of_the_first_release_has_a_graph(terminal, ptop):
    file = os.path.join(os.path.dirname(__file__), "../recordings/version-1.ptop")
    screen = terminal(ptop, "replay", file, "--from", "start")
    screen.until(lambda: re.search("[▂-█]", "".join(screen.lines[2:4]))
                 and "reading" not in screen.text)


def test_peaks_mark_an_alert_that_fired_on_an_estimate(sim, ptop, workload, ini, scratch):
    file = scratch / "run.ptop"
    sim.scenario("counters 2")
    recorder = sim.start("record", file, *FAST_JSON, "-p", workload.start("say", "spin=60").said(),
                         "-e", "cycles,instructions,branches,branch-misses",
                         "--config", ini("[alert any]\nwhen = instructions > 0"))
    while not (fired := recorder.frame().get("fired")):
        pass
    recorder.terminate()
    recorder.remaining_frames()
    assert fired[0]["status"] == "scaled"
    for each in file, without_summaries(file):
        assert [alert.get("status") for peak in replayed(ptop, each, "--peaks")
                for alert in peak["fired"]][0] == "scaled"
    assert re.search(r"any fired at .*: ~\d", ptop.run("replay", file, "--peaks").stdout)


def test_alerts_are_listed_marked_and_found(terminal, ptop, record, ini):
    rule = ini("[alert some]\nwhen = page-faults > 2000 and page-faults < 5000\n")
    file, pids = record("--config", rule)
    large, small = replayed(ptop, file, "--peaks", *BY_FAULTS)
    assert not large["fired"]
    assert [(fired["alert"], fired["pid"]) for fired in small["fired"]] == [("some", pids["small"])]
    screen = terminal(ptop, "replay", file, "--from", "start", *BY_FAULTS)
    screen.until(lambda: "!" in screen.lines[4])
    screen.press("!")
    screen.until(f"total page-faults {small['value']} ")


def test_keys_and_the_mouse_go_to_peaks_and_names(terminal, ptop, record):
    file, _ = record()
    large, small = (peak["value"] for peak in replayed(ptop, file, "--peaks", *BY_FAULTS))
    screen = terminal(ptop, "replay", file, "--from", "start", *BY_FAULTS)
    screen.until("paused")
    for keys, value in (("j",), small), (("j",), large), (("J",), small), (("f",), 0), \
            (("G", "LAR", "enter"), large), (("f",), 0):
        screen.press(*keys)
        screen.until(f"total page-faults {value} ")
    screen.press("j")
    screen.until("no later peak")
    screen.press("G", "absent", "enter")
    screen.until('No process with "absent"')
    screen.mouse(max(screen.lines[2].replace(" ", "")), "0M", "0m")
    screen.until(f"total page-faults {large} ")


def test_the_graph_zooms_and_shows_a_gap_as_nothing(terminal, ptop, hours, record, scratch):
    screen = terminal(ptop, "replay", hours, "--from", "+1h")
    screen.until(lambda: "1h59m" in screen.lines[1] and "reading" not in screen.lines[1])
    assert " " not in screen.lines[3].strip()
    screen.press("+")
    screen.until("30m00s of 1h59m")
    screen.mouse("●", "64M")
    screen.until("15m00s of 1h59m")
    screen.press("-", "-")
    screen.until(lambda: " of " not in screen.lines[1])
    for name, start, end in ("early", "start", "+10m"), ("late", "+110m", "end"):
        ptop.run("replay", hours, "--from", start, "--to", end, "--save", scratch / name)
    (scratch / "both").write_bytes((scratch / "early").read_bytes()
                                   + (scratch / "late").read_bytes())
    screen = terminal(ptop, "replay", scratch / "both", "--from", "start")
    screen.until(lambda: re.fullmatch(r" \S{8,10} {79,83}\S{8,10} ", screen.lines[3]))


def test_totals_on_the_screen_cover_the_whole_span(terminal, ptop, hours):
    span = ("--from", "+100", "--to", "+3000")
    [printed] = replayed(ptop, hours, *span, "--totals", "name")
    [large] = rows([printed], command="large")
    assert faults(large) > 100 * 9000
    screen = terminal(ptop, "replay", hours, *span, "--totals", "name", columns=160)
    screen.until(lambda: re.search(rf" {faults(large)} .*large", screen.text))
    screen.press("(")
    screen.until("Totals now start at this frame")
    screen.press("down")
    screen.until("[over 0.")


def test_totals_open_to_single_processes(ptop, workload, scratch):
    file = scratch / "build.ptop"
    jobs = "; ".join(f"{workload.path} name=cc faults={count} sleep=0.15" for count in (2000, 8000))
    ptop.run("record", file, "-d", "0.05", *FAULTS, "--", "sh", "-c", jobs + "; :")
    [by_name] = rows(replayed(ptop, file, "--totals", "name"), command="cc")
    single = rows(replayed(ptop, file, "--totals", "process", *BY_FAULTS), command="cc")
    assert [row["cmdline"].split()[2] for row in single] == ["faults=8000", "faults=2000"]
    assert total(single, "page-faults") == faults(by_name)
    table = ptop.run("replay", file, "--totals", "process").stdout
    assert re.search(rf"^ *{single[0]['pid']} .* faults=8000 sleep=0.15$", table, re.M)


def test_a_saved_span_gives_the_same_frames(ptop, hours, scratch):
    span, cut = ("--from", "+590", "--to", "+700"), scratch / "cut.ptop"
    ptop.run("replay", hours, *span, "--save", cut)
    assert stat.S_IMODE(cut.stat().st_mode) == 0o600
    for view in (), ("--idle", "-H"), ("--view", "cpus"), ("--totals", "process"), ("--peaks",):
        assert replayed(ptop, cut, *view) == replayed(ptop, hours, *span, *view)
    assert len(replayed(ptop, cut)) == 111


def test_what_is_left_out_is_nowhere_in_the_file(ptop, record, ini, scratch):
    file, pids = record("--config", ini("[alert any]\nwhen = page-faults > 2000\n"))
    assert SECRET.encode() in plain_bytes(file)
    ptop.run("replay", file, "--save", scratch / "names", "--no-cmdlines")
    ptop.run("replay", file, "--save", scratch / "one", "-p", pids["small"])
    assert not re.search(b"hunter2|faults=", plain_bytes(scratch / "names"))
    assert not re.search(b"hunter2|large", plain_bytes(scratch / "one"))
    whole, names, one = (replayed(ptop, path)
                         for path in (file, scratch / "names", scratch / "one"))
    assert rows(names) == [{**row, "cmdline": ""} for row in rows(whole)]
    assert rows(one) == rows(whole, command="small")
    assert one == replayed(ptop, file, "-p", pids["small"])
    assert [fired["command"] for frame in one for fired in frame.get("fired", ())] == ["small"]


def test_a_saved_alert_keeps_a_profile_that_ended_after_the_span(ptop, workload, ini, scratch):
    file, cut = scratch / "run.ptop", scratch / "cut.ptop"
    rule = ini("[alert busy]\nwhen = cpu > 1\nprofile = 0.2s\n")
    recorder = ptop.start("record", file, *FAST_JSON, "--config", rule,
                          "-p", workload.start("say", "spin=100").said())
    frames = recorder.frames_until(lambda frame: "profiles" in frame)
    recorder.terminate()
    recorder.remaining_frames()
    fired = next(frame for frame in frames if "fired" in frame)
    ptop.run("replay", file, "--to", fired["time"], "--save", cut)
    last = replayed(ptop, cut)[-1]
    assert (last["fired"], last["profiles"]) == (fired["fired"], frames[-1]["profiles"])


def test_saving_loses_no_file(ptop, record, scratch):
    file, _ = record()
    before, other = file.read_bytes(), scratch / "other"
    other.write_text("mine")
    (scratch / "link").symlink_to(file)
    for arguments, words in (((file, "--force"), "is the recording itself"),
                             ((scratch / "link", "--force"), "is the recording itself"),
                             ((other,), "exists"),
                             ((other, "--force", "-p", 1), "no process"),
                             ((other, "--force", "--from", "+1h"), "ends before")):
        assert words in ptop.run("replay", file, "--save", *arguments, status=1).stderr
    assert (file.read_bytes(), other.read_text()) == (before, "mine")
    assert "add --save" in ptop.run("replay", file, "--no-cmdlines", status=2).stderr
    ptop.run("replay", file, "--save", other, "--force")
    assert replayed(ptop, other) == replayed(ptop, file)


@pytest.mark.parametrize("flag", ["--n", "--no", "--no-", "--no-c", "--no-cg"])
def test_the_abbreviations_of_no_cgroups_still_work(ptop, flag):
    assert "Usage: ptop serve" in ptop.run("serve", flag, "--help").stdout


def test_one_key_saves_the_history_for_the_folder_s_owner(terminal, ptop, workload, scratch):
    home = scratch / "home"
    home.mkdir()
    if not os.geteuid():
        os.chown(home, NOBODY, NOBODY)
    target = workload.start("name=target", "say", "wake=100")
    screen = terminal(ptop, "-d", "0.05", "-p", target.said(), cwd=home, columns=200)
    screen.until("target")
    screen.press("E")
    count = int(screen.until(lambda: re.search(r"Saved (\d+) frame", screen.text))[1])
    [file] = home.iterdir()
    assert (file.stat().st_uid, stat.S_IMODE(file.stat().st_mode)) == (home.stat().st_uid, 0o600)
    result = ptop.run("replay", file, "--format", "json")
    assert (len(rows(parse(result.stdout), command="target")), result.stderr) == (count, "")


def test_a_time_of_day_in_a_folder_is_the_latest(ptop, record, binaries, scratch):
    hour, folder = scratch / "hour.ptop", scratch / "days"
    folder.mkdir()
    with open(record()[0]) as source, open(hour, "w") as sink:
        Program(binaries / "stretch-recording", {}).run(3600, stdin=source, stdout=sink)
    with open(hour) as source:
        Program(binaries / "repeat-recording", {}).run(26, folder, stdin=source)
    start = frame_records(hour.read_bytes())[0].time // 10**9 + 86400 + 600
    first, last = (time.strftime("%H:%M:%S", time.gmtime(start + step)) for step in (0, 5))
    frames = replayed(ptop, folder, "--from", first, "--to", last, env={"TZ": "UTC"})
    assert [int(frame["time"]) for frame in frames] == list(range(start, start + 6))
