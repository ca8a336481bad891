"""Event names, against perf's reading of them; and counters that lie, vanish or do not fit."""

import json
import os
import re
import subprocess

import pytest

from support.machines import P_CORE_EVENTS, X86_FORMAT, pmu
from support.programs import (Program, alone, needs_perf, needs_root, perf_stat, rows, statuses,
                              total)

FIELDS = ["type", "config", "config1", "config2", "bp_type", "exclude_user", "exclude_kernel",
          "exclude_hv", "exclude_host", "exclude_guest", "precise_ip", "pinned", "exclude_idle",
          "exclusive"]
SPLIT_PMU = pmu("test", 42, {**X86_FORMAT, "event": "config:0-7,32-35"},
                {"loads": "event=0xcd,umask=0x1,ldlat=3"})


@pytest.fixture
def attrs(binaries, sim):
    def parse(events, status=0, **env):
        result = Program(binaries / "event-attrs", sim.env).run(events, status=status, env=env)
        return result.stderr if status else list(map(json.loads, result.stdout.splitlines()))
    return parse


def perf_attrs(event, **env):
    """What perf first asks the kernel for."""
    version = subprocess.check_output(["perf", "--version"], text=True)
    if "version 6.1." not in version and not version.strip().endswith("6.1"):
        pytest.skip("the dialect is perf 6.1's")
    output = subprocess.run(["perf", "stat", "-vv", "-e", event, "true"], capture_output=True,
                            text=True, env={**os.environ, **env}).stderr
    block = output.split("perf_event_attr:")[1].split("-----")[0]
    found = {key: int(value, 0) for key, value in re.findall(r"(\w+)(?: })? +(\d\w*)", block)}
    return {field: found.get(field, 0) for field in FIELDS}


def without_extras(found):
    return {field: found[field] for field in FIELDS}


@needs_perf
@pytest.mark.parametrize("event", """
    cycles cpu-cycles instructions branches branch-instructions branch-misses cache-references
    cache-misses bus-cycles ref-cycles idle-cycles-frontend stalled-cycles-backend
    task-clock cpu-clock faults minor-faults major-faults cs migrations alignment-faults
    emulation-faults cgroup-switches dummy
    L1-dcache-loads L1-dcache-store-misses l1d-prefetches L1-icache-load-misses LLC-loads
    L2-write-miss dTLB-misses d-tlb-read-access iTLB-loads branch-load-misses node-stores
    r00c0 r1000001a0 r3c:u cycles:u cycles:k cycles:h cycles:uk cycles:G cycles:H cycles:GH
    cycles:p cycles:kppp cycles:D cycles:uG faults:u {cycles}:k {cycles:u}:k
    cycles:I cycles:ue cycles:P cycles:S cycles:kW cycles:b mem:0x1000:w:I
    mem:0x1000 mem:0x1000:w mem:0x1000/8:rw mem:0x1000:x mem:4096/2:w:u""".split())
def test_attributes_match_perfs(attrs, event):
    if os.path.exists("/sys/bus/event_source/devices/cpu_core"):
        pytest.skip("perf rewrites events on a hybrid CPU")
    assert without_extras(attrs(event)[0]) == perf_attrs(event)


@needs_perf
@pytest.mark.parametrize("event", [
    "test/event=0x1a0,umask=0x1e/", "test/event=60,cmask=2,inv,edge/u", "test/loads/",
    "test/loads,ldlat=31/k", "test/config=0x1234,config1=5,config2=6/",
    "test/event=1,name=mine/"])
def test_sysfs_attributes_match_perfs(attrs, sim, tree, event):
    root = tree(SPLIT_PMU)
    sim.scenario(f"root {root}")
    assert without_extras(attrs(event)[0]) == perf_attrs(event, SYSFS_PATH=str(root / "sys"))


def test_high_event_bits_go_where_the_format_says(attrs, sim, tree):
    sim.scenario(f"root {tree(SPLIT_PMU)}")
    assert attrs("test/event=0x1a0,umask=0x1e/")[0]["config"] == 0x100001ea0


def test_top_down_metrics_are_led_by_slots(attrs, sim, tree):
    sim.scenario(f"root {tree(pmu('cpu', 4, events=P_CORE_EVENTS))}")
    assert [each["needs_slots"] for each in attrs("topdown-fe-bound,r8000,slots")] == [1, 1, 0]


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs libpfm4's x86 tables")
def test_native_names_and_the_screens_raw_codes_agree(attrs):
    found = attrs("skl::IDQ_UOPS_NOT_DELIVERED.CORE,skl::UOPS_RETIRED:RETIRE_SLOTS:u,"
                  "skl::UOPS_ISSUED.ANY,skl::INT_MISC.RECOVERY_CYCLES,"
                  "skl::CPU_CLK_THREAD_UNHALTED.ONE_THREAD_ACTIVE,"
                  "skl::CPU_CLK_THREAD_UNHALTED.REF_XCLK,"
                  "amd64_fam19h_zen4::DISPATCH_STALLS_1.FE_NO_OPS,"
                  "amd64_fam19h_zen4::DISPATCH_STALLS_1.BE_STALLS,"
                  "amd64_fam19h_zen4::DISPATCH_STALLS_1.SMT_CONTENTION",
                  LIBPFM_ENCODE_INACTIVE="1")
    control_bits = 0x530000  # enable, interrupt, user and kernel, which the kernel sets itself
    assert [each["config"] & ~control_bits for each in found] == [
        0x019c, 0x02c2, 0x010e, 0x010d, 0x023c, 0x013c, 0x1000001a0, 0x100001ea0, 0x1000060a0]
    assert [each["exclude_kernel"] for each in found[:2]] == [0, 1]


@pytest.mark.parametrize("event, words", [
    ("L1-dcache-lods", '"L1-dcache-loads"'), ("test/evnt=1/", '"event"'), ("tset/loads/", '"test"'),
    ("test/laods/", '"loads"'), ("test/umask=0x100/", "8 bits"), ("test/event=x/", "number"),
    ("test/event=1", "closing"), ("mem:zz", "mem:ADDRESS"), ("cycles:pppp", "ppp"),
    ("{a,{b}}", "nested"), ("sched:sched_switch", "mount -t tracefs"), ("x" * 300, "longer"),
    ("ex_ret_brn_misp", "cpu/event=0xNN,umask=0xNN/"), ("no_such.name", "perf list --details")])
def test_a_wrong_name_is_explained(attrs, sim, tree, event, words):
    sim.scenario(f"root {tree(SPLIT_PMU)}")
    assert words in attrs(event, status=1)


@needs_root
def test_a_tracepoint_counts_known_calls(ptop, workload):
    mounted = ["unshare", "-m", "sh", "-c",
               '[ -d /sys/kernel/tracing/events ] || mount -t tracefs tracefs /sys/kernel/tracing'
               ' && [ -d /sys/kernel/tracing/events/syscalls ] && exec "$@"', "sh"]
    if subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("no system-call tracepoints here")
    event = "syscalls:sys_enter_clock_nanosleep"
    frames = Program(mounted[0], ptop.env).run(
        *mounted[1:], ptop.path, "--format", "json", "-e", event, "--", workload.path, "naps=25")
    assert total(rows(map(json.loads, frames.stdout.splitlines())), event) == 25


@needs_root
@needs_perf
def test_the_time_stamp_counter_ticks_as_in_perf(ptop, workload):
    if not os.path.exists("/sys/bus/event_source/devices/msr/events/tsc"):
        pytest.skip("no msr PMU")
    command = workload.command("spin=0.2")
    found = rows(ptop.frames("-e", "msr/tsc/,task-clock", "--", *command))
    ticks, milliseconds = perf_stat("msr/tsc/,task-clock", *command)
    assert total(found, "msr/tsc/") / total(found, "task-clock") == pytest.approx(
        ticks / milliseconds / 1e6, rel=0.02)


@alone  # The kernel samples user and system time at its ticks, which brief neighbours slip between.
def test_times_need_no_counter(ptop, workload):
    [frame] = ptop.frames("-d", "60", "-e", "duration_time,user_time,system_time", "--",
                          workload.path, "spin=0.3")
    [row] = frame["rows"]
    duration, user, system = (counter["value"] / 1e9 for counter in row["counters"].values())
    assert duration == pytest.approx(frame["interval"])
    assert user + system == pytest.approx(row["metrics"]["cpu"] / 100 * duration, abs=0.03)


@pytest.fixture
def spinner(workload):
    return workload.start("name=spinner", "say", "spin=60").said()


@pytest.mark.parametrize("lie", ["rate * branch-misses 0", "rate * branches 0.00001"])
def test_a_lying_counter_is_never_a_perfect_ratio(sim, spinner, lie):
    sim.scenario(lie)
    [row] = rows(sim.frames("-p", spinner, "-n", "1", "-d", "0.2"))
    assert row["metric_status"]["branch_miss"] == "unreliable"
    assert row["metrics"]["branch_miss"] is None and row["metrics"]["ipc"] == pytest.approx(2)


def test_a_true_zero_is_believed(sim, spinner):
    sim.scenario("rate spinner branch-misses 0")
    assert [row["metrics"]["branch_miss"]
            for row in rows(sim.frames("-p", spinner, "-n", "3", "-d", "0.2"))] == [0, 0, 0]


def test_a_raw_code_is_unknown_until_it_counts(sim, spinner):
    stream = sim.stream("-p", spinner, "-d", "0.2", "-e", "rdead")
    assert statuses(rows([stream.frame()]), "rdead") == {"unreliable"}
    sim.scenario("rate spinner rdead 1")
    stream.frames_until(lambda frame: total(rows([frame]), "rdead"))
    sim.scenario()
    assert statuses(rows(stream.frames_to_now()), "rdead") == {"exact"}


@alone  # ptop judges a counter only once the target has run for 10 ms.
def test_counters_vanish_and_return(sim, spinner):
    stream = sim.stream("-p", spinner, "-d", "0.2", "--screen", "overview")

    def until(status):
        return stream.frames_until(
            lambda frame: frame["rows"][0]["metric_status"]["cache_miss"] == status)
    until("exact")
    sim.scenario("rate * cache-misses 0")
    assert 0 not in [row["metrics"]["cache_miss"] for row in rows(until("unreliable"))]
    sim.scenario("counters 0")
    until("not_supported")
    sim.scenario()
    assert rows(until("exact"))[-1]["metrics"]["cache_miss"] == pytest.approx(10, rel=0.01)


def test_a_group_that_never_runs_is_split_along_its_ratios(sim, spinner):
    sim.scenario("reserved 1")
    events = "{cycles,branches,cache-references,cache-misses,branch-misses,instructions}"
    [row] = rows(sim.frames("-p", spinner, "-n", "1", "-d", "0.3", "-e", events))
    assert {counter["status"] for counter in row["counters"].values()} == {"scaled"}
    part = {name: counter.get("part", 0) for name, counter in row["counters"].items()}
    assert part["cycles"] == part["instructions"]
    assert part["branches"] == part["branch-misses"]
    assert part["cache-references"] == part["cache-misses"]
    assert len(set(part.values())) == 2
    assert row["metrics"]["ipc"] == pytest.approx(2)


@alone  # ptop judges a counter only once the target has run for 10 ms.
def test_a_raw_code_is_doubted_when_the_pmu_falls_silent(sim, spinner):
    sim.scenario("rate * rc1 1")
    stream = sim.stream("-p", spinner, "-d", "0.2", "-e", "rc1")
    stream.frames_until(lambda frame: total(rows([frame]), "rc1"))
    sim.scenario("rate * cycles 0")
    assert statuses(rows(stream.frames_to_now()[-1:]), "rc1") == {"unreliable"}


def test_silence_is_noticed_on_a_quiet_target(sim, workload):
    quiet = workload.start("say", "repeat=9999:spin=0.0005+sleep=0.1").said()
    stream = sim.stream("-p", quiet, "-d", "0.2", "-e", "instructions")
    stream.frames_until(lambda frame: total(rows([frame]), "instructions"))
    sim.scenario("rate * instructions 0")
    stream.frames_until(lambda frame: statuses(rows([frame]), "instructions") == {"unreliable"})


def test_counters_that_others_hold_leave_the_software_screen(sim, spinner):
    sim.scenario("reserved 6", "paranoid 2")
    assert "fault_rate" in rows(sim.frames("-p", spinner, "-n", "1", "-d", "0.1"))[0]["metrics"]


def test_a_generic_event_takes_a_name_and_a_period(ptop, attrs):
    assert without_extras(attrs("faults/period=9,name=x/u")[0]) == without_extras(
        attrs("faults:u")[0])
    assert "only the terms name, period" in attrs("cycles/edge/", status=1)
    assert 'Did you mean "cycles"?' in ptop.run("list", "cylces").stdout
