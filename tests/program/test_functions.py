"""The Functions pane, on a pseudo-terminal."""

import os
import pathlib
import random
import re
import shutil
import subprocess
import time
from xml.etree import ElementTree

import pytest

from conftest import BUILD, ROOT, program
from support.programs import AS_NOBODY, PARANOID, Program, alone, needs_isolation, needs_root
from support.terminal import KEYS
from test_cgroups import hierarchy

pytestmark = pytest.mark.usefixtures("symbols")
ROW = r"^ *[~*]?([\d.]+)% +[~*]?[\d.]+% +([\d,]+)(?: *~[\d.]+| *-)? +›?\*?{}"


def share(screen, symbol):
    found = re.search(ROW.format(re.escape(symbol)), screen.text, re.M)
    return float(found[1]) if found else 0


def samples(screen, symbol):
    return int(re.search(ROW.format(re.escape(symbol)), screen.text, re.M)[2].replace(",", ""))


def sample_count(screen):
    found = re.search(r"([\d,]+) samples? of", screen.text)
    return int(found[1].replace(",", "")) if found else 0


def frame(screen, name):
    """The column, the line and the width of a frame in a flame graph without colour."""
    for y, line in enumerate(screen.lines):
        if found := re.search(rf"[\[›]\*?{re.escape(name)} .*?\](?=[\[|›░ ]|$)", line):
            return found.start(), y, len(found[0])
    return None


def footer(screen):
    return screen.lines[-2].strip()


def rings(screen):
    return pathlib.Path(f"/proc/{screen.process.pid}/maps").read_text().count("[perf_event]")


def inspect(terminal, ptop, pid, *arguments, **options):
    screen = terminal(ptop, "-d", 0.2, "--screen", "software", "-p", pid, *arguments, **options)
    screen.until("hot-spots")
    screen.press("enter")
    screen.until("Enter Functions")
    return screen


def open_pane(terminal, ptop, pid, *arguments, **options):
    screen = inspect(terminal, ptop, pid, *arguments, **options)
    screen.press("enter")
    return screen


@alone
def test_it_shows_the_split_and_samples_only_while_it_is_open(terminal, ptop, hot_spots):
    screen = inspect(terminal, ptop, hot_spots.start("say", "split=600").said(), columns=80,
                     lines=24)
    assert not rings(screen)
    screen.press("enter")
    screen.until(lambda: sample_count(screen) > 4000 and share(screen, "seventy"))
    # The pane samples the kernel too, whose part grows with the machine's load.
    own = {symbol: samples(screen, symbol) for symbol in ("seventy", "thirty")}
    assert abs(100 * own["seventy"] / sum(own.values()) - 70) <= 3
    for symbol, count in own.items():
        assert share(screen, symbol) == pytest.approx(100 * count / sample_count(screen), abs=0.06)
    assert sum(own.values()) > 0.9 * sample_count(screen)
    assert re.search(r"samples of (cpu-clock|cycles)(, user mode)?, 0 lost", screen.text)
    assert re.search(r"seventy +hot-spots", screen.text) and rings(screen)
    screen.press("esc")
    screen.until(lambda: "Enter Functions" in screen.text and not rings(screen))


def test_the_event_is_the_selected_columns(terminal, ptop, hot_spots):
    pid = hot_spots.start("say", "thread=other=600", "faults=1e12").said()
    screen = open_pane(terminal, ptop, pid, "-o", "fault_rate")
    screen.until(lambda: "of page-faults" in screen.text and share(screen, "touch_pages") > 97)
    screen.press("left")
    screen.until(lambda: share(screen, "other") > 20)
    screen.click("page-faults")
    screen.until(lambda: share(screen, "touch_pages") > 97)
    screen.click("TID")
    screen.until(lambda: share(screen, "other") > 20)


def test_hardware_columns_name_their_events(terminal, sim, hot_spots):
    sim.scenario("counters 6")
    pid = hot_spots.start("say", "other=600").said()
    for column, event in (("ipc", "cycles"), ("branch_miss", "branch-misses"),
                          ("cache_miss", "cache-misses"), ("cpu", "cycles")):
        screen = open_pane(terminal, sim, pid, "--screen", "overview", "-o", column)
        screen.until(f"[{event}]")


@alone
def test_one_thread_names_the_code_that_another_loads(terminal, ptop, hot_spots):
    target = hot_spots.start("thread=other=600", "say", "wait", "jit=600:made_later")
    pid = target.said()
    screen = inspect(terminal, ptop, pid)
    try:
        screen.until(lambda: re.search(rf"^ +{pid} +0\S* .*└─", screen.text, re.M))
        screen.press("end", "enter")
        screen.until(f"Functions of thread {pid}")
        screen.until("it did not run")
        target.go()
        screen.until(lambda: share(screen, "made_later") > 90)
        assert not share(screen, "other")
    finally:
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def test_callers_can_be_walked(terminal, ptop, hot_spots):
    screen = open_pane(terminal, ptop, hot_spots.start("say", "split=600").said())
    screen.until(lambda: sample_count(screen) > 1000 and share(screen, "thirty"))
    screen.press("down", "t")
    screen.until("CALLERS OF thirty")
    screen.until(lambda: re.search(r"- split *\n.*- run_step *\n.* main", screen.text))
    screen.press("down", "left")
    screen.until("+ split")
    screen.press("z")
    screen.until(lambda: re.search(r"CALLEES OF split *\n.*% +[-+ ] seventy *\n", screen.text))
    screen.press("esc")
    screen.until("CALLERS OF thirty")
    screen.press("esc")
    screen.until(lambda: "CALLERS" not in screen.text and share(screen, "thirty"))


def test_a_pause_holds_it_and_old_samples_leave_it(terminal, ptop, hot_spots):
    target = hot_spots.start("say", "wait", "other=0.3", "split=600")
    screen = open_pane(terminal, ptop, target.said())
    screen.until("it did not run")
    target.go()
    screen.until(lambda: share(screen, "other") and share(screen, "seventy"))
    screen.press("Z")
    screen.until("PAUSED")
    held = sample_count(screen)
    screen.read(0.8)
    assert sample_count(screen) == held
    screen.press("Z")
    screen.until(lambda: not share(screen, "other") and share(screen, "seventy"), seconds=40)


def test_the_end_of_the_process_closes_it(terminal, ptop, hot_spots):
    target, bystander = hot_spots.start("say", "other=600"), hot_spots.start("say", "wait")
    screen = open_pane(terminal, ptop, f"{target.said()},{bystander.said()}", "-o", "cpu")
    screen.until(lambda: share(screen, "other"))
    target.kill()
    target.wait()
    screen.until(lambda: "That process has ended" in screen.text and not rings(screen))


@needs_root
def test_a_refusal_is_explained(terminal, ptop, hot_spots):
    screen = open_pane(terminal, ptop, hot_spots.start("say", "wait").said(), **AS_NOBODY)
    screen.until("cannot sample")
    assert "root" in screen.text


@alone
def test_keys_work_while_symbols_are_read(terminal, ptop, hot_spots, scratch):
    """Checking a debug file of 16 GiB against its link's checksum outlasts this test."""
    if not shutil.which("cc") or not shutil.which("objcopy"):
        pytest.skip("needs cc and objcopy")
    library, debug = scratch / "slow.so", scratch / "slow.debug"
    subprocess.run(["cc", "-s", "-shared", "-Wl,--build-id=none", "-x", "c", "-", "-o", library],
                   input=b"void plugin_spin(unsigned long n) { while (n--); }", check=True)
    debug.touch()
    subprocess.run(["objcopy", f"--add-gnu-debuglink={debug}", library], check=True)
    os.truncate(debug, 16 << 30)
    pid = hot_spots.start("say", "thread=other=600", f"plugin=600:{library}").said()
    screen = open_pane(terminal, ptop, pid)
    screen.until(lambda: share(screen, "[reading symbols]") and share(screen, "other"))
    before = sample_count(screen)
    screen.until(lambda: sample_count(screen) > before + 1000)
    assert ", 0 lost" in screen.text
    screen.press("esc")
    screen.until(lambda: "Enter Functions" in screen.text and not rings(screen))
    screen.press("q")
    assert screen.wait() == 0


@alone
def test_any_size_and_any_name(terminal, ptop, hot_spots):
    pid = hot_spots.start("say", "jit=600:\x1b]0;x\x07漢字" + 300 * "w").said()
    try:
        screen = open_pane(terminal, ptop, pid)
        screen.press("t")
        screen.until("CALLERS OF ?]0;x?漢")
        for size in (1, 1), (10, 3), (30, 7), (45, 12), (200, 5), (20, 60), (160, 50):
            screen.resize(*size)
            screen.press("down", "up", "enter", "f", "up", "z", "right", "down", "l", "t")
        screen.until(lambda: share(screen, "?]0;x?") > 90)
        assert b"\x1b]0;x" not in screen.output
    finally:
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@pytest.fixture
def stacks(scratch):
    """The workload that has no frame pointers."""
    yield from program(shutil.copy(BUILD / "tests/profile/stacks", scratch), scratch)


def open_graph(terminal, ptop, pid, **options):
    screen = terminal(ptop, "-d", 0.2, "--screen", "software", "-p", pid, env={"NO_COLOR": "1"},
                      **options)
    screen.until(lambda: re.search(rf"^ +{pid} ", screen.text, re.M))
    screen.press("x", "f")
    return screen


def test_the_graph_is_true_without_colour_or_frame_pointers(terminal, ptop, stacks):
    screen = open_graph(terminal, ptop, stacks.start(*["paths=0.05"] * 4000).pid)
    screen.until(lambda: sample_count(screen) > 500 and frame(screen, "thirty"))
    screen.press("Z")
    screen.until("PAUSED")
    assert float(re.search(r"([\d.]+)% whole stacks", screen.text)[1]) >= 98
    for name in "seventy", "thirty":
        left, line, width = frame(screen, name)
        percent = float(re.search(rf"{name} \*?([\d.]+)%", screen.lines[line])[1])
        assert abs(width - percent) <= 1.05  # The screen has 100 columns.
        assert "[spin " in screen.lines[line + 1][left:left + width]
        screen.press("/", *name, "enter")
        screen.until(lambda: re.search(rf"[ *]{percent}% +\d+ +›\*{name} ", screen.text))
        screen.press("esc")
    assert frame(screen, "seventy")[2] > frame(screen, "thirty")[2]
    assert frame(screen, "main")[1] < frame(screen, "seventy")[1]


def test_keys_and_clicks_move_zoom_and_search(terminal, ptop, hot_spots):
    screen = open_graph(terminal, ptop, hot_spots.start("say", "split=600").said())
    # A library's symbols can add a row, which would move the frames from under the pointer.
    screen.until(lambda: sample_count(screen) > 300 and frame(screen, "thirty")
                 and "[reading symbols]" not in screen.text)
    screen.click("enty ")
    screen.press("right")
    screen.until(lambda: "% thirty in /" in footer(screen))
    screen.press("z")
    before = sample_count(screen)
    screen.until(lambda: sample_count(screen) != before)
    assert frame(screen, "thirty")[2] == 100 and not frame(screen, "seventy")
    screen.press("esc", "up")
    screen.until(lambda: frame(screen, "seventy") and "% split in /" in footer(screen))
    for _ in range(2):
        screen.click("enty ")
    screen.until(lambda: "zoomed to" in screen.text and not frame(screen, "thirty"))
    screen.press("/", *"THIRT", "enter", "Z")
    screen.until(lambda: "PAUSED" in screen.text and "[*thirty" in screen.text)
    percent = re.search(r"\[\*thirty (\S+%)", screen.text)[1]
    assert footer(screen).endswith(f"[THIRT: {percent} in 1 match]")


@needs_root
def test_kernel_frames_fold(terminal, ptop, hot_spots):
    screen = open_graph(terminal, ptop, hot_spots.start("say", "faults=1e12").said(), lines=50)
    screen.until(lambda: "[k+]" in screen.text and sample_count(screen) > 100)
    assert "[k]" not in screen.text
    screen.press("K")
    screen.until(lambda: screen.text.count("[k]") > 3 and "[k+]" not in screen.text)


def test_cut_stacks_are_marked_and_counted(terminal, ptop, stacks):
    screen = open_graph(terminal, ptop, stacks.start("bare=600").pid)
    screen.until(lambda: sample_count(screen) > 100)
    cut = float(re.search(r"\[cut\] \*?([\d.]+)%", screen.text)[1])
    whole = float(re.search(r"([\d.]+)% whole stacks", screen.text)[1])
    assert cut > 50 and cut + whole == pytest.approx(100, abs=0.16)


def test_frames_have_the_colour_of_their_ipc(terminal, hot_spots, scratch):
    pid = hot_spots.start("say", "split=600").said()
    base = int(pathlib.Path(f"/proc/{pid}/maps").read_text().split("-")[0], 16)
    table = subprocess.run(["nm", "-S", hot_spots.path], capture_output=True, text=True).stdout
    ranges = ""
    for name, ipc in ("seventy", 0.25), ("thirty", 3):
        found = re.search(rf"(\w+) (\w+) T {name}\n", table)
        start, size = int(found[1], 16), int(found[2], 16)
        ranges += f"{base + start:x} {base + start + size:x} {ipc} "
    (scratch / "scenario").write_text("counters 6")
    screen = terminal(Program(BUILD / "tests/ptop-sim-sampling", {"XDG_CONFIG_HOME": str(scratch)}),
                      "-d", 0.2, "-p", pid, columns=120,
                      env={"PTOP_SIM": str(scratch / "scenario"), "PTOP_SIM_IPC": ranges})

    def ipc_of(name):
        found = re.search(rf"{name} \S+% IPC ~([\d.]+)", screen.text)
        return float(found[1]) if found else 0

    def colour_of(name):
        x, y = screen.find(name)
        return screen.screen.buffer[y][x].bg

    screen.until("hot-spots")
    screen.press("x")
    # A frame's figure includes its callees, which here are the kernel's interrupts at 1.5.
    screen.until(lambda: 0.25 <= ipc_of("seventy") < 0.5 and 2 < ipc_of("thirty") <= 3
                 and re.search(r"~0\.25 +seventy", screen.text)
                 and re.search(r"~3\.00 +thirty", screen.text))
    assert "samples of cycles" in screen.text
    assert colour_of("seventy") == colour_of("<0.5") != colour_of("thirty") == colour_of("2+")
    screen.press("i")
    screen.until(lambda: not ipc_of("seventy") and colour_of("seventy") == colour_of("thirty"))


def test_enter_leads_to_the_line_and_its_instructions(terminal, ptop, hot_spots):
    lines = (ROOT / "tests/workload/hot_spots.c").read_text().splitlines()
    number, text = next((number, line.strip()) for number, line in enumerate(lines, 1)
                        if "memory[i * page_size] = 1" in line)
    screen = open_pane(terminal, ptop, hot_spots.start("say", "faults=1e12").said(),
                       "-o", "fault_rate")
    screen.until(lambda: share(screen, "touch_pages") > 97)
    screen.press("Z", "enter")  # The text must come although the screen is frozen.
    screen.until("SOURCE OF touch_pages")
    assert float(re.search(rf"([\d.]+)% +{number} +{re.escape(text)}", screen.text)[1]) > 97
    assert footer(screen).endswith(f"hot_spots.c:{number}")
    screen.press("enter")
    screen.until(lambda: "SOURCE OF" not in screen.text and "Reading" not in screen.text)
    if "capstone" not in screen.text.lower():  # ptop says if it lacks its disassembler.
        assert float(re.search(r"([\d.]+)% +\w+ +(mov|strb)", screen.text)[1]) > 97
    screen.press("esc")
    screen.until(lambda: share(screen, "touch_pages"))


def test_saving_never_overwrites(terminal, ptop, hot_spots, scratch):
    now = time.time()
    taken = [scratch / time.strftime("ptop-flame-%Y%m%d-%H%M%S.svg", time.localtime(now + ahead))
             for ahead in range(150)]
    for path in taken:
        path.write_text("mine")
    screen = open_pane(terminal, ptop, hot_spots.start("say", "split=600").said(), cwd=scratch)
    screen.until(lambda: share(screen, "thirty"))
    screen.press("s")
    saved = screen.until(lambda: re.search(r"Saved the flame graph as (\S+)", screen.text))[1]
    assert "thirty" in "".join(ElementTree.parse(saved).getroot().itertext())
    assert saved.endswith("-2.svg") and {path.read_text() for path in taken} == {"mine"}


def test_a_failure_to_save_is_explained(terminal, ptop, hot_spots):
    screen = open_pane(terminal, ptop, hot_spots.start("say", "other=600").said(), cwd="/proc")
    screen.until(lambda: share(screen, "other"))
    screen.press("s")
    screen.until("Cannot save the flame graph in /proc: ")


def test_a_sleeping_parent_gets_a_hint_and_a_key_for_its_children(terminal, ptop, hot_spots):
    parent = hot_spots.start("fork=other=600", "say", "join")
    pid = parent.said()
    child = int(pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text())
    try:
        screen = open_pane(terminal, ptop, pid)
        screen.until("Its descendants ran more than it did")
        screen.press("c")
        screen.until(lambda: share(screen, "other") > 50 and "Press c" not in screen.text)
    finally:
        os.kill(child, 9)


def test_a_total_is_all_its_processes(terminal, ptop, hot_spots):
    pids = [hot_spots.start("say", step).said() for step in ("other=600", "split=600")]
    screen = terminal(ptop, "-d", 0.2, "--totals", "name", "-p", ",".join(map(str, pids)))
    screen.until(lambda: re.search(r"^ +\*?2 .*hot-spots", screen.text, re.M))
    screen.press("enter", "enter")
    screen.until("Functions of hot-spots (2 processes)")
    screen.until(lambda: share(screen, "other") and share(screen, "seventy"))


def search_share(screen, name):
    """Other programs may fill the list, so this asks for the function."""
    screen.press("/", *name, "enter")
    return float(screen.until(lambda: re.search(rf"\[{name}: \D?([\d.]+)% in", screen.text))[1])


@needs_root
@needs_isolation
def test_a_cpu_and_the_whole_machine(terminal, ptop, hot_spots):
    hot_spots.start(f"cpu={min(os.sched_getaffinity(0))}", "say", "split=600").said()
    screen = terminal(ptop, "-d", 0.2, "--view", "cpus")
    screen.until("Enter Open")
    screen.press("/", *str(min(os.sched_getaffinity(0))), "enter", "enter", "enter")
    screen.until(f"Functions of CPU {min(os.sched_getaffinity(0))} ")
    assert search_share(screen, "seventy") > 0
    screen.press("X")
    screen.until("Functions of the whole machine")
    assert search_share(screen, "thirty") > 0


@needs_root
@needs_isolation
def test_a_cgroup_has_only_its_own_functions(terminal, ptop, hot_spots, scratch):
    directory = hierarchy() / scratch.name
    try:
        directory.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    member = hot_spots.start("say", "other=600")
    try:
        (directory / "cgroup.procs").write_text(str(member.said()))
        hot_spots.start("say", "split=600").said()
        screen = terminal(ptop, "-d", 0.2, "--view", "cgroups")
        screen.press("f4", *scratch.name, "enter", "end")
        screen.until(lambda: scratch.name in "".join(screen.lines[:-2]))
        screen.press("end", "enter", "enter")
        screen.until(f"Functions of cgroup /{scratch.name}")
        screen.until(lambda: sample_count(screen) > 200 and share(screen, "other") > 50)
        assert "seventy" not in screen.text
        screen.press("esc", "down", "enter")
        screen.until(f" {member.pid} hot-spots ")
    finally:
        member.kill()
        member.wait()
        directory.rmdir()


@needs_root
def test_a_wait_column_shows_where_it_waits(terminal, ptop, hot_spots):
    pid = hot_spots.start("say", "thread=other=600", "wait").said()
    screen = open_pane(terminal, ptop, pid, "-o", "lock_wait")
    screen.until(lambda: "[off-cpu]" in screen.text and "off the CPU" in screen.text)
    screen.press("w")
    screen.until(lambda: "[off-cpu]" not in screen.text and share(screen, "other") > 50)


@needs_root
def test_a_starved_task_shows_where_it_waits_for_a_cpu(terminal, ptop, hot_spots):
    cpu = f"cpu={min(os.sched_getaffinity(0))}"
    hot_spots.start(cpu, "say", "split=600").said()
    screen = open_pane(terminal, ptop, hot_spots.start(cpu, "say", "split=inf").said(),
                       "-o", "run_wait")
    screen.until(lambda: "[waiting for a CPU]" in screen.text and "seventy" in screen.text)


@needs_root
def test_a_key_shows_where_it_waits(terminal, ptop, workload):
    target = workload.start("say", "repeat=1000000:sleep=0.01")
    screen = open_graph(terminal, ptop, target.said())
    screen.press("w")
    screen.until(lambda: re.search(r"^ +\S+% +\S+% +[\d.]+ s +\S*nanosleep", screen.text, re.M)
                 and frame(screen, "main"))


@pytest.mark.skipif(PARANOID < 2, reason="ordinary users may sample the kernel here")
def test_an_ordinary_user_is_told_what_waits_and_the_machine_need(terminal, ptop, hot_spots):
    pid = hot_spots.start("say", "other=600", **AS_NOBODY).said()
    screen = open_pane(terminal, ptop, pid, **AS_NOBODY)
    screen.until(lambda: share(screen, "other"))
    for key, title in ("w", "[off-cpu]"), ("X", "the whole machine"):
        screen.press(key)
        screen.until(lambda: title in screen.text and "perf_event_paranoid" in screen.text)
        assert "No samples" not in screen.text and "No waits" not in screen.text


def test_any_keys_and_clicks_while_profiles_change(terminal, ptop, hot_spots, scratch):
    pid = hot_spots.start("say", "thread=calls=600", "split=600").said()
    screen = open_pane(terminal, ptop, pid, cwd=scratch, columns=150)
    screen.until(lambda: share(screen, "thirty"))
    chance = random.Random(15)
    keys = [*"fltz+-nTKimZ", "/s\r", "/zz\r", "up", "down", "down", "right", "pgdn", "home", "end",
            "enter"]
    for _ in range(60):
        # Several arrive at once, with no drawing between them. Right could change the event.
        screen.send("t" if chance.random() < 0.5 else "f")
        for key in chance.choices(keys, k=4):
            screen.send(key if key != "right" else "t" + KEYS["right"])
        place = f"{chance.randint(1, 150)};{chance.randint(7, 28)}"
        screen.press(f"\x1b[<0;{place}M\x1b[<0;{place}m" * chance.randint(1, 2))
    screen.press("l", "q")
    assert screen.wait() == 0
