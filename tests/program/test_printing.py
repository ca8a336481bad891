"""The command line, and printed frames."""

import csv
import io
import json
import os
import signal
import subprocess
import unicodedata

import pytest

from support.programs import eventually, needs_isolation, needs_root, rows, state_of

ONCE = ("-n", "1", "-d", "0.05")
NAMES = [b"a b) R (c", b"line\nbreak", b'say "hi", \\', b"\x1b[31mred\x07", "日本語".encode(),
         b"bad\xff\xc3", b"=1+1", b"@SUM(A1)", b"\xc2\x9b2J", "\u202eevil".encode()]


@pytest.fixture
def named(workload):
    """The pids of processes with awkward names."""
    started = [subprocess.Popen([workload.path, b"name=" + name, "say", "pause"],
                                stdout=subprocess.PIPE) for name in NAMES]
    workload.started += started
    pids = [process.stdout.readline().decode().strip() for process in started]
    eventually(lambda: all(state_of(pid) == "S" for pid in pids))
    return ",".join(pids)


def test_json_keeps_names_as_text(ptop, named):
    output = ptop.run("--format", "json", "-p", named, "-o", "pid", *ONCE).stdout
    assert all(unicodedata.category(c)[0] != "C" for c in output[:-1])
    assert {row["command"] for row in json.loads(output)["rows"]} == {
        name.decode(errors="replace") for name in NAMES}


def test_csv_cells_cannot_start_a_formula(ptop, named):
    output = ptop.start("--format", "csv", "-p", named, "--screen", "overview", "-n", "2",
                        "-d", "0.05").stdout.read().decode()
    assert output.count("\r\n") == output.count("\n") == 1 + 2 * len(NAMES)
    table = list(csv.DictReader(io.StringIO(output, newline=""), strict=True))
    assert list(table[0])[:7] == ["time", "pid", "user", "cpu", "ipc", "branch_miss", "cache_miss"]
    assert list(table[0])[-2:] == ["command", "status"]
    assert {"'=1+1", "'@SUM(A1)", 'say "hi", \\', "日本語"} <= {row["command"] for row in table}
    assert table[-1]["ipc"] == "" and table[-1]["status"] != "exact"


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_the_table_stays_aligned(ptop, named, ini, locale):
    config = ini("[screen names]\ncolumns = command, pid\n")
    output = ptop.run("-p", named, "--config", config, "--screen", "names", *ONCE,
                      env={"LC_ALL": locale}).stdout
    lines = output.splitlines()[-len(NAMES) - 1:]
    assert all(unicodedata.category(c)[0] != "C" for line in lines for c in line)
    assert len({sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line)
                for line in lines}) == 1
    assert output.isascii() == (locale == "C")


def test_a_frame_has_the_documented_shape(sim, workload):
    sim.scenario("counters 2", "paranoid 2", "missing cache-misses", "rate * instructions 1.2",
                 "rate * branch-misses 0.07")
    frame = sim.frames("-d", "0.3", "--", workload.path, "spin=1")[1]
    assert (frame["version"], frame["view"], frame["engine"]) == (1, "tasks", "task")
    [row] = frame["rows"]
    assert row["kind"] == "process" and row["cmdline"] == f"{workload.path} spin=1"
    assert abs(row["start_time"] - frame["time"]) < 10
    cycles = row["counters"]["cycles"]
    assert (cycles["status"], cycles["mode"], cycles["group"]) == ("scaled", "user", "core")
    assert cycles["value"] == pytest.approx(cycles["raw"] / cycles["coverage"])
    assert row["counters"]["cache-misses"].items() >= {
        "value": None, "raw": None, "coverage": None, "status": "not_supported"}.items()
    assert row["metrics"]["ipc"] == pytest.approx(0.4) and row["metrics"]["cache_miss"] is None
    assert row["metric_status"] == {"cpu": "exact", "ipc": "scaled", "branch_miss": "scaled",
                                    "cache_miss": "not_supported", "wasted": "scaled"}
    assert row["alerts"] == {"ipc": "bad", "branch_miss": "warn"}


def test_events_bring_the_metrics_that_they_allow(sim, workload):
    [row] = rows(sim.frames("-e", "{cycles,instructions}:u,cycles", "-e", "cycles", "--",
                            workload.path, "spin=0.1"))
    assert list(row["counters"]) == ["cycles", "instructions", "cycles#2", "cycles#3"]
    assert [counter["group"] for counter in row["counters"].values()] == ["1", "1", "2", "3"]
    assert row["metrics"]["ipc"] == pytest.approx(2) and "branch_miss" not in row["metrics"]


@pytest.mark.parametrize("scenario, screen", [
    ("", "overview"), ("missing cycles", "overview"), ("counters 0", "software"),
    ("paranoid 3", "software")])
def test_the_default_screen_is_one_that_counts(sim, scenario, screen):
    sim.scenario(scenario)
    assert sim.frames("-p", os.getpid(), *ONCE)[0]["screen"] == screen


def test_sorting(ptop, workload):
    small, large = (workload.start(f"repeat={count}:thread=pause", "say", "pause").said()
                    for count in (1, 5))

    def order(column):
        return [row["pid"] for row in rows(ptop.frames("-p", f"{large},{small}", "-o", column,
                                                       *ONCE))]
    assert order("threads") == [large, small] == order("-threads")[::-1]
    assert order("pid") == sorted([small, large])


@needs_root
@needs_isolation
def test_one_users_tasks(ptop, workload):
    theirs = workload.start("say", "pause", user=65534).said()
    for user in "nobody", "65534":
        assert [row["pid"] for row in rows(ptop.frames("-u", user, "--idle", *ONCE))] == [theirs]


@pytest.mark.parametrize("arguments, status, words", [
    ("-d 0.01", 2, "from 0.05"), ("-d 1,5", 2, "with a point"), ("-d nan", 2, "number"),
    ("-n 0", 2, "from 1"), ("-n", 2, "needs a value"), ("-p x", 2, "process ids"),
    ("-p 99999999", 1, "no process 99999999"), ("-u no-such-user", 2, "no user"),
    ("--format xml", 2, "table, csv or json"), ("--fromat json", 2, '"--format"'),
    ("--screen sofware", 2, '"software"'), ("-e cylces", 2, 'did you mean "cycles"'),
    ("-e {cycles", 2, "closing"), ("-e cycles:z", 2, "modifier"), ("-e ,", 2, "empty"),
    ("-o icp", 2, '"ipc"'), ("-e cycles -o branch_miss", 2, "-e does not list"),
    ("--totals name --view cpus", 2, "leave out"), ("--engine bpf", 2, "auto, task or switch"),
    ("-e cycles --screen software", 2, "choose one"), ("-p 1 -- true", 2, "choose one"),
    ("--", 2, "must follow"), ("-b true", 2, "put -- before"), ("confg", 2, '"config"'),
    ("-- /no/such/program", 127, "No such file"), ("-- /dev/null", 126, "Permission"),
    ("--output /no/such/file", 1, "/no/such/file"), ("--config /no/such.ini", 2, "/no/such.ini"),
])
def test_a_wrong_command_line_is_explained(ptop, arguments, status, words):
    result = ptop.run(*arguments.split(), status=status)
    assert words in result.stderr and result.stdout == ""


def test_help_and_version(ptop):
    assert "--screen NAME" in ptop.run("--help").stdout
    assert ptop.run("--version").stdout.startswith("ptop ")


def test_a_run_that_cannot_start_leaves_files_alone(ptop, scratch):
    output = scratch / "frames"
    output.write_text("precious")
    ptop.run("--output", output, "--", "/no/such/program", status=127)
    assert output.read_text() == "precious"
    ptop.run("--output", "/no/such/file", "--", "touch", scratch / "ran", status=1)
    assert not (scratch / "ran").exists()


def test_a_commands_status_and_output_are_its_own(ptop, scratch):
    output = scratch / "frames"
    output.write_text("x" * 100000)
    result = ptop.run("--format", "json", "--output", output, "--", "sh", "-c", "cat; exit 7",
                      input="hello", status=7)
    assert result.stdout == "hello"
    assert json.loads(output.read_text().splitlines()[-1])["rows"]
    ptop.run("--", "sh", "-c", "kill -9 $$", status=137)


def test_a_command_inherits_nothing_of_ptops(ptop):
    script = "ulimit -n; grep -E '^Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd"
    alone = subprocess.check_output(["sh", "-c", script], text=True)
    assert ptop.run("--output", "/dev/null", "--", "sh", "-c", script).stdout == alone


def test_the_command_is_awaited_after_the_last_frame(ptop):
    assert len(ptop.frames(*ONCE, "--", "sh", "-c", "sleep 0.5; exit 3", status=3)) == 1


def test_sigterm_reaches_the_command(ptop):
    stream = ptop.stream("-d", "0.05", "--", "sleep", "60")
    stream.frame()
    stream.terminate()
    assert rows(stream.remaining_frames())[-1]["exited"]
    assert stream.wait() == 128 + signal.SIGTERM


def test_a_closed_pipe_ends_it_quietly(ptop):
    stream = ptop.start("-p", os.getpid(), "-d", "0.05", stderr=subprocess.PIPE)
    stream.line()
    stream.stdout.close()
    assert stream.wait(10) == 0 and stream.stderr.read() == b""


@pytest.mark.parametrize("arguments", [("-p", os.getpid(), "-d", "0.05"), ("config",)])
def test_a_full_disk_is_an_error(ptop, arguments):
    with open("/dev/full", "w") as full:
        assert "No space left" in ptop.run(*arguments, stdout=full, status=1).stderr


@needs_root
def test_another_namespaces_proc_is_refused(ptop):
    if subprocess.run(["unshare", "-pf", "true"]).returncode:
        pytest.skip("cannot make a PID namespace")
    result = subprocess.run(["unshare", "-pf", *ptop.command(*ONCE)], capture_output=True,
                            text=True, env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    assert result.returncode == 1 and "--mount-proc" in result.stderr


def test_sorting_by_a_title_and_by_an_unknown(sim, workload):
    sim.scenario("counters 0")
    pids = [workload.start("say", step).said() for step in ("wake=50", "spin=30")]
    watch = ("-p", f"{pids[0]},{pids[1]}", "-n", "1", "-d", "0.3", "--screen", "overview")
    assert "run_wait" in sim.frames(*watch, "-o", "wait%")[0]["rows"][0]["metrics"]
    assert [row["pid"] for row in sim.frames(*watch, "-o", "ipc")[0]["rows"]] == pids[::-1]


def test_a_process_that_execs_is_one_process_in_totals(ptop, workload):
    command = ("--engine", "task", "--totals", "name", "-d", "0.1", "--", workload.path, "spin=0.3",
               "name=later", "spin=0.3")
    counted = {row["command"]: row["processes"] for row in ptop.frames(*command)[0]["rows"]}
    assert (counted["workload"], counted["later"]) == (None, 1)
    assert ptop.run("-b", *command).stdout.count("*1 ") == 1


@pytest.mark.parametrize("flag", ["--t", "--to", "--tot"])
def test_the_abbreviations_of_totals_still_work(ptop, flag):
    assert "totals over" in ptop.run(flag, "name", "-b", "--", "true").stdout
