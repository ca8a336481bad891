"""htop's keys, and the ways in which Enter leads deeper."""

import os
import re
import signal

import pytest

from support.programs import AS_NOBODY, NOBODY, eventually, needs_isolation, needs_root

FAST = ("-d", "0.1")
F7, F8 = "\x1b[18~", "\x1b[19~"
CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def rows(screen):
    """Each row of the table, as its words."""
    lines = screen.lines
    top = next((y for y, line in enumerate(lines) if "COMMAND" in line), len(lines))
    return [line.split() for line in lines[top + 1:-2] if line.strip()]


def row_of(screen, pid):
    return next((row for row in rows(screen) if row[0] == str(pid)), None)


def threads_of(process):
    return sorted(int(tid) for tid in os.listdir(f"/proc/{process.pid}/task"))


def nice(tid):
    return os.getpriority(os.PRIO_PROCESS, tid)


def sleeper(workload, *steps, **options):
    process = workload.start(*steps, "say", "pause", **options)
    process.said()
    return process


@pytest.fixture
def watch(terminal, ptop):
    def start(processes, *arguments, **options):
        screen = terminal(ptop, *FAST, "--screen", "software", "-o", "pid", "-p",
                          ",".join(str(each.pid) for each in processes), *arguments, **options)
        screen.until(lambda: len(rows(screen)) >= len(processes))
        return screen
    return start


def test_renicing_reaches_every_thread_of_the_tagged_rows(watch, workload):
    first, second, third = sorted((sleeper(workload, "thread=pause") for _ in range(3)),
                                  key=lambda each: each.pid)
    before = nice(first.pid)
    screen = watch([first, second, third])
    screen.press(" ", "down", " ")
    screen.until("[2 tagged]")
    screen.press(F8)
    screen.until("Changed the nice value of 2 tasks by +1")
    assert [nice(tid) - before for each in (first, second, third) for tid in threads_of(each)] == [
        1, 1, 0, 0, 1, 1]
    screen.press("U", "home", F8)
    screen.until(f"The nice value of {first.pid} (workload) is now {before + 2}")
    assert nice(third.pid) == before + 1


@needs_root
def test_only_root_raises_a_priority(watch, workload):
    mine, theirs = sleeper(workload), sleeper(workload, **AS_NOBODY)
    before = nice(theirs.pid)
    screen = watch([mine, theirs], **AS_NOBODY)
    screen.press("/", str(theirs.pid), "enter", F7)
    screen.until("only root may lower a nice value")
    screen.press("/", str(mine.pid), "enter", F8)
    screen.until(f"Cannot renice {mine.pid} (workload): it belongs to another user")
    assert nice(mine.pid) == nice(theirs.pid) == before
    watch([theirs]).press(F7)
    eventually(lambda: nice(theirs.pid) == before - 1)


@needs_two_cpus
def test_pinning(watch, workload):
    process = sleeper(workload, "thread=pause")
    screen = watch([process])
    screen.press("a")
    screen.until(f"[x] CPU {CPUS[0]}")
    screen.press("a")
    if "[x]" in screen.text:  # The first press marked the CPUs that this test may not use.
        screen.press("a")
    screen.press("enter")
    screen.until("needs at least one CPU")
    screen.press("a")
    screen.click(f"[x] CPU {CPUS[0]}")
    screen.press("enter")
    screen.until(f"Pinned {process.pid} (workload)")
    assert [os.sched_getaffinity(tid) for tid in threads_of(process)] == [set(CPUS[1:])] * 2


@needs_isolation
def test_a_branch_is_tagged_and_signalled(terminal, ptop, workload):
    parent = workload.start("name=parent", "repeat=2:fork=name=child+say+pause", "pause")
    children = [parent.said(), parent.said()]
    other = sleeper(workload, "name=other")
    screen = terminal(ptop, *FAST, "--screen", "software")
    screen.until(lambda: all(row_of(screen, pid) for pid in children))
    screen.press("/", str(parent.pid), "enter", "c", "k", "enter")
    screen.until("Send SIGTERM to 3 processes (")
    screen.press("y")
    assert parent.wait(10) == -signal.SIGTERM
    screen.press("U")
    screen.until(lambda: not any(row_of(screen, pid) and row_of(screen, pid)[-1] == "child"
                                 for pid in children))
    assert other.poll() is None


def test_a_long_menu_shows_that_it_scrolls(watch, workload):
    screen = watch([sleeper(workload)], lines=12)

    def arrows():
        return re.findall("│ .* ([▲▼])", screen.text)
    screen.press("k", "home")
    screen.until(lambda: arrows() == ["▼"])
    screen.press("end")
    screen.until(lambda: arrows() == ["▲"])


def test_an_ended_process_and_a_past_frame_are_left_alone(watch, workload):
    kept, ended = sleeper(workload), sleeper(workload)
    before = nice(kept.pid)
    screen = watch([kept, ended])
    screen.press("/", str(kept.pid), "enter", "b", "k")
    screen.until("This is a past frame")
    screen.until(lambda: screen.send(F8 * 20) or "These frames are live" in screen.text)
    screen.read(0)
    assert nice(kept.pid) == before
    screen.press("/", str(ended.pid), "enter", "Z")
    ended.kill()
    ended.wait()
    screen.press(F8)
    screen.until(f"Cannot renice {ended.pid} (workload): it has ended")


def test_a_closed_branch_has_the_ratio_of_its_sums(terminal, sim, workload):
    sim.scenario("rate slow instructions 0.6")
    screen = terminal(sim, *FAST, "--", workload.path, "name=parent", "fork=name=slow+spin=60",
                      "fork=name=light+wake=20", "pause")
    screen.press("t")
    screen.until(lambda: [row[-1] for row in rows(screen)] == ["parent", "slow", "light"])
    screen.press("*")
    # The mean of the children's IPC is 1.1, but nearly all cycles are the slow one's.
    screen.until(lambda: re.search(r" ~?0\.2\d!! .* \+parent \+2", screen.text))
    screen.press("*")
    screen.until("light")
    screen.press("q")
    screen.wait()


def test_a_closed_branch_keeps_its_time_while_children_end(terminal, ptop, bpf):
    screen = terminal(ptop, *FAST, "--engine", "switch", "--screen", "time", "--", "sh", "-c",
                      "tail -f /dev/null & while sleep 0.01; do :; done", columns=160)
    screen.press("t")
    screen.until("tail")
    screen.press("*")
    # More than two descendants means that some have ended.
    line = screen.until(lambda: re.search(r".* \+sh .*\+([3-9]|\d\d)", screen.text))[0]
    assert re.search(r" \d:\d\d\.\d\d ", line)
    screen.press("q")
    screen.wait()


def test_namesakes_are_told_apart_and_a_search_shows_its_match(watch, workload):
    folder = "/a/long/path/that/all/of/them/share"
    workers = [sleeper(workload, f"name={folder}/needle", "name=python3", f"naps={number}")
               for number in range(10)]
    screen = watch(workers, columns=80, lines=24)
    screen.until(lambda: {row[0]: row[-1][-1] for row in rows(screen)} == {
        str(each.pid): str(number) for number, each in enumerate(workers)})
    screen.press("/", "needle")
    x, y = screen.until(lambda: screen.find("needle"))
    assert y < 20 and screen.screen.buffer[y][x].bg == "magenta"
    screen.press("esc", "\\", "naps=3|naps=7", "enter")
    screen.until(lambda: sorted(row[-1][-1] for row in rows(screen)) == ["3", "7"])
    screen.press("w")
    screen.until(f"name={folder}/needle")


@needs_isolation
@needs_two_cpus
@pytest.mark.parametrize("engine", ["task", "switch"])
def test_a_cpu_opens_to_what_ran_on_it(terminal, ptop, workload, request, engine):
    if engine == "switch":
        request.getfixturevalue("bpf")
    process = workload.start("name=both", f"thread=name=here+pin={CPUS[0]}+say+spin=60",
                             f"thread=name=there+pin={CPUS[1]}+say+spin=60", "pause")
    process.said(), process.said()
    screen = terminal(ptop, *FAST, "--engine", engine, "--view", "cpus")
    screen.until("Enter Open")
    assert "Kill" not in screen.lines[-1] and "Tree" not in screen.lines[-1]
    screen.press("/", str(CPUS[0]), "enter", "enter")
    screen.until("only what the thread did on this CPU" if engine == "switch" else "last seen here")
    screen.until(lambda: [row[-1] for row in rows(screen) if "here" in row[-1]] == ["here"])
    screen.press("/", str(process.pid), "esc", "\\", "both", "enter", "down", "enter")
    screen.until(f" {process.pid} both ")
    screen.press("esc", "esc")
    screen.until(f"Functions of the whole CPU {CPUS[0]}")
    screen.press("esc")
    screen.until("Cgroups")


def test_a_total_opens_to_ended_processes_in_a_replay(terminal, ptop, workload, scratch, bpf, zstd):
    job = f"{workload.path} name=job spin=0.0"
    ptop.run("record", scratch / "build.ptop", *FAST, "--engine", "switch", "--", "sh", "-c",
             f"{job}3; {job}5; {job}7; true")
    screen = terminal(ptop, "replay", scratch / "build.ptop", "--totals", "name", columns=80)
    screen.until("REPLAY")
    screen.press("l", "/", "job", "enter", "enter")
    screen.until(lambda: "3 processes" in screen.text and "These hold all" in screen.text)
    assert all(f"spin=0.0{digit}" in screen.text for digit in "357")
    screen.press("/", "0.05", "enter", "enter")
    screen.until(lambda: "name=job spin=0.05" in screen.text and "has ended" in screen.text)
    screen.press("esc", "esc")
    screen.until("[totals by name]")


def test_the_screen_is_saved_for_the_owner_of_the_folder(watch, workload, scratch):
    folder = scratch / "home"
    folder.mkdir()
    if AS_NOBODY:
        os.chown(folder, NOBODY, NOBODY)
    screen = watch([sleeper(workload, "name=saved")], cwd=folder)
    screen.press("Z")
    screen.until("PAUSED")
    shown = [line.rstrip() for line in screen.lines]
    screen.press("V", "V")
    screen.until("Saved the screen as")
    files = list(folder.iterdir())
    assert len(files) == 2 and {file.stat().st_uid for file in files} == {folder.stat().st_uid}
    assert shown in [file.read_text().splitlines() for file in files]


def test_the_meters_can_be_hidden(watch, workload):
    screen = watch([sleeper(workload)])
    screen.until("Mem[")
    screen.press("#")
    screen.until(lambda: "Tasks" in screen.lines[1])


def test_the_other_keys_of_htop_say_why_not(watch, workload):
    screen = watch([sleeper(workload)])
    for keys, answer in ("e", "never reads"), ("l", "lsof"), ("s", "Tracing"), ("9", "type /"):
        screen.press(*keys)
        screen.until(answer)


def test_renicing_stays_with_a_row_that_moves(watch, workload):
    processes = [sleeper(workload) for _ in range(2)]
    before = nice(processes[0].pid)
    screen = watch(processes, "-o", "nice")
    top = int(rows(screen)[0][0])
    screen.press(F8)
    screen.until(lambda: [row[0] for row in rows(screen)][1:2] == [str(top)])
    screen.press(F8)
    screen.until("is now")
    assert sorted(nice(each.pid) - before for each in processes) == [0, 2]


def test_totals_say_that_they_hold_every_user(watch, workload):
    screen = watch([sleeper(workload)])
    screen.press("u", "down", "enter")
    screen.until("[user ")
    screen.press("T")
    screen.until("[all users]")
    screen.press("u")
    screen.until("A total sums every user's processes")
