"""ptop record, and ptop replay with printed frames."""

import csv
import os
import pathlib
import random
import resource
import shutil
import signal
import stat
import subprocess
import time

import pytest

from support.programs import AS_NOBODY, needs_isolation, needs_root, rows, total
from support.recordings import (KEY, SIGNATURE, frame_records, pack, parse, records, zstd_frame)

pytestmark = pytest.mark.usefixtures("zstd", "counting")
KEPT = pathlib.Path(__file__).parents[1] / "recordings"
FAST = ("-d", "0.05")
JSON = ("--format", "json")
WORK = ("name=parent", "thread=name=helper+faults=2000+sleep=0.1", "fork=name=child+faults=3000",
        "repeat=6:faults=500+sleep=0.05", "join")


def replayed(program, *arguments, **options):
    return parse(program.run("replay", *arguments, *JSON, **options).stdout)


@pytest.fixture
def file(scratch):
    return scratch / "run.ptop"


@pytest.fixture
def recorded(ptop, workload, file):
    """The live JSON lines of a twelve-frame recording in `file`."""
    target = workload.start("name=target", "say", "wake=100")
    return ptop.run("record", file, *FAST, *JSON, "-n", "12", "-e", "page-faults,task-clock",
                    "-p", target.said()).stdout.splitlines()


@pytest.fixture(params=["task", "switch"])
def engine(request):
    if request.param == "switch":
        request.getfixturevalue("bpf")
    return "--engine", request.param


@pytest.mark.parametrize("options", [
    JSON, (*JSON, "-H", "--idle", "-o", "-pid"), (*JSON, "--view", "cpus"),
    (*JSON, "--totals", "subtree"), (*JSON, "-e", "{page-faults:u,task-clock},user_time"),
    ("--format", "csv", "-o", "switch_rate"), ("--format", "table")])
def test_a_replay_prints_what_the_live_run_did(ptop, workload, file, engine, options):
    live = ptop.run("record", file, *FAST, *engine, *options, "--", workload.path, *WORK).stdout
    assert ("parent" in live) != ("cpus" in options)
    replay = ptop.run("replay", file, *options[:2])
    assert (replay.stdout, replay.stderr) == (live, "")


@needs_root
@needs_isolation
def test_cgroups_and_the_whole_machine_are_kept(ptop, workload, file, engine):
    workload.start("name=waker", "wake=100")
    live = ptop.run("record", file, *FAST, *JSON, *engine, "--view", "cgroups", "-n", "5").stdout
    assert ptop.run("replay", file, *JSON).stdout == live
    assert len(rows(replayed(ptop, file, "--view", "tasks"), command="waker")) > 2
    assert rows(replayed(ptop, file, "--view", "cpus"), kind="cpu")
    if not rows(parse(live), kind="cgroup"):
        pytest.skip("no cgroup hierarchy is mounted")


def test_multiplexed_counts_and_a_change_of_plan_are_kept(sim, ptop, workload, file):
    target = workload.start("say", "spin=60")
    sim.scenario("counters 0")
    recorder = sim.start("record", file, *FAST, *JSON, "-p", target.said())
    live = [recorder.line()]
    sim.scenario("counters 4")
    while '"scaled"' not in live[-1]:
        live.append(recorder.line())
    recorder.send_signal(signal.SIGINT)
    live += iter(recorder.line, None)
    assert recorder.wait() == 0
    assert [parse(live[i])[0]["screen"] for i in (0, -1)] == ["software", "overview"]
    assert ptop.run("replay", file, *JSON).stdout.splitlines() == live
    table = list(csv.DictReader(ptop.run("replay", file, "--format", "csv").stdout.splitlines()))
    assert table[0]["fault_rate"] and table[-1]["cpu"] and table[-1]["fault_rate"] == ""


def test_record_prints_nothing_unless_asked_and_passes_on_the_status(ptop, file):
    result = ptop.run("record", file, "--", "sh", "-c", "echo own; exit 7", status=7)
    assert result.stdout == "own\n"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_new_metric_is_worked_out_over_the_recorded_events(ptop, workload, file, ini):
    ptop.run("record", file, *FAST, "--config", ini("[events]\nmine = page-faults\n", "old.ini"),
             "-e", "mine,task-clock", "--", workload.path, "faults=5000")
    new = ini("[metric twice]\nformula = 2 * mine\n[metric thrice]\nformula = 3 * faults\n"
              "[screen own]\ncolumns = pid, twice, thrice, command\n")
    for choice in (), ("--screen", "own"):
        found = rows(replayed(ptop, file, "--config", new, *choice), kind="process")
        faults = total(found, "mine")
        assert 5000 <= faults < 5300
        assert [sum(row["metrics"][name] for row in found) for name in ("twice", "thrice")] == [
            2 * faults, 3 * faults]
    error = ptop.run("replay", file, "--screen", "overview", status=2).stderr
    assert '"ipc" needs events that were not recorded' in error and "mine" in error


def test_a_stream_plays_as_it_comes_and_the_command_does_not_spoil_it(ptop, workload):
    recorder = ptop.start("record", "-", *FAST, "--", "sh", "-c", "echo noise; read line",
                          stderr=subprocess.PIPE)
    player = subprocess.Popen(ptop.command("replay", "-", *JSON), stdin=recorder.stdout,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert rows(parse(player.stdout.readline()), command="sh")
    recorder.go()
    assert (recorder.wait(), player.communicate()[1], player.returncode) == (0, b"", 0)
    assert recorder.stderr.read() == b"noise\n"


def test_the_recorder_ends_when_its_reader_does(ptop):
    recorder = ptop.start("record", "-", "-d", "100", "-p", os.getpid())
    assert recorder.stdout.read(len(SIGNATURE)) == SIGNATURE
    recorder.stdout.close()
    assert recorder.wait(30) == 0


def test_an_existing_file_is_replaced_only_when_asked_and_when_recording_starts(ptop, file):
    file.write_text("precious")
    assert "--force" in ptop.run("record", file, "--", "true", status=1).stderr
    ptop.run("record", file, "--force", "-e", "no-such-event", status=2)
    ptop.run("record", file, "--force", "--", "/no/such/program", status=127)
    ptop.run("record", file, "--force", "--output", file, "--", "true", status=1)
    assert file.read_text() == "precious" and list(file.parent.glob("run*")) == [file]
    ptop.run("record", "--force", file, "--", "true")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "recording itself" in ptop.run("replay", file, "--output", file, status=1).stderr
    assert rows(replayed(ptop, file), command="true")


def test_a_kill_loses_no_frame_that_was_printed(ptop, file):
    recorder = ptop.start("record", file, *FAST, *JSON, "-p", os.getpid())
    live = [recorder.line() for _ in range(5)]
    recorder.kill()
    recorder.wait()
    replay = ptop.run("replay", file, *JSON)
    assert replay.stdout.splitlines()[:5] == live and "cut short" in replay.stderr


def test_a_full_disk_is_reported_and_loses_only_the_last_frame(ptop, file):
    result = ptop.run("record", file, *FAST, *JSON, "-p", os.getpid(), status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)))
    assert f"first {len(result.stdout.splitlines())} frames will play" in result.stderr
    assert ptop.run("replay", file, *JSON).stdout == result.stdout != ""
    assert "No space left" in ptop.run("record", "/dev/full", "-p", os.getpid(), status=1).stderr


def test_a_cut_anywhere_keeps_every_whole_frame(ptop, file, recorded):
    data = file.read_bytes()
    ends = [record.end for record in frame_records(data)]
    for size in random.Random(1).sample(range(ends[0], len(data)), 20) + ends[:2]:
        file.write_bytes(data[:size])
        replay = ptop.run("replay", file, *JSON)
        assert replay.stdout.splitlines() == recorded[:sum(end <= size for end in ends)]
        assert "cut short" in replay.stderr


@pytest.mark.parametrize("through", ["file", "pipe"])
def test_damage_in_the_middle_is_reported_and_costs_only_its_frame(ptop, file, recorded, through):
    data = file.read_bytes()
    victim, key = frame_records(data)[5], next(records(data))
    without = recorded[:5] + recorded[6:]

    def flip(at):
        return data[:at] + bytes([data[at] ^ 0xff]) + data[at + 1:]

    for spoilt, expected in [
            (flip(victim.start + 9), without), (flip(victim.end - 20), without),
            (data[:victim.end - 30] + data[victim.end - 10:], without),
            (data[:victim.start] + data[victim.end:], without),
            (data[:victim.start] + bytes(10000) + data[victim.start:], recorded),
            (flip(key.end - 100), recorded)]:
        file.write_bytes(spoilt)
        with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat:
            replay = ptop.run("replay", file if through == "file" else "-", *JSON, status=1,
                              stdin=cat.stdout)
        assert replay.stdout.splitlines() == expected
        assert "damaged at byte" in replay.stderr
        assert ("1 frame is lost" in replay.stderr) == (expected is without)


def test_sizes_past_the_limits_are_refused_before_allocation(ptop, file, recorded):
    data = file.read_bytes()
    victim = frame_records(data)[5]
    payload = data[victim.start + 36:victim.end]
    file.write_bytes(data[:victim.start] + pack(victim, payload, plain_size=0xffffffff)
                     + data[victim.end:])
    replay = ptop.run("replay", file, *JSON, status=1)
    assert "larger than the limit" in replay.stderr and len(replay.stdout.splitlines()) == 11


def test_what_a_later_release_may_add_is_passed_over(ptop, file, recorded):
    data, grown = file.read_bytes(), SIGNATURE
    field = bytes([0xa2, 0x06, 3]) + b"new"  # number 100
    for record in records(data):
        grown += pack(record, b"anything", kind=99, since_key=0) if record.kind == KEY else b""
        grown += pack(record, data[record.start + 36:record.end] + zstd_frame(field),
                      plain_size=record.plain_size + len(field))
    file.write_bytes(grown)
    replay = ptop.run("replay", file, *JSON)
    assert (replay.stdout.splitlines(), replay.stderr) == (recorded, "")


@pytest.mark.parametrize("content, words", [
    (b"", "empty"), (b"PERFILE2" + bytes(100), "not a ptop recording"),
    (SIGNATURE, "no whole frame"),
    (SIGNATURE[:8] + b"\x02\0\0\0" + bytes(100), "version 2, newer than this ptop's 1 (upgrade")])
def test_other_files_are_refused_clearly(ptop, file, content, words):
    file.write_bytes(content)
    assert words in ptop.run("replay", file, status=1).stderr


@pytest.mark.parametrize("arguments, words", [
    (["record"], "needs the name of a file"), (["replay", "a", "b"], 'unexpected "b"'),
    (["replay", "a", "-e", "cycles"], "-e is not an option of `ptop replay`"),
    (["record", "-", "-b"], "cannot share standard output"),
    (["replay", "a", "--speed", "0"], "--speed takes a number"),
    (["--force"], "--force is not an option of `ptop`")])
def test_wrong_command_lines(ptop, arguments, words):
    assert words in ptop.run(*arguments, status=2).stderr


def test_printing_starts_at_a_time(ptop, file, recorded):
    moment = parse(recorded[7])[0]["time"]
    assert ptop.run("replay", file, *JSON, "--from", moment, "-n", "2").stdout.splitlines() == (
        recorded[7:9])
    assert ptop.run("replay", file, *JSON, "--from", "end").stdout.splitlines() == recorded[-1:]
    tomorrow = time.strftime("%Y-%m-%d %H:%M", time.localtime(moment + 86400))
    assert "ends before that time" in ptop.run("replay", file, "--from", tomorrow, status=1).stderr
    assert "is not a time" in ptop.run("replay", file, "--from", "noon", status=2).stderr


def test_recorded_text_stays_text(ptop, workload, file):
    program = shutil.copy(workload.path, file.parent / "\x1b[2J\n")
    ptop.run("record", file, *FAST, "--", program, "faults=10")
    for options in ["-b"], ["--format", "csv"], JSON, ["--info"]:
        output = ptop.run("replay", file, *options).stdout
        assert "[2J" in output and "\x1b" not in output


def test_version_1_opens_with_no_pmu_and_no_privileges(sim, file):
    """Made on arm64, of `workload name=faulter repeat=8:faults=1000+sleep=0.2` with a helper."""
    shutil.copy(KEPT / "version-1.ptop", file)
    file.chmod(0o644)
    sim.scenario("refuse 1")
    frames = replayed(sim, file, **AS_NOBODY)
    live = parse((KEPT / "version-1.json").read_text())

    def holds(new, old):
        if isinstance(old, dict):
            return all(key in new and holds(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    assert holds(frames, live)
    assert 8000 <= total(rows(frames, command="faulter"), "page-faults") < 8200
    info = sim.run("replay", file, "--info").stdout
    assert "aarch64" in info and "type 1, config 0x2" in info
