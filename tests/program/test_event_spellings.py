"""perf's ways to name several events at once, and the commands that its users type."""

import json
import os

import pytest

from support.machines import pmu
from support.programs import Program, rows
from support.stat import counts

READS = {"cas_count_read": "event=0x04,umask=0x03", "cas_count_write": "event=0x04,umask=0x0c"}
CONTROL_BITS = 0x530000  # enable, interrupt, user and kernel, which the kernel sets itself
x86_tables = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs libpfm4's x86 tables")


@pytest.fixture
def controllers(sim, tree):
    """Two memory controllers, which read 1 and 10 lines a nanosecond, and a PMU that is neither."""
    def start(*lines, second_cpus="1"):
        root = tree({"sys/devices/system/cpu/online": "0-1"},
                    pmu("uncore_imc_0", 21, events=READS, cpumask="1"),
                    pmu("uncore_imc_1", 22, events=READS, cpumask=second_cpus),
                    pmu("uncore_imc_free_running_0", 23, cpumask="1"))
        sim.scenario(f"root {root}", "rate pmu21 r304 1", "rate pmu22 r304 10",
                     "rate pmu23 r304 100", "rate * rc04 2", *lines)
    return start


def rates(sim, *arguments):
    found = counts(sim.run("stat", "-x,", *arguments, "sleep", 0.05).stderr)
    assert {line.percent for line in found.values()} == {100}
    return {name: round(line.value / line.runtime, 1) for name, line in found.items()}


@pytest.mark.parametrize("name, rate", [
    ("uncore_imc/cas_count_read/", 11), ("imc/cas_count_read/", 11), ("cas_count_read", 11),
    ("uncore_imc_*/event=4,umask=3/", 11), ("imc_1/cas_count_read/", 10)])
def test_a_prefix_stands_for_the_sum_of_its_instances(sim, controllers, name, rate):
    controllers()
    assert rates(sim, "-e", name) == {name: rate}


def test_a_group_opens_on_each_instance(sim, controllers):
    controllers()
    assert rates(sim, "-e", "{imc/cas_count_read/,imc/cas_count_write/}") == {
        "imc/cas_count_read/": 11, "imc/cas_count_write/": 4}


def test_each_instance_opens_on_its_own_cpus(sim, controllers):
    controllers(second_cpus="0")
    [frame] = sim.frames("--view", "cpus", "-n", 1, "-d", 0.5, "-e", "imc/cas_count_read/")
    first, second = ([*row["counters"].values()][0]["value"] for row in rows([frame]))
    assert first / second == pytest.approx(10, rel=0.2)


def test_a_sum_that_lacks_an_instance_is_not_printed(sim, controllers):
    controllers("missing r304 22")
    result = sim.run("stat", "-e", "imc/cas_count_read/", "true", status=1)
    assert "cannot count CPU 1" in result.stderr


@pytest.fixture
def tracepoints(sim, tree):
    names = ["sched/sched_switch", "sched/sched_wakeup", "sched/sched_waking", "irq/softirq_exit"]
    files = {f"sys/kernel/tracing/events/{name}/id": n for n, name in enumerate(names, 1)}
    sim.scenario(f"root {tree(files, {'sys/kernel/tracing/events/sched/enable': 0})}")


@pytest.mark.parametrize("events, names", [
    ("sched:*", ["sched:sched_switch", "sched:sched_wakeup", "sched:sched_waking"]),
    ("{cs,sched:*wak*},faults", ["cs", "sched:sched_wakeup", "sched:sched_waking", "faults"]),
    ("*:*_exi?:k", ["irq:softirq_exit:k"])])
def test_a_pattern_gives_a_line_for_each_tracepoint(sim, tracepoints, events, names):
    assert list(counts(sim.run("stat", "-x,", "-e", events, "true").stderr)) == names


def test_a_pattern_must_match(sim, tracepoints):
    assert "no tracepoint matches" in sim.run("stat", "-e", "sched:z*", "true", status=2).stderr


def native(binaries, name):
    return json.loads(Program(binaries / "event-attrs", {"LIBPFM_ENCODE_INACTIVE": "1"})
                      .run(name).stdout)


@x86_tables
@pytest.mark.parametrize("name, config, config1", [
    # The codes are those of `perf list --details` for these CPUs.
    ("spr::topdown.bad_spec_slots", 0x04a4, 0), ("spr::topdown.memory_bound_slots", 0x10a4, 0),
    ("icl::topdown.br_mispredict_slots", 0x08a4, 0), ("icx::topdown.backend_bound_slots", 0x2a4, 0),
    ("spr::topdown.slots", 0x0400, 0), ("icx::inst_retired.any", 0xc0, 0),
    ("spr::cpu_clk_unhalted.thread", 0x3c, 0), ("spr::arith.int_divider_active", 0x10008b0, 0),
    ("spr::int_misc.unknown_branch_cycles", 0x40ad, 7), ("spr::uops_retired.ms", 0x04c2, 8),
    ("spr::mem_trans_retired.store_sample", 0x02cd, 0), ("icx::mem_load_misc_retired.uc", 0x4d4, 0),
    ("spr::topdown.bad_spec_slots:c=2", 0x20004a4, 0)])
def test_libpfm4s_wrong_codes_give_way_to_perfs(binaries, name, config, config1):
    found = native(binaries, name)
    assert (found["config"] & ~CONTROL_BITS, found["config1"]) == (config, config1)


@x86_tables
def test_a_letter_is_libpfm4s_before_it_is_a_modifier(binaries):
    edge = native(binaries, "skl::UOPS_ISSUED:ANY:c=1:e")
    assert edge["config"] & 1 << 18 and not edge["exclusive"]
    assert native(binaries, "skl::UOPS_ISSUED:ANY:uW")["exclude_kernel"]


def test_list_knows_perfs_kinds(sim):
    def kinds(*patterns):
        return {each["kind"] for each in json.loads(sim.run("list", "--json", *patterns).stdout)[
            "events"]}

    assert kinds("hw") == {"hardware"}
    assert kinds("sw", "hwcache") == {"software", "tool", "cache"}


def test_a_raw_dump_has_the_names_of_what_counts(sim, tracepoints):
    assert sim.run("list", "--raw-dump", "irq:*").stdout == "irq:softirq_exit \n"
    assert {"cycles", "task-clock", "sched:sched_switch"} < set(
        sim.run("list", "--raw-dump").stdout.split())
    sim.scenario("counters 0")
    assert not sim.run("list", "--raw-dump", "hw").stdout.split()


def test_help_and_top(ptop, counting):
    assert ptop.run("help").stdout == ptop.run("--help").stdout
    assert ptop.run("help", "stat").stdout.startswith("Usage: ptop stat")
    assert 'did you mean "stat"' in ptop.run("help", "stta", status=2).stderr
    assert json.loads(ptop.run("top", "--format", "json", "--", "true").stdout)["rows"]
