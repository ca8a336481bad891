"""The real screen, driven by keys and the mouse."""

import contextlib
import os
import pathlib
import random
import re
import select
import signal
import subprocess
import termios

import pytest

from support.programs import AS_NOBODY, eventually, needs_isolation, needs_root, state_of
from support.terminal import HAND_PAUSE

FAST = ("-d", "0.1")
LEAVE_SCREEN = b"\x1b[?1049l"
CHASE = ("rate chase instructions 0.6", "rate chase cache-misses 0.036")


def table(screen):
    lines = screen.lines
    top = next((y for y, line in enumerate(lines) if "COMMAND" in line), len(lines))
    return [line for line in lines[top + 1:-2] if line.strip()]


def names(screen):
    return [line.split()[-1] for line in table(screen)]


def selected(screen):
    return screen.lines[-2].split(":")[0].strip()


def line_with(screen, *parts):
    return next((line for line in screen.lines if all(part in line for part in parts)), None)


def cell(screen, text):
    x, y = screen.find(text)
    return screen.screen.buffer[y][x]


@pytest.fixture
def trio(workload):
    """A busy process, one with a waking thread, and a sleeper."""
    started = [workload.start("name=chase", "say", "spin=60"),
               workload.start("name=waker", "thread=name=helper+wake=100", "say", "pause"),
               workload.start("name=sleeper", "say", "sleep=1000")]
    for process in started:
        process.said()
    eventually(lambda: state_of(started[2].pid) == "S")
    return started


@pytest.fixture
def watch(terminal, sim, trio):
    def start(*arguments, **options):
        screen = terminal(sim, *FAST, "-p", ",".join(str(each.pid) for each in trio), *arguments,
                          **options)
        screen.until(lambda: len(table(screen)) >= 3)
        return screen

    sim.scenario(*CHASE)
    return start


def test_poor_ratios_are_highlighted_and_explained(watch):
    screen = watch()
    screen.until(lambda: line_with(screen, "0.20!!", "72.0!!", "chase"))
    assert cell(screen, "0.20!!").bg == "red"
    screen.until("waiting for memory")
    assert "!" not in line_with(screen, "waker")
    assert re.search(r"IPC +~?2\.00 .*[▁-█]", screen.text)


def test_marks_need_no_colour_and_no_unicode(watch, sim):
    sim.scenario(*CHASE, "counters 2", "missing branch-misses", "paranoid 2")
    screen = watch(env={"NO_COLOR": "1", "LC_ALL": "C"})
    screen.until(lambda: line_with(screen, "~0.20!!", "n/a", "chase"))
    assert "IPC:u" in line_with(screen, "COMMAND")
    assert screen.output.isascii() and not re.search(rb"\x1b\[[34][0-7]m", screen.output)


@needs_isolation
def test_cpus_and_tasks_take_turns_on_a_full_pmu(terminal, sim, trio):
    sim.scenario(*CHASE)
    screen = terminal(sim, "-d", "0.3")
    screen.until(lambda: line_with(screen, "~0.20!!", "chase") and line_with(screen, "]", "~2.00"))
    screen.press("tab")
    screen.until(lambda: line_with(screen, "~2.00", "~2.0", "~10.0", "%"))


@needs_isolation
def test_no_turns_are_taken_where_both_fit(terminal, sim, trio):
    sim.scenario(*CHASE, "counters 12")
    screen = terminal(sim, *FAST, columns=130)
    screen.until(lambda: line_with(screen, " 0.20!!", "100% chase")
                 and line_with(screen, "]  2.00"))


def test_without_a_pmu_the_time_screen_says_why(watch, sim):
    sim.scenario("counters 0")
    screen = watch(columns=80, lines=24)
    assert line_with(screen, "CPU%", "CPUWAIT%", "IO%", "LOCK%", "SLEEP%", "ACTIVITY", "COMMAND")
    screen.press("2")
    screen.until(lambda: line_with(screen, "CPU%", "FAULT/s", "SLEEPS/s", "PREEMPT/s", "CPUWAIT%",
                                   "RSS"))
    assert "No hardware counters" in screen.lines[0]


def test_sorting(watch):
    screen = watch()
    screen.until(lambda: names(screen) == ["chase", "waker", "sleeper"])
    screen.press("I")
    screen.until(lambda: names(screen) == ["sleeper", "waker", "chase"])
    screen.press("f6", "end", "enter")
    screen.until(lambda: names(screen) == ["chase", "sleeper", "waker"])
    screen.click("COMMAND")
    screen.until(lambda: names(screen) == ["waker", "sleeper", "chase"])


def test_search_filter_and_idle(watch):
    screen = watch()
    screen.press("/", "SLEEP", "enter")
    screen.until(lambda: selected(screen) == "sleeper")
    screen.press("f4", "wake=100", "enter")
    screen.until(lambda: names(screen) == ["waker"] and "[filter: wake=100]" in screen.text)
    screen.press("esc", "f3", "zzz")
    screen.until("not found")
    assert len(names(screen)) == 3


@needs_isolation
def test_hiding_idle_tasks(terminal, sim, trio):
    screen = terminal(sim, *FAST)
    screen.until(lambda: "sleeper" in names(screen))
    screen.press("i")
    screen.until(lambda: "sleeper" not in names(screen) and "chase" in names(screen))


@needs_root
@needs_isolation
def test_choosing_a_user(terminal, sim, workload):
    workload.start("name=theirs", "say", "pause", **AS_NOBODY).said()
    screen = terminal(sim, *FAST)
    screen.until(lambda: "theirs" in names(screen))
    screen.press("u", "home", "down", "enter")
    screen.until(lambda: names(screen) == ["theirs"])


def test_threads_and_command_lines(watch):
    screen = watch(columns=160)
    screen.press("H")
    screen.until(lambda: "helper" in names(screen) and line_with(screen, "PID", "TID"))
    screen.press("H", "p")
    screen.until("name=sleeper say sleep=1000")


def test_the_tree_folds(terminal, sim, workload):
    screen = terminal(sim, *FAST, "--", workload.path, "name=parent",
                      "repeat=2:fork=name=child+pause", "pause", columns=120)
    screen.press("t")
    screen.until(lambda: line_with(screen, "├─ child") and line_with(screen, "└─ child"))
    screen.press("-")
    screen.until(lambda: line_with(screen, "+parent +2") and len(names(screen)) == 1)
    screen.press("q")
    screen.wait()


def test_the_selection_follows_its_row(watch):
    screen = watch()
    screen.until(lambda: selected(screen) == "chase")
    screen.press("F", "I")
    screen.until(lambda: names(screen)[-1] == "chase" and "[following]" in screen.text)
    assert selected(screen) == "chase"


def test_pause_and_interval(watch):
    screen = watch()
    screen.press("Z")
    screen.until("PAUSED")
    frozen = screen.text
    screen.read(0.5)
    assert screen.text == frozen
    screen.press("Z", "d", "0.01", "enter")
    screen.until("from 0.05")
    screen.press("d", "0.25", "enter")
    screen.until(lambda: "0.25 s" in screen.lines[0] and "PAUSED" not in screen.text)


def test_a_signal_needs_confirmation(watch, trio):
    screen = watch()
    screen.press("/", "sleeper", "enter", "k", "enter")
    screen.until(f"Send SIGTERM to {trio[2].pid} (sleeper)?")
    screen.press("n")
    screen.until("No signal was sent")
    assert trio[2].poll() is None
    screen.press("f9", "down", "enter", "y")
    assert trio[2].wait(10) == -signal.SIGKILL


def test_the_drill_down(watch):
    screen = watch()
    screen.press("/", "waker", "enter", "enter")
    screen.until(lambda: line_with(screen, "COUNTER", "RAW", "CORRECTED", "COVERAGE"))
    screen.until(lambda: re.search(r"cache-misses +[\d,]+ +[\d,]+ +[\d.]+% +(exact|scaled)",
                                   screen.text))
    assert "helper" in names(screen) and "chase" not in screen.text
    assert re.search("[▁-█]", screen.text)
    screen.press("esc")
    screen.until(lambda: len(names(screen)) == 3 and selected(screen) == "waker")


def test_filtering_and_drilling_keep_the_counters_open(terminal, ptop, trio, counting):
    screen = terminal(ptop, *FAST, "-p", trio[0].pid, "-e", "page-faults")
    screen.until("chase")

    def counters():
        found = {}
        for link in pathlib.Path(f"/proc/{screen.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):  # a file that ptop was reading
                if "perf_event" in os.readlink(link):
                    found[link] = link.lstat().st_ino
        return found
    screen.press("Z")
    before = counters()
    screen.press("Z", "f4", "nothing", "enter", "esc", "enter", "esc", "Z")
    assert before and counters() == before


def test_the_mouse(watch):
    screen = watch()
    screen.until(lambda: names(screen) == ["chase", "waker", "sleeper"])
    screen.click("sleeper")
    screen.until(lambda: selected(screen) == "sleeper")
    screen.mouse("waker", "64M")
    screen.until(lambda: selected(screen) == "chase")
    screen.click("software")
    screen.until("SLEEPS/s")
    screen.click("CPUs ")
    screen.click("Tasks")
    screen.click("Quit")
    assert screen.wait() == 0


GESTURES = {
    "click": ("0M 0m", "sleeper"),
    "click with Ctrl": ("16M 16m", "sleeper"),
    "drag": ("0M 32M 32M 0m", None),
    "press with no release": ("0M", "sleeper"),
    "release with no press": ("0m", "chase"),
    "middle button": ("1M 1m", "chase"),
    "right button": ("2M 2m", "chase"),
    "wheel down": ("65M", "sleeper"),
    "wheel down and up": ("65M 64M", "chase"),
    "wheel sideways": ("66M 67M", None),
    "side button": ("128M 128m", None),
}
# A touchpad's tap, or a slow link, delivers a gesture's reports all at once.
timings = pytest.mark.parametrize("pause", [HAND_PAUSE, 0])


@timings
@pytest.mark.parametrize("gesture", GESTURES)
def test_the_screen_goes_on_after_the_mouse(watch, gesture, pause):
    reports, selection = GESTURES[gesture]
    screen = watch()
    screen.until(lambda: names(screen) == ["chase", "waker", "sleeper"])
    screen.mouse("sleeper", *reports.split(), pause=pause)
    clock = screen.lines[0].split()[-1]
    screen.until(lambda: screen.lines[0].split()[-1] != clock)
    if selection:
        screen.until(lambda: selected(screen) == selection)
    screen.process.terminate()
    assert screen.wait() == 0


@timings
def test_a_double_click_inspects(watch, pause):
    screen = watch()
    screen.until(lambda: names(screen) == ["chase", "waker", "sleeper"])
    screen.mouse("sleeper", "0M", "0m", "0M", "0m", pause=pause)
    screen.until(lambda: line_with(screen, "COUNTER", "RAW") and "chase" not in screen.text)


def test_help_gives_formulas(watch):
    screen = watch()
    screen.press("f1")
    screen.until("Go deeper")
    screen.until(lambda: "ipc = instructions / cycles; warn < 1; bad < 0.5" in screen.text
                 or screen.press("pgdn"))
    screen.press("end")
    screen.until("never got a counter")


def test_a_failed_reload_keeps_the_old_configuration(watch, ini):
    config = ini("[metric ipc]\ntitle = FIRST\n")
    screen = watch("--config", config)
    ini("[metric ipc]\ntitle = SECOND\nformula = cylces\n")
    screen.press("R")
    screen.until('test.ini:3: unknown event "cylces"')
    assert line_with(screen, "FIRST", "COMMAND")
    ini("[metric ipc]\ntitle = THIRD\n")
    screen.press("R")
    screen.until(lambda: line_with(screen, "THIRD", "COMMAND") and "0.20!!" in screen.text)


def test_256_cpus_stay_compact(watch, sim, scratch):
    (scratch / "proc").mkdir()
    (scratch / "proc/stat").write_text("".join(f"cpu{2 * n} 1 0 1 1 0 0 0 0\n" for n in range(256)))
    sim.scenario(f"root {scratch}", "counters 0")
    screen = watch(columns=80, lines=24)
    assert "256 CPUs" in screen.lines[0] and screen.find("COMMAND")[1] <= 9
    screen.press("tab", "end")
    screen.until("CPU 510:")


def test_awkward_names_keep_columns_aligned(terminal, sim, workload, ini):
    pids = [workload.start("name=" + name, "say", "pause").said()
            for name in ("日本語", "\x1b]0;x\x07\n", "e\u0301\u202e")]
    config = ini("[screen s]\ncolumns = command, threads, state\n")
    screen = terminal(sim, *FAST, "--config", config, "--screen", "s", "-p",
                      ",".join(map(str, pids)))
    screen.until("日本語")
    top = screen.find("COMMAND")[1]
    x = screen.lines[top].index("THR") + 2
    assert [screen.screen.buffer[top + n][x].data for n in (1, 2, 3)] == ["1"] * 3
    assert b"\x1b]0" not in screen.output and b"\x07" not in screen.output


@pytest.mark.parametrize("columns", [40, 42])
def test_a_menu_leaves_no_half_of_a_wide_character(terminal, ptop, workload, ini, columns):
    pids = [workload.start("name=" + "日" * 5, "say", "pause").said() for _ in range(12)]
    config = ini("[screen s]\ncolumns = pid, command, cmdline, state\n")
    screen = terminal(ptop, *FAST, "--config", config, "--screen", "s", "-o", "pid", "-p",
                      ",".join(map(str, pids)), columns=columns, lines=20)
    screen.until(lambda: screen.text.count("日" * 5) >= 12)
    before = table(screen)
    screen.press("k")
    screen.until("SIGTERM")
    edges = {tuple(x for x in range(columns) if screen.screen.buffer[y][x].data in set("│▲▼"))
             for y, line in enumerate(screen.lines) if " SIG" in line and "日" in line}
    assert [len(edge) for edge in edges] == [2]
    screen.press("esc")
    screen.until(lambda: table(screen) == before)


@needs_isolation
def test_an_exec_that_keeps_the_name_shows_in_the_next_frame(terminal, ptop, workload):
    """The task engine reads the command lines of busy processes only now and then."""
    steps = "thread=wake=200", "wait", "exec", workload.path, "sleep=0.0042", "wake=200"
    changing = workload.start("say", *steps)
    changing.said()
    workload.start("say", "wake=201").said()
    screen = terminal(ptop, "--engine", "task", "--screen", "software", "-d", "1", columns=200)
    screen.until(lambda: "wake=201" in screen.text and "wait exec" in screen.text)
    frame = screen.lines[0]
    screen.until(lambda: screen.lines[0] != frame)
    changing.go()
    clocks = set()
    screen.until(lambda: clocks.add(screen.lines[0].split()[-1]) or "wait exec" not in screen.text)
    assert "sleep=0.0042 wake=200" in screen.text and len(clocks) <= 4


@needs_isolation
def test_a_title_that_is_rewritten_before_a_sleep_shows(terminal, ptop, workload):
    workload.start("say", "pause").said()
    screen = terminal(ptop, *FAST, "--engine", "task", "--screen", "software", columns=200)
    screen.until("COMMAND")
    workload.start("naps=2000", "retitle", "say", "pause").said()
    screen.until("Retitle")


def test_any_size_and_any_keys(watch):
    screen = watch(env={"COLUMNS": "100", "LINES": "30"})
    chance = random.Random(1)
    keys = [*"TtHpiFIu/\\<12[]+-n?", "enter", "esc", "esc", "tab", "up", "down", "right", "end"]
    for size in [(1, 1), (2, 40), (300, 2), (10, 5), (20, 8), (39, 12), (400, 120), (61, 17)] * 2:
        screen.resize(*size)
        screen.press(*chance.choices(keys, k=8))
    screen.press("esc", "esc")
    screen.resize(130, 40)
    screen.until(lambda: "F10" in screen.lines[39] and re.search(r"\d\d:\d\d $", screen.lines[0]))


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM, signal.SIGHUP, signal.SIGABRT])
def test_the_terminal_is_restored(watch, ending):
    screen = watch(controlling=ending == "\x03")
    assert screen.modes() != screen.first_modes
    screen.press(ending) if isinstance(ending, str) else screen.process.send_signal(ending)
    assert screen.wait() == (-ending if ending == signal.SIGABRT else 0)
    assert screen.modes() == screen.first_modes and LEAVE_SCREEN in screen.output


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM])
def test_a_signal_ends_it_on_a_terminal_that_takes_no_output(watch, ending):
    screen = watch(controlling=False)
    termios.tcflow(screen.slave, termios.TCOOFF)
    screen.send("f1")
    screen.read(0.05)
    screen.process.send_signal(ending)
    assert screen.wait() == (0 if ending == signal.SIGTERM else -ending)
    assert screen.modes() == screen.first_modes


@pytest.mark.parametrize("command", [FAST, ("-b", *FAST), ("stat", "-e", "page-faults")], ids=str)
def test_last_words_do_not_wait_for_a_terminal_that_takes_no_output(terminal, sim, scratch,
                                                                    command):
    started = scratch / "started"
    screen = terminal(sim, *command, "--", "sh", "-c",
                      f"test -t 1 || echo kept; touch {started}; exec sleep 100")
    screen.until(started.exists)
    termios.tcflow(screen.slave, termios.TCOOFF)
    screen.process.terminate()
    assert screen.wait() == 128 + signal.SIGTERM


@pytest.mark.parametrize("term", ["vt100", "vt220", "xterm"])
def test_a_fatal_signal_leaves_a_clean_terminal(watch, term):
    screen = watch(env={"TERM": term}, controlling=False)
    screen.process.send_signal(signal.SIGUSR1)
    assert screen.wait() == -signal.SIGUSR1
    assert b"$<" not in screen.output and screen.modes() == screen.first_modes
    assert (screen.screen.cursor.x, screen.screen.cursor.y) == (0, 29)
    assert not screen.lines[29].strip()


@pytest.mark.parametrize("term", ["xterm-256color", "screen", "linux", "vt100", "ansi"])
def test_updates_leave_what_a_repaint_draws(watch, term):
    def cells():
        """The colour of a blank's text cannot be seen."""
        return [[each if each.data != " " else (each.bg, each.reverse, each.underscore)
                 for each in (screen.screen.buffer[y][x] for x in range(100))] for y in range(30)]

    screen = watch(env={"TERM": term})
    screen.press("Z")
    screen.until("PAUSED")
    for key in "Htp?q/名前\x7f\r":
        before = len(screen.output)
        screen.press(key)
        screen.until(lambda: len(screen.output) > before)
        updated = cells()
        screen.screen.reset()
        screen.resize(100, 30)
        screen.process.send_signal(signal.SIGWINCH)
        screen.until(lambda: cells() == updated)
    assert "COMMAND" in screen.text and b"$<" not in screen.output


def test_ctrl_l_repaints_what_another_program_overwrote(watch):
    screen = watch()
    screen.press("Z")
    os.write(screen.slave, b"\x1b[20;1Hbroadcast")
    screen.until("broadcast")
    screen.press("\x0c")
    screen.until(lambda: "broadcast" not in screen.text and len(table(screen)) >= 3)


def test_ctrl_z_and_fg(terminal, sim, workload):
    shell = type(sim)("bash", {**sim.env, "PS1": "ready> ", "HISTFILE": ""})
    screen = terminal(shell, "--norc", "--noediting", "-i")
    screen.press(f"{sim.path} -d 0.1 -p {os.getpid()}\r")
    screen.until("COMMAND")
    screen.press("\x1a")
    screen.until("Stopped")
    assert LEAVE_SCREEN in screen.output
    screen.screen.reset()
    screen.press("fg\r")
    screen.until("COMMAND")
    screen.press("q")
    screen.until(lambda: screen.output.count(LEAVE_SCREEN) == 2)


@pytest.mark.parametrize("with_signal", [True, False])
def test_a_hang_up_ends_it(watch, with_signal):
    screen = watch("-d", "100", controlling=with_signal)
    screen.hang_up()
    assert screen.process.wait(10) == 0


@pytest.mark.parametrize("term", ["no-such-terminal", "dumb", ""])
def test_an_unusable_terminal_is_explained(terminal, ptop, term):
    screen = terminal(ptop, env={"TERM": term, "ASAN_OPTIONS": "detect_leaks=0"})
    assert screen.wait() == 1 and "TERM=xterm" in screen.text


def test_a_commands_output_waits_for_the_screen_to_close(terminal, sim, scratch):
    gate = scratch / "gate"
    os.mkfifo(gate)
    script = f"seq 50000; echo last$((1+1)) >/dev/stderr; read line <{gate}; exit 5"
    screen = terminal(sim, *FAST, "--", "sh", "-c", script)
    screen.until("COMMAND")
    screen.until(lambda: screen.press("o") or "last2" in screen.text or screen.press("esc"))
    gate.write_text("\n")
    screen.stream.feed = lambda data: None
    assert screen.wait() == 5
    after = screen.output.split(LEAVE_SCREEN)[-1].replace(b"\r", b"")
    assert after.endswith(subprocess.check_output(["seq", "50000"]) + b"last2\n")


def test_a_fatal_signal_loses_none_of_a_commands_output(terminal, sim, scratch):
    gate = scratch / "gate"
    os.mkfifo(gate)
    screen = terminal(sim, *FAST, "--", "sh", "-c",
                      f"echo early$((1+1)); read line <{gate}; echo late$((1+2))",
                      controlling=False)
    screen.until(lambda: screen.press("o") or "early2" in screen.text or screen.press("esc"))
    screen.process.send_signal(signal.SIGUSR1)
    assert screen.wait() == -signal.SIGUSR1
    gate.write_text("\n")
    screen.until(lambda: b"early2\r\nlate3" in screen.output.split(LEAVE_SCREEN)[-1])


def test_a_descendant_that_outlives_ptop_keeps_its_output(terminal, sim, scratch):
    gate = scratch / "gate"
    os.mkfifo(gate)
    screen = terminal(sim, *FAST, "--", "sh", "-c", f"(read line <{gate}; echo late$((1+2))) &",
                      controlling=False)
    assert screen.wait() == 0
    gate.write_text("\n")
    screen.until("late3")


def test_a_command_cannot_draw_through_dev_tty_and_gets_ctrl_c(terminal, sim):
    screen = terminal(sim, *FAST, "--", "sh", "-c", "echo stain$((1+1)) >/dev/tty; exec sleep 60")
    screen.until(" sleep")
    screen.press("\x03")
    assert screen.wait() == 128 + signal.SIGINT and b"stain2" not in screen.output


def test_quitting_ends_descendants_that_no_frame_has_shown(terminal, sim, scratch):
    gate, held, last_gate = scratch / "gate", scratch / "held", scratch / "last"
    for path in gate, held, last_gate:
        os.mkfifo(path)
    screen = terminal(sim, "-d", "1000", "-n", "9", "--", "sh", "-c",
                      f"read line <{gate}; trap '' TERM; (trap - TERM; exec sleep 100 >{held}) & "
                      f"read line <{last_gate}", controlling=False)
    screen.until("COMMAND")
    gate.write_text("\n")
    with open(held) as pipe:
        screen.press("q")
        assert select.select([pipe], [], [], 10)[0]
    screen.until("waiting for the command")
    last_gate.write_text("\n")
    assert screen.wait() == 0


def test_a_reload_keeps_the_column_that_was_added_for_sorting(watch):
    screen = watch("-o", "page-faults", columns=160)
    screen.press("R")
    screen.until("reloaded")
    assert line_with(screen, "page-faults▼", "COMMAND")


def test_counters_come_and_go_and_the_view_logs_it(watch, sim):
    sim.scenario("counters 0")
    screen = watch(lines=50)
    screen.press("tab", "tab", "tab")
    screen.until(lambda: line_with(screen, "cycles", "not_supported"))
    sim.scenario(*CHASE)
    screen.until(lambda: re.search(r"\d\d:\d\d:\d\d .*not_supported -> ", screen.text))
    screen.until("Hardware counters work")
    screen.press("tab")
    screen.until(lambda: line_with(screen, "0.20!!", "chase"))
    sim.scenario("rate * cycles 0", "rate * instructions 0", "rate * branches 0",
                 "rate * cache-references 0")
    screen.until(lambda: "No hardware" in screen.text and line_with(screen, "SLEEP%", "COMMAND"))
    screen.press("y")
    screen.until("read zero")


def test_a_name_deep_in_a_tree_stays_on_the_screen(terminal, sim, workload, scratch):
    script = scratch / "nest"
    script.write_text(f'if [ $1 = 0 ]; then {workload.path} name=deepest pause\n'
                      'else sh $0 $(($1 - 1)); fi; exit')
    screen = terminal(sim, *FAST, "--", "sh", script, 60, lines=80)
    screen.press("t")
    screen.until("└─ deepest")
    screen.press("q")
    screen.wait()
