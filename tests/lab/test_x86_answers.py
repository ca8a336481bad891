"""The known answers on each x86 model: in the monitor, stat, profile, serve and libptop."""

import collections
import json
import re

import pytest

from support import stat
from support.metrics import parse_page
from support.programs import rows, total
from support.x86_answers import EVENTS, TOPDOWN, assert_near, known, ratios
from support.x86_cases import MODELS, assert_shown, cases

# Each load's kind, CPUs, phase and tolerance. Neighbours differ, so a wrong charge shows.
Load = collections.namedtuple("Load", "kind cpus phase tolerance")
LOADS = {
    "fast": Load("spin", [0], 1, 0.01),
    "plain": Load("spin", [0], 0, 0.01),
    "slow": Load("spin", [1], 3, 0.01),
    "pool": Load("pool", [1], 2, 0.03),
    # Linux resets the phase early in an exit, so only phase 0 covers a whole short life.
    "brief": Load("brief", [1], 0, 0.03),
    "hopper": Load("hop", [0, 1], 0, 0.03),
}
MIXED = "".join(f"start {load.cpus[0]} {name} {load.kind} {load.phase}\n"
                for name, load in LOADS.items())
# The shell and ptop stay on one CPU, so that each CPU's mix is the same from frame to frame.
MIXED += "taskset -pc 0 $$ >/dev/null\n"
LASTING = [name for name in LOADS if name != "brief"]
OVERVIEW = ["ipc", "branch_miss", "cache_miss"]
PAIRS = "{cycles,instructions},{branches,branch-misses},{cache-references,cache-misses}"

ENGINES = [{"user": "root", "engine": "switch"}, {"user": "root", "engine": "task"}]
NOBODY = [{"user": "nobody", "engine": "task"}]
CAPABLE = [{"user": "capable", "engine": "switch"}]
USERS = [{"user": "root"}, {"user": "nobody"}]
# The two models whose drivers changed most between the kernels run on both.
BOTH_KERNELS = [*MODELS, "alderlake:6.1", "zen:6.12"]
# For what does not depend on a model's events: the fewest counters, two core types, and AMD.
THREE_KINDS = ["skylake", "alderlake", "zen5"]


def answer(case, name):
    load = LOADS[name]
    return known(case.model, *((cpu, load.phase, 1) for cpu in load.cpus))


def cpu_answer(case, cpu, busy):
    """A busy CPU runs instructions at a fixed rate, so CPU time weighs its tasks."""
    parts = [(cpu, load.phase, busy[name] / len(load.cpus))
             for name, load in LOADS.items() if cpu in load.cpus]
    # The rest is ptop, the shell and the kernel's threads.
    return known(case.model, *parts, (cpu, 0, max(0, 100 - sum(part[2] for part in parts))))


def busy_in_last_frame(case):
    """Each load's percent of a CPU, by the kernel. The output must end with two `usage` lines."""
    before, after = map(json.loads, case.output.splitlines()[-2:])
    return {name: 100 * (after[name] - before[name]) / (after["now"] - before["now"])
            for name in LOADS}


def assert_printed(row, expected, tolerance, names=OVERVIEW):
    assert {row["metric_status"][name] for name in names} <= {"exact", "scaled"}, row
    assert_near({name: row["metrics"][name] for name in names}, expected, tolerance, row)


def named(table, name):
    [row] = [row for row in table if re.match(rf"/?{name}\b", row["name"])]
    return row


def assert_tasks_shown(case, table, names):
    for name in names:
        assert_shown(named(table, name), answer(case, name), LOADS[name].tolerance)


def assert_views_shown(case, tasks, cpus, cgroups):
    assert_tasks_shown(case, cgroups, LOADS)
    busy = busy_in_last_frame(case)
    assert sorted(row["CPU"] for row in cpus) == ["0", "1"]
    for row in cpus:
        assert_shown(row, cpu_answer(case, int(row["CPU"]), busy), 0.03)
    assert_tasks_shown(case, tasks, LASTING)


# The task engine attaches a thread after the first frame in which it ran. What the thread does
# meanwhile makes the next frame partial, so the third is the first that must be whole.
FRAMES = "-n $([ $engine = task ] && echo 3 || echo 1)"
# A turn of 4 ms on a counter is about one task's time slice, so it samples a CPU's mix poorly:
# chance then moves a frame's estimate by up to 6%. The cases that judge a CPU take turns of 1 ms.
ALL_VIEWS = r"""look 4; rotate_every 1; press '\t'; look 3; tail -n 2 used >cpus
    rotate_every 4; press '\t'; look 3; cat cpus"""


@cases(MIXED + "screen root ptop\n" + ALL_VIEWS, BOTH_KERNELS)
def test_plain_ptop_shows_every_task_cpu_and_cgroup(case):
    assert_views_shown(case, *case.tables)
    # Those that have ended share a row. One that is alive at the refresh has its own.
    [ended] = [row for row in case.tables[0] if row["name"].startswith("brief ×")]
    assert_shown(ended, answer(case, "brief"), LOADS["brief"].tolerance)


@cases(MIXED + "screen root ptop --engine task -d 2\n" + ALL_VIEWS)
def test_the_task_engine_shows_every_task_cpu_and_cgroup(case):
    assert_views_shown(case, *case.tables)


@cases(MIXED + "screen nobody ptop -d 2; look 5", THREE_KINDS)
def test_nobody_sees_its_own_tasks(case):
    assert_tasks_shown(case, case.tables[0], LASTING)


def assert_tasks_printed(case, frame, names=OVERVIEW):
    assert frame["engine"] == case.settings["engine"]
    for name in LASTING:
        [row] = rows([frame], command=name)
        assert_printed(row, answer(case, name), LOADS[name].tolerance, names)


@cases(MIXED + "as_$user ptop --engine $engine --format json -d 2 " + FRAMES,
       variants=NOBODY + ENGINES + CAPABLE, in_turn=True)
def test_printed_tasks(case):
    frame = case.json[-1]
    assert_tasks_printed(case, frame)
    brief = rows([frame], command="brief")
    if frame["engine"] == "switch":
        assert len(brief) > 20
        assert_near(ratios({event: total(brief, event) for event in EVENTS}),
                    answer(case, "brief"), 0.03, "brief")
    for row in brief if frame["engine"] == "task" else []:
        for name, event in zip(OVERVIEW, ["cycles", "branch-misses", "cache-misses"]):
            # The engine may catch only a process's last moments, and counts are whole numbers.
            if (row["counters"][event]["raw"] or 0) < 100:
                continue
            if row["metric_status"][name] in ("exact", "scaled"):
                assert_printed(row, answer(case, "brief"), 0.03, [name])


# On a hybrid CPU, Linux 6.1 takes about 14 ms to attach a thread, so the pool takes eight frames.
@cases(MIXED + "ptop --engine $engine --format json -d 2 -n 12", ["alderlake:6.1"], ENGINES[1:])
def test_a_pool_that_is_slow_to_attach_is_marked_until_it_is_whole(case):
    assert rows(case.json[:1], command="pool")[0]["metric_status"]["ipc"] == "partial"
    assert_tasks_printed(case, case.json[-1])


@cases(MIXED + """ptop --engine $engine --view cgroups --format json -d 3 -n 1
    rotate_every 1
    ptop --engine $engine --view cpus --format json -d 2 -n 2 | tee frames |
        while read -r _; do usage; done >used
    tail -n 1 frames; cat used""", variants=ENGINES, in_turn=True)
def test_printed_cgroups_and_cpus(case):
    cgroups, cpus, _, _ = case.json
    busy = busy_in_last_frame(case)
    for name, load in LOADS.items():
        [row] = rows([cgroups], cgroup="/" + name)
        assert_printed(row, answer(case, name), load.tolerance)
    for cpu in 0, 1:
        [row] = rows([cpus], cpu_id=cpu)
        assert_printed(row, cpu_answer(case, cpu, busy), 0.03)


@cases("""start 0 fast spin 1; start 1 slow spin 3
    for cpu in 1 0; do taskset -c $cpu ptop --view cpus --format json -n 1; done
    as_nobody ptop --view cpus --screen overview --format json -n 1""", THREE_KINDS)
def test_a_cpu_with_one_thread_is_right_for_root_and_denied_to_nobody(case):
    *root, nobody = case.json
    for cpu, name in enumerate(["fast", "slow"]):
        assert_printed(rows([root[cpu]], cpu_id=cpu)[0], answer(case, name), 0.01)
        assert rows([nobody], cpu_id=cpu)[0]["metric_status"]["ipc"] == "denied"


@cases(MIXED + "ptop --engine $engine --screen topdown --format json -d 2 " + FRAMES,
       variants=ENGINES)
def test_printed_top_down(case):
    assert_tasks_printed(case, case.json[-1], TOPDOWN)


@cases(MIXED + """start_rival
    ptop --engine $engine --format json -d 4 -n $([ $engine = task ] && echo 4 || echo 1)""",
       variants=ENGINES, in_turn=True)
def test_beside_another_perf(case):
    # When the rival's turns leave a counter free, ptop splits its groups anew. That marks a frame.
    whole = [frame for frame in case.json[-2:]
             if rows([frame], command="plain")[0]["metric_status"]["ipc"] != "partial"]
    assert whole
    for name in LASTING:
        [row] = rows(whole[-1:], command=name)
        if case.settings["engine"] == "switch":
            assert_printed(row, answer(case, name), 0.03)
        # The kernel places the rival's per-CPU events first, which may leave a task no counter.
        # The hopper may then be counted on only one core type.
        marks = {"not_counted"}
        if (case.model, name) == ("alderlake", "hopper"):
            marks.add("partial")
        for metric in OVERVIEW:
            if row["metric_status"][metric] not in marks:
                assert_printed(row, answer(case, name), 0.03, [metric])


def stat_ratios(text):
    counts = stat.counts(text)
    assert all(isinstance(counts[event].value, int) for event in EVENTS), text
    return ratios({event: counts[event].value for event in EVENTS})


@cases(f"""for load in "fast spin 1 2000" "pool pool 2 12" "brief brief 0 50" "hopper hop 0 400"; do
        set -- $load
        as_$user taskset -c $([ $1 = fast ] && echo 0 || echo 1) \\
            ptop stat -x, -e '{PAIRS}' lab-load $load 2>&1
        echo ==
    done""", variants=USERS, in_turn=True)
def test_stat_of_a_command(case):
    *texts, _ = case.output.split("==\n")
    for name, text in zip(["fast", "pool", "brief", "hopper"], texts, strict=True):
        assert_near(stat_ratios(text), answer(case, name), LOADS[name].tolerance, text)


@cases(f"""start 0 fast spin 1; fast=$!; start 1 slow spin 3; start 1 pool pool 2; pool=$!
    taskset -pc 1 $$ >/dev/null
    count() {{ ptop stat -x, -e '{PAIRS}' "$@" sleep 2 2>&1; echo ==; }}
    count -p $fast; count -p $pool; count -C 0; count -a -G slow | cut -d, -f1-3,5-
    start_rival; count -C 0""", THREE_KINDS)
def test_stat_of_processes_cpus_and_cgroups(case):
    *texts, _ = case.output.split("==\n")
    wanted = [("fast", 0.01), ("pool", 0.03), ("fast", 0.01), ("slow", 0.01), ("fast", 0.03)]
    for (name, tolerance), text in zip(wanted, texts, strict=True):
        assert_near(stat_ratios(text), answer(case, name), tolerance, text)


@cases("as_$user taskset -c 0 ptop profile --format json -c 1000003 -- lab-load two phases 1 3",
       variants=USERS[::-1], in_turn=True)
def test_profile_gives_each_function_its_share_and_ipc(case):
    [result] = case.json
    functions = {function["symbol"]: function for function in result["functions"]}
    ipc = {"hot": known(case.model, (0, 1, 1))["ipc"], "warm": known(case.model, (0, 3, 1))["ipc"]}
    cycles = {"hot": 0.75 / ipc["hot"], "warm": 0.25 / ipc["warm"]}
    assert (result["event"], result["status"]) == ("cycles", "exact")
    for name in ipc:
        share = 100 * cycles[name] / sum(cycles.values())
        assert functions[name]["percent"] == pytest.approx(share, abs=1)
        assert functions[name]["ipc"] == pytest.approx(ipc[name], rel=0.01)


@cases(MIXED + r"""[ $user = nobody ] || rotate_every 1
    as_$user ptop serve --engine $engine --listen :9477 -d 1 2>/dev/null &
    reads() {
        wget -q -O page http://127.0.0.1:9477/metrics 2>/dev/null &&
            [ "$(sed -n 's/^ptop_reads_total //p' page)" -ge $1 ]
    }
    for count in 2 6; do until reads $count; do sleep 0.5; done; cat page; echo ==; done""",
       variants=[ENGINES[0], *NOBODY], in_turn=True)
def test_serve(case):
    before, after = map(parse_page, case.output.split("==\n")[:2])

    def change(*key):
        return after[key] - before[key]

    def served(kind, name):
        return ratios({event: change(f"ptop_{kind}_events_total", name, event) for event in EVENTS})

    root = case.settings["user"] == "root"
    for name in LOADS if root else LASTING:
        assert_near(served("command", name), answer(case, name), LOADS[name].tolerance, name)
    if root:
        for name, load in LOADS.items():
            assert_near(served("cgroup", "/" + name), answer(case, name), load.tolerance, name)
        seconds = change("ptop_last_read_timestamp_seconds")
        busy = {name: 100 * change("ptop_cgroup_busy_seconds_total", "/" + name) / seconds
                for name in LOADS}
        for cpu in 0, 1:
            assert_near(served("cpu", str(cpu)), cpu_answer(case, cpu, busy), 0.03, cpu)


@cases("""as_$user taskset -c 0 lab-load fast library 1 400
    as_$user lab-load hopper library 0 400""", variants=USERS)
def test_libptop(case):
    lines = case.output.splitlines()
    for name, part in ("fast", lines[:3]), ("hopper", lines[3:]):
        counts = {event: int(count) for events, values in map(str.split, part)
                  for event, count in zip(events.split(","), values.split(","))}
        assert_near(ratios(counts), answer(case, name), LOADS[name].tolerance, name)
        assert counts["instructions"] == pytest.approx(4e8, rel=0.03)
