"""Setup, the settings that the screen remembers, and the fields that htop's users look for."""

import fcntl
import os
import pathlib
import re
import resource
import signal
import time

import pytest

from support.machines import sockets
from support.programs import AS_NOBODY, NOBODY, eventually, needs_root, rows, state_of
from support.tables import import_tables, write_source

F2, F7, F8, DELETE = "\x1bOQ", "\x1b[18~", "\x1b[19~", "\x1b[3~"
FIELDS = "[screen a]\ncolumns = pid, state, nice, total_time, rss, memory_share, command\n"


def titles(screen):
    line = next((line for line in screen.lines if "PID" in line and "COMMAND" in line), "")
    return re.findall(r"[A-Za-z][^\s▼▲]*", line)


def sorted_by(screen):
    return re.findall(r"(\S+[▼▲])", screen.text)


def leave(screen):
    screen.press("q")
    assert screen.wait() == 0


@pytest.fixture
def state(scratch):
    return scratch / "state/ptop/state.ini"


@pytest.fixture
def watch(terminal, sim, workload, scratch):
    """Each call is another run by the same user, on a machine with no PMU."""
    sleeper = workload.start("name=sleeper", "thread=name=helper+pause", "say", "pause")
    sleeper.said()
    sim.scenario("counters 0")

    def start(*arguments, env=None, **options):
        screen = terminal(sim, "--engine", "task", *(arguments or ("-d", 0.1, "-p", sleeper.pid)),
                          env=env or {"XDG_STATE_HOME": str(scratch / "state")},
                          **{"columns": 140, **options})
        screen.until("CPU%")
        return screen

    start.pid = sleeper.pid
    return start


@pytest.mark.parametrize("engine", ["task", "switch"])
def test_the_fields_agree_with_the_kernel(ptop, workload, ini, engine, request):
    if engine == "switch":
        request.getfixturevalue("bpf")
    worker = workload.start("spin=0.1", "say", "pause")
    worker.asleep()
    os.setpriority(os.PRIO_PROCESS, worker.pid, 19)
    frames = ptop.frames("--engine", engine, "--config", ini(FIELDS), "--screen", "a", "-n", 1,
                         "-d", 0.05, "-p", worker.pid)
    row, = rows(frames, pid=worker.pid)
    used = int(pathlib.Path(f"/proc/{worker.pid}/schedstat").read_text().split()[0])
    pages = int(pathlib.Path(f"/proc/{worker.pid}/statm").read_text().split()[1])
    total = int(pathlib.Path("/proc/meminfo").read_text().split()[1]) * 1024
    assert (row["state"], row["nice"], row["total_time"]) == ("S", 19, used // 10**7 / 100)
    assert row["memory_share"] == pytest.approx(100 * pages * resource.getpagesize() / total)


def test_total_time_from_the_switches_holds_threads_that_have_ended(ptop, workload, ini, bpf):
    worker = workload.start("thread=loop=2e8", "join", "thread=wake=200", "say", "wake=200")
    worker.said()
    stream = ptop.stream("--engine", "switch", "--config", ini(FIELDS), "--screen", "a", "-d", 0.2,
                         "-p", worker.pid)
    stream.frames_to_now()
    worker.send_signal(signal.SIGSTOP)
    threads = [int(tid) for tid in os.listdir(f"/proc/{worker.pid}/task")]
    eventually(lambda: all(state_of(tid) == "T" for tid in threads))
    stream.frames_to_now()
    row, = rows(stream.frames_to_now()[-1:], pid=worker.pid)
    used = time.clock_gettime_ns(~worker.pid << 3 | 2)  # the process's CPU clock
    assert row["total_time"] == used // 10**7 / 100 >= 0.02


def test_a_recording_holds_fields_that_it_did_not_show(ptop, workload, ini, scratch, zstd):
    worker = workload.start("spin=0.1", "say", "pause")
    worker.asleep()
    os.setpriority(os.PRIO_PROCESS, worker.pid, 19)
    shown = ("--config", ini(FIELDS), "--screen", "a")
    live, = rows(ptop.frames(*shown, "-n", 1, "-d", 0.05, "-p", worker.pid), pid=worker.pid)
    ptop.run("record", scratch / "r.ptop", "-n", 1, "-d", 0.05, "-p", worker.pid)
    replayed = ptop.run("replay", scratch / "r.ptop", *shown, "--format", "csv").stdout
    state, nice, used, _, share = replayed.splitlines()[1].split(",")[2:7]
    assert (state, int(nice), float(used)) == ("S", 19, live["total_time"])
    assert float(share) == pytest.approx(live["memory_share"], rel=1e-3)


def test_a_metric_keeps_a_name_that_a_field_has_since_taken(ptop, ini):
    config = ini("[metric nice]\nformula = 42\n[screen a]\ncolumns = pid, nice\n")
    frames = ptop.frames("--config", config, "--screen", "a", "--", "true")
    assert frames[-1]["rows"][0]["metrics"]["nice"] == 42


def test_columns_are_added_moved_removed_and_remembered(watch, sim, state):
    screen = watch()
    screen.until(lambda: titles(screen)[:5] == ["PID", "USER", "S", "CPU%", "RSS"])
    screen.press(F2, "ipc")
    screen.until('IPC: the metric "ipc" in ptop.ini. This machine has no counter for it.')
    screen.press("f3", "less busy")
    screen.until('NI: the field "nice" in ptop.ini. It counts here.')
    screen.press("enter", F7, "left", "up", "up", DELETE, "f10")
    wanted = ["PID", "S", "NI", "CPU%", "RSS"]
    screen.until(lambda: titles(screen)[:5] == wanted)
    eventually(lambda: state_of(watch.pid) == "S")
    os.setpriority(os.PRIO_PROCESS, watch.pid, 19)
    screen.until(lambda: re.search(rf"{watch.pid} S +19 ", screen.text))
    leave(screen)

    screen = watch()
    screen.until(lambda: titles(screen)[:5] == wanted)
    printed = sim.run("-b", "--screen", "time", "--", "true",
                      env={"XDG_STATE_HOME": str(state.parents[1])}).stdout
    assert re.search(r"PID +USER +CPU% +CPUWAIT%", printed)
    screen.press(F2, "left", "f9", "f9", "f10")
    screen.until(lambda: titles(screen)[:4] == ["PID", "USER", "S", "CPU%"])


def test_a_screen_is_made_with_the_mouse_and_deleted(watch, state):
    screen = watch()
    screen.press("S")
    screen.click("New screen")
    screen.press("time", "enter")
    screen.until("That name is taken")
    screen.press("\x15", "mine", "enter", "page-faults:u")
    screen.click("Add")
    screen.click("Done")
    screen.until(lambda: "page-faults:u" in titles(screen))
    leave(screen)

    screen = watch()
    screen.until(lambda: "page-faults:u" in titles(screen))
    screen.press(F2, "left", "f9")
    screen.until('again to delete "mine"')
    screen.press("f9", "f10")
    screen.until(lambda: "CPUWAIT%" in titles(screen) and "page-faults:u" not in titles(screen))
    eventually(lambda: "mine" not in state.read_text())


def test_choices_are_remembered_and_flags_win(watch, state):
    screen = watch()
    screen.press("2", "H", "N", "I", "d", "\x15", "0.2", "enter", "tab")
    eventually(lambda: state.exists() and {
        "screen = software", "threads = yes", "sort = -pid", "delay = 0.2",
        "view = cpus"} <= set(state.read_text().splitlines()))
    screen.process.kill()  # So nothing can have waited for the end.
    before = state.read_text()

    screen = watch()
    screen.until(lambda: "helper" in screen.text and sorted_by(screen) == ["PID▼"])
    assert "FAULT/s" in titles(screen)
    screen = watch("-p", watch.pid, "-d", 0.1, "--screen", "time", "-o", "rss")
    screen.until(lambda: "IO%" in titles(screen) and sorted_by(screen) == ["RSS▼"])
    leave(screen)
    assert state.read_text() == before
    watch("-d", 0.1).until("MIGR/s")


def test_the_latest_of_an_edit_and_a_choice_wins(watch, ini):
    text = "[ptop]\nthreads = yes\nsort = pid\n"
    config = ini(text, "ptop/ptop.ini")
    screen = watch()
    screen.until(lambda: "TID" in titles(screen) and sorted_by(screen) == ["PID▲"])
    screen.press("H", "M")
    leave(screen)
    assert config.read_text() == text

    config.write_text(text.replace("pid", "user"))
    screen = watch()
    screen.until(lambda: "TID" not in titles(screen) and sorted_by(screen) == ["USER▲"])
    assert 'has changed "sort", which replaces the saved choice' in screen.text
    config.write_text(text)
    screen.press("R")
    screen.until(lambda: "TID" not in titles(screen) and sorted_by(screen) == ["PID▲"])


def test_two_at_once_keep_each_others_choices(watch, state):
    first, second = watch(), watch()
    first.press("t")
    second.press("H")
    first.press("K")
    leave(second)
    leave(first)
    assert {"tree = yes", "threads = yes", "kernel_threads = no"} <= set(
        state.read_text().splitlines())


def test_no_key_waits_for_the_file(watch, state):
    state.parent.mkdir(parents=True)
    screen = watch()
    lock = os.open(state.parent, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    screen.press("H", "N")
    screen.until(lambda: "TID" in titles(screen) and sorted_by(screen) == ["PID▲"])
    screen.until("Cannot save the settings")
    # Had a key waited for the lock, the failure would have been drawn before its effect.
    assert screen.output.index(b"TID") < screen.output.index(b"Cannot save")
    os.close(lock)
    leave(screen)
    assert {"threads = yes", "sort = pid"} <= set(state.read_text().splitlines())


@pytest.mark.parametrize("damage, threads", [
    (b"[ptop]\ntree = perhaps\n\xff\xfe what\nthreads = yes\n[scr", True),
    (b"\0" * 100, False),
])
def test_a_damaged_file_is_salvaged_and_kept(watch, state, damage, threads):
    state.parent.mkdir(parents=True)
    state.write_bytes(damage)
    screen = watch()
    screen.until(lambda: "were damaged" in screen.text and titles(screen))
    assert ("TID" in titles(screen)) == threads
    assert state.with_suffix(".ini.damaged").read_bytes() == damage
    assert ("threads = yes" in state.read_text()) == threads


def test_saved_names_that_have_gone_do_not_stop_it(watch, state):
    state.parent.mkdir(parents=True)
    state.write_text("[ptop]\nscreen = cache\nsort = gone\n"
                     "[screen time]\ncolumns = pid, gone, cpu, ipc, command\n")
    screen = watch()
    screen.until(lambda: titles(screen) == ["PID", "CPU%", "IPC", "COMMAND"])
    assert '"gone" is not known here' in screen.text
    screen.press(F2, F8, "f10")
    screen.until(lambda: titles(screen) == ["PID", "IPC", "CPU%", "COMMAND"])
    eventually(lambda: "columns = pid, gone, ipc, cpu, command" in state.read_text())


def test_a_saved_screen_that_has_gone_gives_way(watch, state):
    state.parent.mkdir(parents=True)
    state.write_text("[ptop]\nscreen = gone\n")
    screen = watch()
    screen.until(lambda: "IO%" in titles(screen) and 'screen "gone" is not known' in screen.text)


def test_a_read_only_home_is_reported_once_and_tried_again(watch, scratch):
    home = scratch / "home"
    home.mkdir(0o555)
    if AS_NOBODY:
        os.chown(home, NOBODY, NOBODY)
    screen = watch(env={"HOME": str(home), "XDG_STATE_HOME": ""}, **AS_NOBODY)
    screen.press("H")
    screen.until(lambda: "Cannot save the settings" in screen.text and "TID" in titles(screen))
    screen.press("t")
    screen.until(lambda: "Cannot save" not in screen.text)
    home.chmod(0o755)
    leave(screen)
    assert "threads = yes" in (home / ".local/state/ptop/state.ini").read_text()


@needs_root
def test_root_saves_as_the_owner_of_the_home(watch, scratch):
    home = scratch / "home"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)
    env = {"HOME": str(home), "XDG_STATE_HOME": ""}
    screen = watch(env=env)
    screen.press("H")
    leave(screen)
    assert [(path.stat().st_uid, path.stat().st_gid)
            for path in home.rglob("*")] == [(NOBODY, NOBODY)] * 4
    screen = watch(env=env, **AS_NOBODY)
    screen.until(lambda: "TID" in titles(screen))


@pytest.mark.parametrize("text, status, message", [
    ("[screen a]\ncolumns = pid cpu\n", 2, ':2: the list lacks commas (write "pid, cpu")'),
    ("[screen a]\ncolumns = pid, cpu comand\n", 2, "lacks commas, and also: unknown column"),
    ("[group a]\nevents = cycles\tinstructions\n", 2, ":2: the list lacks commas"),
    ("[ptop]\ntree = maybe\n", 2, ':2: expected yes or no, not "maybe"'),
    ("[ptop]\nsort = -rsss\n", 2, 'did you mean "rss"'),
    ("[metric a]\nformula = 1\nwarn = > 9\nbad = > 5\n", 0,
     ':3: warning: in [metric a], "warn = > 9" lies beyond "bad = > 5", so it never applies'),
    ("[metric ipc]\nbad = < 2\n", 0, '"bad = < 2", so it never applies (set warn too)'),
])
def test_mistakes_get_hints(ptop, ini, text, status, message):
    assert message in ptop.run("config", "--check", "--config", ini(text), status=status).stderr


def test_thresholds_on_either_side_get_no_warning(ptop, ini):
    config = ini("[metric a]\nformula = 1\nwarn = > 9\nbad = < 5\n")
    assert ptop.run("config", "--check", "--config", config).stderr == ""


def test_imported_tables_are_listed(watch, sim, scratch):
    sim.env["PTOP_CPUID"] = "GenuineIntel-6-8F-8"
    import_tables(sim, write_source(scratch, {("GenuineIntel-6-8F", "made"): {
        "events.json": [{"EventName": "MADE.LOADS", "EventCode": "0xd0", "UMask": "0x81",
                         "BriefDescription": "Loads of a made-up kind"}],
        "metrics.json": [{"MetricName": "made_rate", "MetricExpr": "MADE.LOADS / duration_time",
                          "BriefDescription": "How often that made-up thing happens"}]}}))
    screen = watch()
    screen.press(F2, "made-up")
    screen.until(lambda: re.search(r"(?i)made\.loads +n/a +Loads of", screen.text))
    screen.until('''the vendor's metric "made_rate" in ptop.ini''')
    screen.press("enter", "f10")
    screen.until(lambda: "made_rate" in titles(screen))


def test_the_sockets_tab_and_its_order_are_remembered(watch, sim, tree):
    stat = {"proc/stat": "\n".join(f"cpu{cpu} 1 0 1 1 0 0 0 0" for cpu in range(4))}
    sim.scenario(f"root {tree(stat, sockets([0, 2], [1, 3]))}", "counters 0")
    screen = watch("-d", 0.1)
    screen.click("Sockets")
    screen.until("SOCKET▲")
    screen.press("I")
    leave(screen)
    watch("-d", 0.1).until("SOCKET▼")


def test_the_drill_down_leaves_out_counters_if_none_exists(watch):
    screen = watch()
    screen.until("sleeper")
    screen.press("enter")
    screen.until("helper")
    assert "not_supported" not in screen.text
