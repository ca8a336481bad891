"""`ptop stat` on the simulated PMU: hardware events, and machines unlike this one."""

import json

import pytest

from support.stat import counts, line_of, rows

DEVICES = "sys/bus/event_source/devices"


@pytest.fixture
def work(workload):
    return workload.command("spin=0.05")


@pytest.fixture
def machine(scratch):
    """Makes files of /sys and /proc, and gives the scenario's line for them."""
    def make(files):
        for name, text in files.items():
            path = scratch / "machine" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return f"root {scratch / 'machine'}"
    return make


def test_published_figures_of_wsl2(sim, machine, work):
    published = {"cycles": 1113650, "instructions": 536486, "stalled-cycles-frontend": 44775,
                 "stalled-cycles-backend": 85883, "branches": 109474, "branch-misses": 6643}
    sim.scenario(machine({f"{DEVICES}/cpu/type": "4",
                          f"{DEVICES}/cpu/events/stalled-cycles-frontend": "event=0xa9",
                          f"{DEVICES}/cpu/events/stalled-cycles-backend": "event=0x87"}),
                 "paranoid 2", *(f"rate * {name} {n / 1e6}" for name, n in published.items()))
    table = sim.run("stat", *work, env={"LC_ALL": "C"}).stderr
    for figure in ["instructions:u                   #    0.48  insn per cycle         \n"
                   + 50 * " " + "#    0.16  stalled cycles per insn\n",
                   "stalled-cycles-frontend:u        #    4.02% frontend cycles idle   \n",
                   "stalled-cycles-backend:u         #    7.71% backend cycles idle    \n",
                   "branch-misses:u                  #    6.07% of all branches        \n"]:
        assert figure in table
    assert "\n,,,,0.16,stalled cycles per insn\n" in sim.run("stat", "-x,", *work).stderr
    lines = [json.loads(line) for line in sim.run("stat", "-j", *work).stderr.splitlines()]
    assert lines[8] == {"metric-value": pytest.approx(0.16, abs=0.005),
                        "metric-unit": "stalled cycles per insn"}


@pytest.mark.parametrize("who, shown", [("*", "<not counted>"), ("workload", "0.00%")])
def test_a_zero_is_believed_only_from_a_counter_that_works(sim, work, who, shown):
    sim.scenario(f"rate {who} branch-misses 0")
    table = sim.run("stat", "-e", "branches,branch-misses", *work, env={"LC_ALL": "C"}).stderr
    assert shown in table and ("ptop doctor" in table) == ("0.00% of" not in table) == (who == "*")


def test_cache_figures(sim, work):
    caches = {"L1-dcache": "L1-dcache", "LLC": "LL-cache", "L1-icache": "L1-icache",
              "dTLB": "dTLB cache", "iTLB": "iTLB cache"}
    sim.scenario("counters 20", *(f"rate * {cache}-loads 1\nrate * {cache}-load-misses {n / 100}"
                                  for n, cache in enumerate(caches, 1)))
    lines = counts(sim.run("stat", "-x,", "-e", "cache-references,cache-misses", "-dd",
                           *work).stderr)
    assert lines["cache-misses"][-2:] == (10, "of all cache refs")
    for n, (cache, words) in enumerate(caches.items(), 1):
        assert lines[f"{cache}-load-misses"][-2:] == (n, f"of all {words} accesses")


def test_counts_keep_all_64_bits(sim, work):
    rate = 2 ** 35 + 1
    sim.scenario(f"rate * rc1 {rate}")
    for _ in range(3):
        line = counts(sim.run("stat", "-x,", "-e", "rc1", *work).stderr)["rc1"]
        assert line.value == rate * line.runtime > 2 ** 53
    line = json.loads(sim.run("stat", "-j", "-e", "rc1", *work).stderr)
    assert line["counter-value"] == f"{rate * line['event-runtime']}.000000"


def test_events_that_take_turns_are_scaled_and_marked(sim, work):
    sim.scenario("counters 1")
    arguments = ["stat", "-e", "cycles,instructions", *work]
    cycles = counts(sim.run("stat", "-x,", *arguments[1:]).stderr)["cycles"]
    assert cycles.percent == pytest.approx(50, abs=5)
    assert cycles.value == pytest.approx(3 * cycles.runtime * 100 / cycles.percent, rel=0.001)
    assert sim.run(*arguments).stderr.count("%)\n") == 2


def test_an_unsupported_leader_leaves_its_group_counting(sim, work):
    sim.scenario("missing branches")
    lines = counts(sim.run("stat", "-x,", "-e", "{branches,cycles,instructions}", *work).stderr)
    assert lines["branches"].value == "<not supported>"
    assert lines["instructions"].figure == 2


def test_a_group_that_never_runs_has_no_figures(sim, machine, work):
    sim.scenario("counters 2", "reserved 1", machine({"proc/sys/kernel/nmi_watchdog": "1"}))
    assert "NMI watchdog" in sim.run("stat", "-e", "{cycles,instructions}", *work).stderr
    lines = counts(sim.run("stat", "-x,", "-e", "{cycles,instructions}", *work).stderr)
    assert lines["instructions"] == ("<not counted>", "", "instructions", 0, 0, "", "")


def test_ratios_do_not_mix_privilege_levels(sim, work):
    lines = rows(sim.run("stat", "-x,", "-e", "{cycles:u,instructions,instructions:u}",
                         *work).stderr)
    assert [row[-2] for row in lines] == ["", "", "2.00"]


def test_core_types_make_one_exact_line(sim, machine, work):
    sim.scenario(machine({f"{DEVICES}/cpu_core/type": "4", f"{DEVICES}/cpu_core/cpus": "0",
                          f"{DEVICES}/cpu_atom/type": "10", f"{DEVICES}/cpu_atom/cpus": "1"}),
                 "core 4 0.75 0", "core 10 0.25 1", "speed 10 0.5")
    line = counts(sim.run("stat", "-x,", "-e", "instructions", *work).stderr)["instructions"]
    assert line.value == pytest.approx(6 * (0.75 + 0.25 * 0.5) * line.runtime, rel=0.01)


def test_metrics(sim, work):
    sim.scenario("missing cache-misses")
    arguments = ["-M", "ipc", "--metrics", "branch_miss,cache_miss", *work]
    figures = {row[-1]: row[-2] for row in rows(sim.run("stat", "-x,", *arguments).stderr)}
    assert [figures[name] for name in ("ipc", "branch_miss", "cache_miss")] == ["2.00", "2.00", ""]
    lines = map(json.loads, sim.run("stat", "-j", *arguments).stderr.splitlines())
    assert {line["metric-unit"]: line["metric-value"] for line in lines}["cache_miss"] is None


def test_cores_and_sockets(sim, machine):
    files = {"sys/devices/system/cpu/online": "0-2,5"}
    for cpu, socket, core in (0, 1, 0), (1, 0, 10), (2, 0, 2), (5, 0, 10):
        files[f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"] = str(socket)
        files[f"sys/devices/system/cpu/cpu{cpu}/topology/core_id"] = str(core)
    sim.scenario(machine(files), "rate cpu0 cycles 7")

    def split(flag):
        lines = rows(sim.run("stat", "-x,", "-a", flag, "-e", "cycles", "true").stderr)
        return [(*row[:-7], line_of(row[-7:]).value / line_of(row[-7:]).runtime) for row in lines]

    assert split("-A") == [("CPU0", 7), ("CPU1", 3), ("CPU2", 3), ("CPU5", 3)]
    assert split("--per-core") == [("S0-D0-C2", "1", 3), ("S0-D0-C10", "2", 3),
                                   ("S1-D0-C0", "1", 7)]
    assert split("--per-socket") == [("S0", "3", 3), ("S1", "1", 7)]


def test_a_packages_event_is_counted_once_and_in_its_unit(sim, machine):
    power = f"{DEVICES}/power"
    sim.scenario(machine({"sys/devices/system/cpu/online": "0-3", f"{power}/type": "20",
                          f"{power}/cpumask": "0", f"{power}/format/event": "config:0-7",
                          f"{power}/events/energy-pkg": "event=2",
                          f"{power}/events/energy-pkg.scale": "1e-6",
                          f"{power}/events/energy-pkg.unit": "Joules"}), "rate * r2 1")
    [row] = rows(sim.run("stat", "-x,", "-e", "power/energy-pkg/", "sleep", "0.01").stderr)
    line = line_of(row)
    assert (line.value, line.unit) == (pytest.approx(line.runtime / 1e6, abs=0.006), "Joules")
    assert len(rows(sim.run("stat", "-x,", "-aA", "-e", "power/energy-pkg/", "true").stderr)) == 1


@pytest.mark.parametrize("arguments, cgroups", [
    ("--event cycles --cgroup a --event cycles --cgroup b", ["a", "b"]),
    ("-e cycles,instructions -G a -e cycles,instructions -G b", ["a", "a", "b", "b"]),
    ("-e cycles,cycles,cycles -G a,,b", ["a", "", "b"]),
    ("-e cycles,cycles -G a -G b", ["a", "b"]),
    ("-e cycles -G a -e cycles", ["a", ""]),
])
def test_which_cgroup_an_event_has(sim, machine, arguments, cgroups):
    sim.scenario(machine({"proc/self/mountinfo": "2 1 0:2 / /cg rw - cgroup2 none rw",
                          "cg/a/cgroup.procs": "", "cg/b/cgroup.procs": ""}))
    lines = rows(sim.run("stat", "-x,", "-a", *arguments.split(), "true").stderr)
    assert [row[3] for row in lines] == cgroups


def test_a_separator_in_an_events_name_is_quoted(sim, machine, work):
    sim.scenario(machine({f"{DEVICES}/cpu/type": "4"}))
    name = "cpu/config=1,config1=2/"
    assert list(counts(sim.run("stat", "-x,", "-e", name, *work).stderr)) == [name]
    assert sim.run("stat", "-x", r"\t", "-e", name, *work).stderr.split("\t")[2] == name


def test_a_sandbox_is_named(sim):
    sim.scenario("refuse 1")
    assert "seccomp" in sim.run("stat", "true", status=1).stderr
