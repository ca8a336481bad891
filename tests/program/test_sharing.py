"""Counters that are shared with other programs or differ by core type, on the simulated PMU."""

import os

import pytest

from support.machines import ALDER_LAKE, PMUS, P_CORE_EVENTS, pmu, x86
from support.programs import rows, statuses
from support.stat import counts

ICE_LAKE = {**x86("GenuineIntel", 6, 0x6a), **pmu("cpu", 4, events=P_CORE_EVENTS)}
TOP_DOWN = {"r400": 6, "r8000": 2.4, "r8100": 0.6, "r8200": 1.2, "r8300": 1.8}
FOUR = "{cycles,instructions,branches,branch-misses}"
needs_two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0),
                                    reason="needs CPUs 0 and 1")


def rates(table):
    return [f"rate * {event} {rate}" for event, rate in table.items()]


@pytest.fixture
def busy(workload):
    return workload.start("say", "spin=100").said()


def counters_of(frame):
    return frame["rows"][0]["counters"].values()


def test_a_group_splits_beside_another_program_and_joins_again(sim, busy):
    sim.scenario("rival 4")
    stream = sim.stream("-d", "0.1", "-e", FOUR, "-p", busy)
    [frame] = stream.frames_until(lambda frame: statuses(frame["rows"], "cycles"))[-1:]
    assert [counter.get("part", 0) for counter in counters_of(frame)] == [0, 0, 2, 2]
    assert frame["rows"][0]["metrics"]["ipc"] == pytest.approx(2, rel=0.001)
    sim.scenario("rival 0")
    stream.frames_until(lambda frame: all(
        counter["status"] == "exact" and "part" not in counter for counter in counters_of(frame)))


def test_a_cpus_group_takes_turns_with_another_program_unsplit(sim):
    sim.scenario("rival 4")
    [frame] = sim.frames("--view", "cpus", "-n", "1", "-d", "0.1", "-e", FOUR)
    assert {(counter["status"], counter.get("part")) for counter in counters_of(frame)} == {
        ("scaled", None)}


def test_stat_names_another_program_and_not_the_watchdog(sim, tree, workload):
    sim.scenario(f"root {tree({'proc/sys/kernel/nmi_watchdog': 1})}", "reserved 1", "rival 4")
    notes = sim.run("stat", "-e", FOUR, *workload.command("spin=0.05")).stderr
    assert "another program, such as perf, holds" in notes and "watchdog" not in notes


@needs_two_cpus
@pytest.mark.parametrize("start_on", [0, 1])
def test_each_core_type_gets_a_split_that_fits_it(sim, tree, busy, start_on):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0 0", "core 10 1 1", "core-counters 10 4",
                 "reserved 1")
    [row] = rows(sim.frames("-n", "1", "-d", "0.2", "-e", FOUR, "-p", busy,
                            preexec_fn=lambda: os.sched_setaffinity(0, {start_on})))
    assert [row["metrics"][name] for name in ("ipc", "branch_miss")] == pytest.approx([2, 2], 0.01)


def test_a_core_type_with_no_cpu_online_is_passed_over(sim, tree, busy, workload):
    files = {**ALDER_LAKE, f"{PMUS}/cpu_core/cpus": "0-1", f"{PMUS}/cpu_atom/cpus": ""}
    sim.scenario(f"root {tree(files)}", "core 4 1 0-1", "core 10 0")
    [row] = rows(sim.frames("-n", "1", "-d", "0.2", "-p", busy))
    assert row["metric_status"]["ipc"] == "exact"
    lines = counts(sim.run("stat", "-x,", "-e", "cycles,cpu_atom/cycles/",
                           *workload.command("spin=0.05")).stderr)
    assert lines["cycles"].percent == 100 and lines["cpu_atom/cycles/"].value == "<not supported>"


def test_stat_gives_what_one_core_type_counted_and_no_mixed_ratio(sim, tree, workload):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0.75 0", "core 10 0.25 1",
                 "missing cache-misses 10")
    arguments = ["-e", "cache-references,cache-misses", *workload.command("spin=0.05")]
    lines = counts(sim.run("stat", "-x,", *arguments).stderr)
    misses = lines["cache-misses"]
    assert misses.percent == pytest.approx(75, abs=1) and misses.figure == ""
    assert misses.value == pytest.approx(0.1 * 0.75 * lines["cache-references"].value, rel=0.02)
    assert "one core type has no event cache-misses" in sim.run("stat", *arguments).stderr


@pytest.mark.parametrize("events", [
    "slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound",
    "{topdown-retiring,slots,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}"])
def test_top_down_events_share_one_slots_event(sim, tree, workload, events):
    sim.scenario(f"root {tree(ICE_LAKE)}", "counters 5", *rates(TOP_DOWN))
    lines = counts(sim.run("stat", "-x,", "-e", events, *workload.command("spin=0.05")).stderr)
    assert list(lines) == events.strip("{}").split(",")
    assert {line.percent for line in lines.values()} == {100}
    assert lines["topdown-retiring"].value / lines["slots"].value == pytest.approx(0.4, rel=0.001)


def test_a_built_in_code_that_a_hypervisor_silences_is_unreliable(sim, tree, busy):
    sim.scenario(f"root {tree(x86('GenuineIntel', 6, 0x55))}", "rate * r003c 1")
    [row] = rows(sim.frames("--screen", "topdown", "-n", "1", "-d", "0.2", "-p", busy))
    assert {row["metric_status"][name] for name in ("retiring", "backend_bound")} == {"unreliable"}


def test_a_virtual_machines_cycles_count_as_its_cpu_time_does(sim, busy):
    sim.scenario("in-guest 90")
    [row] = rows(sim.frames("-n", "1", "-d", "0.2", "-e", "cycles,cycles:H", "-p", busy))
    both, host = (counter["value"] for counter in row["counters"].values())
    assert host / both == pytest.approx(0.1, rel=0.2)


def test_a_fast_wall_clock_marks_nothing(sim):
    fast = {"PTOP_SIM_FAST_CLOCK": "1"}
    frames = sim.frames("--view", "cpus", "-n", "2", "-d", "0.3", "-e", "cycles", env=fast)
    assert statuses(rows(frames), "cycles") == {"exact"}
    printed = sim.run("stat", "-x,", "-a", "-e", "cycles", "sleep", "0.3", env=fast).stderr
    assert counts(printed)["cycles"].percent == 100


def test_stat_counts_a_cpu_that_comes_online_and_marks_the_gap(sim, tree):
    online = "sys/devices/system/cpu/online"
    root = tree({online: "0", "sys/devices/system/cpu/present": "0-1"})
    sim.scenario(f"root {root}")
    lines = sim.run("stat", "-x,", "-aA", "-e", "cycles", "sh", "-c",
                    f"echo 0-1 >{root}/new; mv {root}/new {root}/{online}; sleep 1").stderr
    first, second = (line.split(",") for line in lines.splitlines())
    assert (first[0], first[5], second[0]) == ("CPU0", "100.00", "CPU1")
    assert int(second[1]) > 0 and float(second[5]) < 100


@pytest.mark.usefixtures("zstd")
def test_a_replay_scales_each_core_type_as_the_live_frame_did(sim, tree, busy, scratch):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0.5 0", "core 10 0.5 1", "speed 10 0.25",
                 "core-counters 10 2")
    options = ["--format", "json", "-e", "{cycles,instructions},{branches,branch-misses}"]
    live = sim.run("record", scratch / "file", "-b", "-n", "2", "-d", "0.2", "-p", busy,
                   *options).stdout
    assert '"scaled"' in live
    assert sim.run("replay", scratch / "file", "--format", "json").stdout == live


def test_stat_splits_a_metrics_group_that_does_not_fit_and_never_a_typed_one(sim, ini, workload):
    sim.scenario("counters 4", "reserved 1")
    config = ini(f"[group wide]\nevents = {FOUR.strip('{}')}")
    work = workload.command("spin=0.05")
    printed = sim.run("stat", "-x,", "--config", config, "-M", "ipc,branch_miss", *work).stderr
    assert [(line.figure, line.figure_unit) for line in counts(printed).values()
            if line.figure_unit in ("ipc", "branch_miss")] == [(2, "ipc"), (2, "branch_miss")]
    typed = counts(sim.run("stat", "-x,", "-e", FOUR, *work).stderr)
    assert {line.value for line in typed.values()} == {"<not counted>"}
