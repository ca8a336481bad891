"""Top-down below level 1, on the simulated PMU: the screen, the tree, and `ptop stat`."""

import re

import pytest

from support.machines import E_CORE_EVENTS, P_CORE_EVENTS, arm, pmu, x86
from support.programs import rows
from support.tables import import_tables, write_source

LEVEL_2 = ["fetch_latency", "fetch_bandwidth", "branch_mispredicts", "machine_clears",
           "memory_bound", "core_bound", "heavy_operations", "light_operations"]
GOLDEN_COVE_EVENTS = {**P_CORE_EVENTS, **{
    f"topdown-{name}": f"event=0x00,umask=0x8{4 + i}"
    for i, name in enumerate(["heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"])}}
SAPPHIRE_RAPIDS = {**x86("GenuineIntel", 6, 0x8f), **pmu("cpu", 4, events=GOLDEN_COVE_EVENTS)}


def hybrid(model):
    return {**x86("GenuineIntel", 6, model),
            **pmu("cpu_core", 4, events=GOLDEN_COVE_EVENTS, cpus="0"),
            **pmu("cpu_atom", 10, events=E_CORE_EVENTS, cpus="1")}


# Each CPU below has 20%, 10%, 20% and 50% at level 1, and these shares where it has the node.
SHARES = dict(zip(LEVEL_2, [15, 5, 8, 2, 40, 10, 4, 16]))
E_SHARES = {**{name: SHARES[name] for name in LEVEL_2[:4]}, "core_bound": 10, "resource_bound": 40}


def p_core(front=20, latency=15, back=50, memory=40, dropped=1):
    shares = [20, 10 - dropped, front + dropped, back, 4, 8, latency + dropped, memory]
    return {"r0400": 6, "r10ad": 0.06 * dropped,
            **{f"r8{i}00": 0.06 * share for i, share in enumerate(shares)}}


def e_core(width):
    shares = {"rc2": 20, "r73": 10, "r71": 20, "r74": 50, "r7271": 15, "r8d71": 5, "r0473": 8,
              "r0373": 2, "r0174": 10}
    return {"r3c": 1, **{code: width * share / 100 for code, share in shares.items()}}


def zen(width, restarts):
    return {"r76": 1, "rc1": 0.2 * width, "r07aa": 0.3 * width, "r1000001a0": 0.2 * width,
            "r100001ea0": 0.5 * width, f"r10{width}0001a0": 0.15, "r02d6": 0.5, "ra2d6": 0.4,
            "rc3": 0.04, restarts: 0.01, "r1000000c2": 0.04 * width}


def neoverse(width):
    # Flushes take 5% of cycles; 25% of slots are filled, and four fifths of those retire.
    return {"r11": 1, "r8162": 0.05, "r3a": 0.8, "r3b": 1, "r3f": 0.75 * width,
            "r3e": 0.25 * width, "r3d": 0.5 * width, "r23": 0.2, "r8158": 0.15, "r8160": 0.05,
            "r24": 0.5, "r8164": 0.4, "r816a": 0.1}


ARM_SHARES = {name: SHARES[name] for name in LEVEL_2[:2] + LEVEL_2[4:6]}
# On the simulated PMU even the events that Intel derives from slots take a counter each.
ROOMY = ["counters 24"]
BESIDE_WATCHDOG = ["counters 6", "reserved 1"]
BOTH_TYPES = [*ROOMY, "core 4 0.5 0", "core 10 0.5 1"]


@pytest.fixture
def machine(sim, tree):
    def set_up(files, rates, scenario):
        sim.scenario(f"root {tree(files)}", *scenario,
                     *(f"rate * {event} {rate}" for event, rate in rates.items()))
    return set_up


@pytest.fixture
def busy(workload):
    return workload.start("say", "spin=100").said()


def known_shares(row):
    return {name: value for name, value in row["metrics"].items()
            if value is not None and name in {**SHARES, **E_SHARES}}


@pytest.mark.parametrize("files, rates, scenario, expected", [
    (SAPPHIRE_RAPIDS, p_core(), ROOMY, SHARES),
    ({**SAPPHIRE_RAPIDS, **x86("GenuineIntel", 6, 0x97)}, p_core(), ROOMY, SHARES),
    (hybrid(0x97), {**p_core(), **e_core(5)}, BOTH_TYPES, {**SHARES, **E_SHARES}),
    (hybrid(0xaa), {**p_core(), **e_core(6)}, BOTH_TYPES, {**SHARES, **E_SHARES}),
    (hybrid(0xbd), {**p_core(dropped=0), "r10ad": 1, **e_core(8)}, BOTH_TYPES,
     {**SHARES, **E_SHARES}),
    ({**x86("GenuineIntel", 6, 0xaf), **pmu("cpu", 4, events=E_CORE_EVENTS)}, e_core(6),
     BESIDE_WATCHDOG, E_SHARES),
    (x86("AuthenticAMD", 25, 0x11), zen(6, "r96"), BESIDE_WATCHDOG, SHARES),
    (x86("AuthenticAMD", 26, 0x02), zen(8, "r019f"), BESIDE_WATCHDOG, SHARES),
    (arm(0xd8e), neoverse(5), BESIDE_WATCHDOG, ARM_SHARES),
    (arm(0xd84), neoverse(10), BESIDE_WATCHDOG, ARM_SHARES),
    ({**x86("GenuineIntel", 6, 0x6a), **pmu("cpu", 4, events=P_CORE_EVENTS)}, p_core(), ROOMY, {}),
], ids="sapphire-rapids alder-lake-without-e-cores alder-lake meteor-lake lunar-lake sierra-forest "
       "zen4 zen5 n3 v3 ice-lake".split())
def test_the_screen_of_level_2(sim, machine, busy, files, rates, scenario, expected):
    machine(files, rates, scenario)
    [row] = rows(sim.frames("--screen", "topdown2", "-n", 1, "-d", 0.1, "-p", busy))
    assert known_shares(row) == pytest.approx(expected, abs=0.1)
    assert not any("part" in counter for counter in row["counters"].values()), "a group was split"


def test_each_cpu_of_a_hybrid_has_its_own_types_shares(sim, machine):
    machine(hybrid(0x97), {**p_core(), **e_core(5)}, BOTH_TYPES)
    big, small = rows(sim.frames("--screen", "topdown2", "--view", "cpus", "-o", "cpu_id", "-n", 1,
                                 "-d", 0.1))
    big, small = sorted([big, small], key=lambda row: row["core_type"] != "P")
    assert known_shares(big) == pytest.approx(SHARES, abs=1)
    assert known_shares(small) == pytest.approx(E_SHARES, abs=1)


ONE_TYPES_EVENT = """
[events]
misses = cpu_core/r20d1/
[metric miss_rate]
formula = misses / interval
[metric twice]
formula = 2 * miss_rate
[metric per_cycle]
formula = misses / cycles
[screen own]
columns = pid, ipc, miss_rate, twice, per_cycle
"""


def test_another_core_types_event_is_not_zero_on_a_cpu(sim, machine, ini):
    machine(hybrid(0x97), {"r20d1": 0.25, "cycles": 1}, BOTH_TYPES)
    frames = sim.frames("--config", ini(ONE_TYPES_EVENT), "--screen", "own", "--view", "cpus",
                        "-n", 1, "-d", 0.05)
    [big], [small] = rows(frames, core_type="P"), rows(frames, core_type="E")
    for name in "miss_rate", "twice", "per_cycle":
        assert big["metrics"][name] > 0 and small["metrics"][name] is None


def test_a_ratio_with_one_core_types_event_keeps_to_that_type(sim, machine, ini, busy):
    """Earlier columns have put each of the ratio's events in a group without the other."""
    machine(hybrid(0x97), {"r20d1": 0.25, "cycles": 1}, BOTH_TYPES)
    [row] = rows(sim.frames("--config", ini(ONE_TYPES_EVENT), "--screen", "own", "-n", 1,
                            "-d", 0.1, "-p", busy))
    assert row["metrics"]["per_cycle"] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("files, rates, counters", [
    (x86("GenuineIntel", 6, 0x3f),
     {"r003c": 1, "r02c2": 0.8, "r010e": 1, "r100030d": 0.05, "r019c": 0.8}, 5),
    (x86("GenuineIntel", 6, 0x5c), {"r3c": 1, "rc2": 0.6, "r0e": 0.8, "r02ca": 0.1, "r9c": 0.6}, 5),
    (arm(0xd40), {"r11": 1, "r10": 0.0125, "r3a": 0.8, "r3b": 1, "r3f": 6, "r3e": 2, "r3d": 4}, 6),
    (arm(0xd8e), neoverse(5), 6),
    (arm(0xd84), neoverse(10), 6),
    (SAPPHIRE_RAPIDS, p_core(), 24),
], ids="haswell goldmont v1 n3 v3 sapphire-rapids".split())
def test_level_1_in_print(sim, machine, workload, files, rates, counters):
    machine(files, rates, [f"counters {counters}", "reserved 1"])
    titles, shares = sim.run("stat", "-x,", "--topdown", workload.path,
                             "spin=0.02").stderr.splitlines()
    assert titles.startswith("retiring,bad_speculation,frontend_bound,backend_bound,")
    assert list(map(float, shares.split(",")[:4])) == pytest.approx([20, 10, 20, 50], abs=0.1)


def test_level_2_in_print(sim, machine, workload):
    machine(SAPPHIRE_RAPIDS, p_core(), ROOMY)
    command = ["--topdown", "--td-level", 2, workload.path, "spin=0.02"]
    titles, shares = (line.split(",") for line in
                      sim.run("stat", "-x,", *command).stderr.splitlines())
    assert dict(zip(titles[4:12], map(float, shares[4:12]))) == pytest.approx(SHARES, abs=0.1)
    table = sim.run("stat", *command, env={"LC_ALL": "C"}).stderr
    assert "\n 40% of slots wait for memory.\n" in table
    assert re.search(r"\n > backend_bound +50.0% !\n >   memory_bound +40.0% !\n"
                     r"     core_bound +10.0%\n", table), table
    refusal = sim.run("stat", "--td-level", 3, "true", status=None).stderr
    assert "use --td-level 2, or run `ptop tables import`" in refusal


def test_a_hybrid_prints_a_tree_for_each_core_type(sim, machine, workload):
    machine(hybrid(0x97), {**p_core(), **e_core(5)}, BOTH_TYPES)
    command = ["--topdown", "--td-level", 2, workload.path, "spin=0.02"]
    table = sim.run("stat", *command).stderr
    assert re.search("P-cores: ~?40% of slots wait for memory.*"
                     "E-cores: ~?40% of slots wait for room", table, re.S), table
    titles = sim.run("stat", "-x,", "--cputype", "atom", *command).stderr.splitlines()[0]
    assert "cpu_atom/fetch_latency/" in titles and "cpu_core" not in titles


def nodes(screen):
    """The share of each node on show, by its label."""
    return {label: float(share) for label, share in
            re.findall(r"^[ ›] +[-+]? (\S.*?) +~?(\d+\.\d)!? +\[", screen.text, re.M)}


def open_tree(terminal, sim, pid, *arguments, **options):
    screen = terminal(sim, "-d", 0.1, "-p", pid, *arguments, **options)
    screen.until("workload")
    screen.press("enter")
    screen.until("Enter Functions")
    screen.press("D")
    return screen


def test_the_tree_follows_the_worst_node_and_opens_others(terminal, sim, machine, busy):
    machine(x86("AuthenticAMD", 25, 0x11), zen(6, "r96"), BESIDE_WATCHDOG)
    screen = open_tree(terminal, sim, busy, columns=80, lines=24)
    screen.until("40% of slots wait for memory.")
    assert nodes(screen) == {"retiring": 20, "bad speculation": 10, "front-end bound": 20,
                             "back-end bound": 50, "memory bound": 40, "core bound": 10,
                             "SMT contention": 0}
    assert "held up by loads and stores" in screen.text and "ptop tables import" in screen.text

    def coverage():
        return int(re.search(r"back-end bound.* (\d+)%", screen.text)[1])

    before = coverage()
    screen.press("up", "up", "right")
    screen.until(lambda: nodes(screen).get("fetch latency") == 15)
    assert coverage() < before < 100, "the further node's events were open all along"
    screen.press("F")
    screen.until(lambda: "fetch latency" not in nodes(screen) and coverage() == before)
    screen.press("esc")
    screen.until(lambda: "IPC" in screen.text and "D Top-down" in screen.lines[-1])
    screen.press("q")
    assert screen.wait() == 0


def test_the_path_moves_when_another_node_stays_worse(terminal, sim, machine, busy):
    machine(SAPPHIRE_RAPIDS, p_core(), ROOMY)
    screen = open_tree(terminal, sim, busy)
    screen.until("40% of slots wait for memory.")
    machine(SAPPHIRE_RAPIDS, p_core(front=60, latency=45, back=10, memory=5), ROOMY)
    screen.until("45% of slots wait for code to be fetched.")
    assert "memory bound" not in nodes(screen)


def test_enter_samples_the_nodes_event(terminal, sim, machine, busy):
    machine(SAPPHIRE_RAPIDS, p_core(), ROOMY)
    screen = open_tree(terminal, sim, busy)
    screen.until("memory_bound: Enter samples cache-misses")
    screen.press("enter")
    screen.until("[cache-misses]")
    screen.press("esc")
    screen.until("40% of slots wait for memory.")


def test_each_core_type_has_a_tree(terminal, sim, machine, busy):
    machine(hybrid(0x97), {**p_core(front=60, latency=45, back=10, memory=5), **e_core(5)},
            BOTH_TYPES)
    screen = open_tree(terminal, sim, busy)
    screen.until(lambda: re.search("P-cores: ~?45% of slots wait for code.*"
                                   "E-cores: ~?40% of slots wait for room", screen.text, re.S))


@pytest.mark.parametrize("files, scenario, words", [
    (x86("AuthenticAMD", 25, 0x21), [], "no top-down events on this CPU"),
    (x86("AuthenticAMD", 25, 0x21), ["counters 0"], "No hardware counters"),
    (x86("AuthenticAMD", 25, 0x11), ["counters 0"], "No hardware counters"),
], ids=["zen3", "no-pmu", "zen4-with-no-pmu"])
def test_the_tree_says_why_it_is_empty(terminal, sim, machine, busy, files, scenario, words):
    machine(files, {}, scenario)
    screen = open_tree(terminal, sim, busy)
    screen.until(lambda: "Top-down of" in screen.lines[1] and words in screen.lines[2])
    assert not nodes(screen)


@pytest.mark.parametrize("metrics, watchdog, groups", [
    ("ab,xy", 0, ["A B X Y"]),
    ("ab,bc", 0, ["A B", "B C"]),
    ("ab,abc", 0, ["A B", "C"]),
    ("never", 0, ["X", "Y"]),
    ("watched", 0, ["X Y"]),
    ("watched", 1, ["X", "Y"]),
    ("latencies", 0, ["L", "M"]),
])
def test_groups_respect_the_tables(sim, machine, scratch, busy, ini, metrics, watchdog, groups):
    """A, B and C can use two of the four counters. L and M need one further register."""
    events = [{"EventName": f"E.{name}", "EventCode": hex(0x10 + i),
               "Counter": "0,1" if name in "ABC" else "0,1,2,3",
               **({"MSRIndex": "0x3F6", "MSRValue": hex(i)} if name in "LM" else {})}
              for i, name in enumerate("ABCXYLM")]
    formulas = [{"MetricName": name, "MetricExpr": " + ".join(f"E.{each}" for each in used),
                 "MetricConstraint": constraint} for name, used, constraint in [
        ("ab", "AB", ""), ("bc", "BC", ""), ("abc", "ABC", ""), ("xy", "XY", ""),
        ("latencies", "LM", ""), ("never", "XY", "NO_GROUP_EVENTS"),
        ("watched", "XY", "NO_GROUP_EVENTS_NMI")]]
    machine({**SAPPHIRE_RAPIDS, "proc/sys/kernel/nmi_watchdog": watchdog}, {}, ROOMY)
    sim.env.update(XDG_DATA_HOME=str(scratch), PTOP_CPUID="GenuineIntel-6-8F-8")
    import_tables(sim, write_source(scratch, {("GenuineIntel-6-8F", "made-up"): {
        "events.json": events, "metrics.json": formulas}}))
    [row] = rows(sim.frames("--config", ini(f"[screen own]\ncolumns = pid, {metrics}\n"),
                            "--screen", "own", "-n", 1, "-d", 0.05, "-p", busy))
    found = {}
    for name, counter in row["counters"].items():
        found.setdefault(counter["group"], []).append(name[2])
    assert sorted(" ".join(sorted(names)) for names in found.values()) == groups
