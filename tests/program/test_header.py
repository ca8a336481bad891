"""The header, and which screens the line of tabs offers."""

import pathlib
import re
import threading

import pytest

from support.machines import pmu, sockets

FAST = ("-d", "0.1")
OLD_RECORDING = pathlib.Path(__file__).parents[1] / "recordings/version-1.ptop"
GIB = 2 ** 20  # in the KiB of /proc/meminfo


def meminfo(available):
    sizes = {"MemTotal": 16 * GIB, "MemFree": 4 * GIB, "MemAvailable": available * GIB,
             "SwapCached": 7, "SwapTotal": 2 * GIB, "SwapFree": 3 * GIB // 2}
    return {"proc/meminfo": "\n".join(f"{name}: {size:12} kB" for name, size in sizes.items()),
            "proc/loadavg": "12.05 0.50 3.00 2/345 6789"}


def line_with(screen, *parts):
    return next((line for line in screen.lines if all(part in line for part in parts)), "")


def offered(screen):
    return re.findall(r"[a-z]\w+", line_with(screen, "Counters", "│").split("│")[1])


@pytest.fixture
def running(sim, tree):
    """Keeps a machine's /proc/stat moving. Each CPU has tenths of user, system and steal."""
    stop, threads = threading.Event(), []

    def write(path, cpus, step):
        path.with_suffix(".new").write_text("".join(
            f"cpu{cpu} {user * step} 0 {system * step} {(10 - user - system - steal) * step} "
            f"0 0 0 {steal * step}\n" for cpu, (user, system, steal) in enumerate(cpus)))
        path.with_suffix(".new").replace(path)

    def keep_writing(path, cpus):
        step = 1
        while not stop.wait(0.03):
            step += 1
            write(path, cpus, step)

    def start(cpus, *parts, scenario=("counters 0",)):
        root = tree(*parts)
        write(root / "proc/stat", cpus, 1)
        threads.append(threading.Thread(target=keep_writing, args=(root / "proc/stat", cpus)))
        threads[-1].start()
        sim.scenario(f"root {root}", *scenario)

    yield start
    stop.set()
    for thread in threads:
        thread.join()


@pytest.fixture
def watch(terminal, sim, workload):
    def start(*arguments, columns=80, lines=24, **options):
        screen = terminal(sim, *FAST, "-p", workload.start("say", "pause").said(), *arguments,
                          columns=columns, lines=lines, **options)
        screen.until("COMMAND")
        return screen
    return start


def test_each_cpu_is_split_without_colour(running, watch):
    running([(5, 2, 1), (0, 0, 4)], meminfo(available=12))
    screen = watch(env={"NO_COLOR": "1", "LC_ALL": "C"})
    screen.until(lambda: re.search(r"CPU% +35.0 .*\| user +25.0 +# system +10.0 +x steal +25.0",
                                   screen.lines[1]) and " 70%]" in screen.lines[2])
    first, second = re.findall(r"\[(.*?).{3}%]", screen.lines[2])
    for bar, mark, share in (first, "|", .5), (first, "#", .2), (first, "x", .1), (second, "x", .4):
        assert bar.count(mark) == pytest.approx(share * len(bar), abs=1)
    assert re.search(r"Mem\[\|+\.+ +4.00G/16.0G] Swap\[\|+ +512M/2.00G] +Load 12.05 0.50 3.00",
                     screen.lines[3])
    assert "engine" not in screen.text and "n/a" not in "".join(screen.lines[:5])


def test_uptime_is_the_kernels(terminal, ptop):
    def minutes():
        return int(float(pathlib.Path("/proc/uptime").read_text().split()[0])) // 60

    def expected():
        days, hours = divmod(minutes() // 60, 24)
        return f"Up {days}d {hours}h" if days else f"Up {hours}h {minutes() % 60:02}m"
    screen = terminal(ptop, *FAST, "--", "sleep", "100")
    screen.until(lambda: expected() in screen.text)
    screen.press("q")
    screen.wait()


def test_files_that_are_missing_give_no_zeros(running, watch):
    running([(1, 0, 0)])
    assert re.search(r"Mem \? +Swap \? +Load \?", watch().text)


def test_rewind_shows_the_header_of_its_time(running, watch, tree):
    running([(1, 0, 0)], meminfo(available=12))
    screen = watch()
    screen.until("4.00G/16.0G")
    tree(meminfo(available=6))
    screen.until("10.0G/16.0G")
    screen.press("g", "start", "enter")
    screen.until("4.00G/16.0G")


def test_a_replay_shows_the_header_that_was_recorded(running, terminal, sim, ptop, scratch, zstd):
    running([(5, 2, 1)] * 4, meminfo(available=12), sockets([0, 1], [2, 3]))
    sim.run("record", scratch / "file", "-n", "2", *FAST, "--", "sleep", "0.3")
    screen = terminal(ptop, "replay", scratch / "file")
    screen.until(lambda: line_with(screen, "4.00G/16.0G", "Load 12.05 0.50 3.00"))
    assert line_with(screen, "S1", "2[", "3[") and "overview" not in offered(screen)
    screen.press("y")
    screen.until("when this was recorded")


def test_an_old_recording_has_no_memory_or_load(terminal, ptop, zstd):
    screen = terminal(ptop, "replay", OLD_RECORDING)
    screen.until(lambda: re.search(r"Mem \? +Swap \? +Load \? +Up \?", screen.text))


def test_256_cpus_are_grouped_by_socket(running, watch):
    first, second = [*range(64), *range(128, 192)], [*range(64, 128), *range(192, 256)]
    running([(10, 0, 0) if cpu in first else (0, 0, 5) for cpu in range(256)],
            sockets(first, second))
    screen = watch()
    busy, stolen = " ████████" * 8, " xxxxxxxx" * 8
    screen.until(lambda: [line.rstrip() for line in screen.lines[2:6]] == [
        f" S0   0{busy}", f"    128{busy}", f" S1  64{stolen}", f"    192{stolen}"])
    screen.resize(160, 50)
    screen.until(lambda: line_with(screen, "S0", "|100%]") and line_with(screen, "S1", "[xxx"))


def test_cells_need_no_colour_and_no_unicode(running, watch):
    running([(0, 0, 0), (3, 0, 0), (5, 2, 0), (10, 0, 0), (1, 6, 0), (5, 0, 3), (0, 1, 0),
             (4, 0, 1)] * 8)
    screen = watch(env={"NO_COLOR": "1", "LC_ALL": "C"})
    screen.until(lambda: line_with(screen, "32" + " _379#x14" * 4, "[|", "#", "x"))


def test_cpus_are_grouped_by_core_type(running, watch):
    running([(1, 0, 0)] * 6, pmu("cpu_core", 4, cpus="0-1"), pmu("cpu_atom", 10, cpus="2-5"),
            scenario=("core 4 0.5 0-1", "core 10 0.5 2-5"))
    screen = watch(columns=160)
    screen.until(lambda: line_with(screen, " P ", "0[", "1[", "2.00")
                 and line_with(screen, " E ", "2[", "5["))


def test_the_mark_leads_to_the_doctors_answer(watch, sim):
    sim.scenario("counters 0")
    screen = watch()
    assert "No hardware counters (y: why)" in screen.lines[0]
    verdict = sim.run("doctor", status=1).stdout.splitlines()[0][:50]
    screen.press("y")
    screen.until(verdict)
    screen.press("esc")
    screen.click("No hardware")
    screen.until(verdict)
    screen.press("esc", "tab", "tab", "tab")
    screen.until(lambda: line_with(screen, "task engine (for -p)", "% of a CPU"))


def test_screens_leave_and_come_back_with_their_counters(watch, sim):
    sim.scenario("counters 0")
    screen = watch(columns=160)
    assert offered(screen) == ["time", "software"]
    screen.press("1")
    screen.until("nothing to count here")
    screen.press("]")
    screen.until("FAULT/s")
    sim.scenario("missing stalled-cycles-frontend", "missing stalled-cycles-backend")
    screen.until(lambda: {"overview", "branch", "cache"} <= set(offered(screen)))
    assert "stalls" not in offered(screen) and "y: why" not in screen.text
    sim.scenario()
    screen.until(lambda: "stalls" in offered(screen))
    sim.scenario("counters 0")
    screen.until(lambda: offered(screen) == ["time", "software"] and "y: why" in screen.text)


def test_a_screen_that_is_named_or_of_some_use_stays(watch, sim, ini):
    sim.scenario("counters 0")
    config = ini("[screen mixed]\ncolumns = ipc, fault_rate, command\n"
                 "[screen bare]\ncolumns = cpu, ipc, command\n")
    screen = watch("--screen", "cache", "--config", config)
    assert offered(screen) == ["time", "software", "cache", "mixed"] and "MPKI" in screen.text
