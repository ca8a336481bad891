"""Sockets, with their watts and memory traffic. The PMUs are laid out as in Linux 6.12's source."""

import csv
import json
import os
import pathlib
import re
import statistics

import pytest

from support.machines import pmu, sockets, x86
from support.metrics import Server
from support.programs import rows
from test_header import line_with
from test_serve import libevent  # noqa: F401

OLD_RECORDING = pathlib.Path(__file__).parents[1] / "recordings/version-1.ptop"
# The kernel deals the CPUs out to the sockets in turn on some machines.
TWO_SOCKETS = {"proc/stat": "\n".join(f"cpu{cpu} 1 0 1 1 0 0 0 0" for cpu in range(4)),
               **sockets([0, 2], [1, 3])}
IMC_FORMAT = {"event": "config:0-7", "umask": "config:8-15"}
UMC_FORMAT = {"event": "config:0-7", "rdwrmask": "config:8-9"}
FRAMES = ("-d", "0.1", "-n", "7")
SOCKETS = ("--view", "sockets", *FRAMES)
LINE = 64  # bytes
NEAR = 0.05


def in_mib(**events):
    return {name + suffix: value for name, terms in events.items()
            for suffix, value in (("", terms), (".scale", "6.103515625e-5"), (".unit", "MiB"))}


def instances(prefix, first_type, count, formats, events=None, cpumask="0,1"):
    return {path: content for n in range(count) for path, content in pmu(
        f"{prefix}_{n}", first_type + n, formats, events, cpumask=cpumask).items()}


def rates(*codes):
    """The nth event counts n times in 100 ns on CPU 0, and twice as fast on CPU 1."""
    return [f"rate cpu{cpu} r{code} {0.01 * place * (cpu + 1)}"
            for place, code in enumerate(codes, 1) for cpu in (0, 1)]


RAPL = pmu("power", 20, {"event": "config:0-7"}, cpumask="0,1", events={
    "energy-pkg": "event=0x02", "energy-pkg.unit": "Joules",
    "energy-pkg.scale": "2.3283064365386962890625e-10"})
WATTS = [f"rate cpu{cpu} r2 {watts * 2 ** 32 / 1e9}" for cpu, watts in ((0, 50), (1, 120))]
# Its free-running counters count the same traffic again.
ICE_LAKE_XEON = {
    **x86("GenuineIntel", 6, 0x6a),
    **instances("uncore_imc", 30, 8, IMC_FORMAT, in_mib(cas_count_read="event=0x04,umask=0x0f",
                                                        cas_count_write="event=0x04,umask=0x30")),
    **instances("uncore_imc_free_running", 40, 4, IMC_FORMAT,
                in_mib(read="event=0xff,umask=0x20", write="event=0xff,umask=0x21"))}
GRANITE_RAPIDS = x86("GenuineIntel", 6, 0xad) | instances("uncore_imc", 30, 12, IMC_FORMAT, in_mib(
    cas_count_read_sch0="event=0x05,umask=0xcf", cas_count_read_sch1="event=0x06,umask=0xcf",
    cas_count_write_sch0="event=0x05,umask=0xf0", cas_count_write_sch1="event=0x06,umask=0xf0"))
SKYLAKE = {**x86("GenuineIntel", 6, 0x5e), **pmu(
    "uncore_imc", 30, {"event": "config:0-7"},
    in_mib(data_reads="event=0x01", data_writes="event=0x02"), cpumask="0,1")}
# Its ordinary controllers list no events.
ALDER_LAKE = {
    **x86("GenuineIntel", 6, 0x97), **instances("uncore_imc", 30, 2, IMC_FORMAT),
    **instances("uncore_imc_free_running", 40, 2, IMC_FORMAT,
                in_mib(data_read="event=0xff,umask=0x20", data_write="event=0xff,umask=0x30"))}
# Each of Zen's controllers belongs to one socket.
ZEN_4 = {**x86("AuthenticAMD", 25, 0x11), **{
    path: content for n in range(24)
    for path, content in pmu(f"amd_umc_{n}", 30 + n, UMC_FORMAT, cpumask=n // 12).items()}}
ZEN_3 = {**x86("AuthenticAMD", 25, 0x01), **pmu(
    "amd_df", 30, {"event": "config:0-7,32-35,59-60", "umask": "config:8-15"}, cpumask="0,1")}


@pytest.fixture
def machine(sim, tree):
    def make(*parts, scenario=()):
        sim.scenario(f"root {tree(TWO_SOCKETS, *parts)}", *scenario)
        return sim
    return make


@pytest.fixture
def xeon(machine):
    """Socket 0 reads 5.12 GB and writes 10.24 GB a second, and socket 1 twice as much."""
    return machine(ICE_LAKE_XEON, RAPL, scenario=[
        *rates("f04", "3004", "20ff", "21ff"), *WATTS, "rate cpu1 instructions 1.5",
        "rate cpu3 cycles 1", "rate cpu3 instructions 2.5"])


def printed(program, *arguments):
    return list(map(json.loads, program.run(*arguments, "--format", "json").stdout.splitlines()))


def column(found, name):
    """Each socket's median. A read that a busy machine delays spoils two frames' rates."""
    each = [[row["metrics"][name] for row in found if row["socket_id"] == n] for n in (0, 1)]
    return [None if None in values else statistics.median(values) for values in each]


@pytest.mark.parametrize("files, codes, reads, writes", [
    (ICE_LAKE_XEON, ["f04", "3004", "20ff", "21ff"], 8 * 1, 8 * 2),
    (GRANITE_RAPIDS, ["cf05", "cf06", "f005", "f006"], 12 * (1 + 2), 12 * (3 + 4)),
    (SKYLAKE, ["1", "2"], 1, 2),
    (ALDER_LAKE, ["20ff", "30ff"], 2 * 1, 2 * 2),
    (ZEN_4, ["10a", "20a"], 12 * 1, 12 * 2),
], ids=["ice-lake-xeon", "granite-rapids", "skylake", "alder-lake", "zen4"])
def test_a_socket_sums_its_memory_controllers(machine, files, codes, reads, writes):
    frames = machine(files, scenario=rates(*codes)).frames(*SOCKETS)
    frame = frames[-1]
    assert (frame["view"], frame["screen"]) == ("sockets", "memory")
    assert [(row["kind"], row["socket_id"]) for row in frame["rows"]] == [("socket", 0),
                                                                          ("socket", 1)]
    for name, steps in ("memory_read", reads), ("memory_write", writes):
        first = steps * 1e7 * LINE
        assert column(rows(frames), name) == pytest.approx([first, 2 * first], rel=NEAR)
        assert {row["metric_status"][name] for row in frame["rows"]} == {"exact"}


def test_zen_3_does_not_tell_reads_from_writes(machine):
    codes = ["3807", "3847", "3887", "38c7", "100003807", "100003847", "100003887", "1000038c7"]
    found = rows(machine(ZEN_3, scenario=rates(*codes)).frames(*SOCKETS))
    first = sum(range(1, 9)) * 1e7 * LINE
    assert column(found, "memory_traffic") == pytest.approx([first, 2 * first], rel=NEAR)
    assert column(found, "memory_read") == [None, None]


def test_a_sum_that_lacks_a_controller_is_unknown(machine):
    zen = machine(ZEN_4, scenario=[*rates("10a", "20a"), "missing r10a 45"])
    found = rows(zen.frames(*SOCKETS))
    assert column(found, "memory_read") == [pytest.approx(12e7 * LINE, rel=NEAR), None]


def test_controllers_that_list_other_events_break_nothing(machine):
    found = rows(machine({**SKYLAKE, **x86("GenuineIntel", 6, 0xfe)}).frames(*SOCKETS))
    assert {row["metric_status"]["memory_read"] for row in found} == {"not_supported"}


def test_without_permission_the_traffic_is_denied(machine):
    found = rows(machine(ICE_LAKE_XEON, scenario=["paranoid 2"]).frames(*SOCKETS))
    assert {row["metric_status"]["memory_read"] for row in found} == {"denied"}


def test_ipc_is_a_ratio_of_sums_and_watts_are_each_sockets_own(xeon):
    found = list(csv.DictReader(xeon.run("--format", "csv", *SOCKETS).stdout.splitlines()))
    assert list(found[0]) == ["time", "socket_id", "cpu", "ipc", "cache_miss", "package_watts",
                              "memory_read", "memory_write", "status"]
    for name, expected in ("ipc", [2, 1]), ("package_watts", [50, 120]):
        assert [statistics.median(float(row[name]) for row in found[socket::2])
                for socket in (0, 1)] == pytest.approx(expected, rel=NEAR)


def test_a_recording_of_any_screen_keeps_them(xeon, ptop, scratch, zstd):
    xeon.run("record", scratch / "file", "--screen", "branch", *FRAMES, "-p", os.getpid())
    for screen in (), ("-o", "memory_read"):
        found = rows(printed(ptop, "replay", scratch / "file", "--view", "sockets", *screen))
        assert column(found, "memory_read") == pytest.approx([5.12e9, 10.24e9], rel=NEAR)


def test_a_replay_starts_in_the_view_that_was_recorded(xeon, ptop, scratch, zstd):
    live = printed(xeon, "record", scratch / "file", *SOCKETS)
    assert rows(printed(ptop, "replay", scratch / "file")) == rows(live) != []


def test_an_old_recording_says_that_it_has_no_sockets(ptop, zstd):
    assert "sockets are unknown" in ptop.run("replay", OLD_RECORDING, "-b", "--view",
                                             "sockets").stdout


def test_serve_exports_joules_and_bytes(xeon, libevent):  # noqa: F811
    server = Server(xeon, "-p", os.getpid())
    pages = [server.samples_from_now() for _ in range(8)]

    def rate(*key):
        time = ("ptop_last_read_timestamp_seconds",)
        return statistics.median((after[key] - before[key]) / (after[time] - before[time])
                                 for before, after in zip(pages, pages[1:]))
    assert [rate("ptop_socket_energy_joules_total", "0"),
            rate("ptop_socket_memory_bytes_total", "0", "read"),
            rate("ptop_socket_memory_bytes_total", "1", "write"),
            rate("ptop_socket_events_total", "1", "cycles")] == pytest.approx(
        [50, 5.12e9, 20.48e9, 4e9], rel=NEAR)


def test_the_header_and_the_tab(xeon, terminal):
    screen = terminal(xeon, "-d", "0.2", "-p", os.getpid(), columns=80, lines=24)
    screen.until(lambda: re.search(
        r"PKG-W +1[67]\d\.\d .*MEM-READ/s +15\.\dG .*MEM-WRITE/s +3\d\.\dG", screen.text))
    screen.resize(160, 30)
    screen.click("Sockets")
    screen.until(lambda: line_with(screen, "SOCKET", "IPC", "PKG-W", "MEM-READ/s", "MEM-WRITE/s"))
    screen.until(lambda: re.search(r"^ +0 .* 5\.\d\dG +10\.\dG", screen.text, re.M))
    screen.press("down")
    screen.until("Socket 1:")
    screen.press("enter")
    screen.until(lambda: re.findall(r"^ +(\d) +\?", screen.text, re.M) == ["1", "3"])
    screen.press("esc")
    screen.until("SOCKET")


def test_one_socket_with_nothing_of_its_own_has_no_tab(sim, tree, terminal):
    sim.scenario(f"root {tree(sockets([0, 1]))}")
    screen = terminal(sim, "-d", "0.1", "-p", os.getpid(), columns=160)
    screen.until("Cgroups  Counters")
    assert "memory" not in line_with(screen, "Counters") and "PKG-W" not in screen.text
    terminal(sim, "-d", "0.1", "--view", "sockets", "-p", os.getpid()).until("Socket 0:")
