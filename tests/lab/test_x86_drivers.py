"""What Linux's x86 drivers make hard: shared counters, two core types and CPU hotplug."""

import pytest

from support import stat
from support.profiles import share
from support.programs import rows
from support.x86_answers import CORES, assert_near, known
from support.x86_cases import assert_shown, cases

HYBRID = ["alderlake", "alderlake:6.1"]
ENGINES = [{"engine": "switch"}, {"engine": "task"}]
EIGHT = ("instructions", "branches", "branch-misses", "cache-references", "cache-misses",
         "L1-dcache-load-misses", "dTLB-load-misses", "iTLB-load-misses")


def assert_ipc(case, row, cpu):
    assert row["metric_status"]["ipc"] in ("exact", "scaled"), row
    assert_near({"ipc": row["metrics"]["ipc"]}, known(case.model, (cpu, 0, 1)), 0.01, row)


# In one second, so few threads get a turn that chance moves the estimate by up to 3%.
@cases("""start 0 pool pool 0; sleep 1
    ptop stat -x, -p $! sleep 4 2>&1; echo ==
    ptop --format json -d 4 -n 1 -p $! --screen cache""", ["zen", "skylake"])
def test_threads_that_got_no_counter_are_estimated(case):
    text, frames = case.output.split("==\n")
    core = CORES[case.model].events
    assert stat.counts(text)["branch-misses"].figure == pytest.approx(
        100 * core[3] / core[2], rel=0.03)
    [row] = case._replace(output=frames).json[-1]["rows"]
    assert row["metrics"]["cache_mpki"] == pytest.approx(core[5] / 10, rel=0.03)
    assert row["metric_status"]["cache_mpki"] in ("exact", "scaled")


@cases(r"""start 0 big spin 0; start 1 small spin 0; start 0 hopper hop 0
    screen root ptop --engine $engine --screen topdown -d 3; look 3; press '\t\t'; look 3""",
       ["alderlake"], ENGINES)
def test_top_down_on_both_core_types(case):
    tasks, cgroups = case.tables
    for table, name in (tasks, "hopper"), (cgroups, "hopper"), (cgroups, "/"):
        [row] = [row for row in table if row["name"] == name]
        assert_shown(row, known(case.model, (0, 0, 1), (1, 0, 1)), 0.03)


@cases("ptop stat -x, -e $events lab-load hopper hop 0 400 2>&1", ["alderlake"],
       [{"events": "{slots,topdown-heavy-ops,topdown-mem-bound}:u"},
        {"events": "slots:u,topdown-heavy-ops:u,topdown-mem-bound:u"}])
def test_slots_of_one_core_type_leave_out_the_other(case):
    counts = stat.counts(case.output)
    # Half of the instructions run on the P-core. User mode leaves out the moves.
    assert counts["slots"].value == pytest.approx(2e8 * 4.8, rel=0.03)
    assert counts["topdown-mem-bound"].value / counts["slots"].value == pytest.approx(0.18, 0.01)


@cases("ptop stat -x, -e %s lab-load hopper hop 0 400 2>&1"
       % ",".join(f"cpu_core/{event}/u" for event in EIGHT), HYBRID)
def test_instructions_of_one_core_type_leave_out_the_other(case):
    assert int(stat.rows(case.output)[0][0]) == pytest.approx(2e8, rel=0.03)


@cases("""online 1 0; start 0 plain spin 0
    for engine in task switch; do ptop --engine $engine --format json -n 2 | tail -n 1; done
    ptop stat -j -e instructions:u lab-load other spin 0 400 2>&1
    ptop doctor --json""", HYBRID)
def test_with_no_e_core_online(case):
    *frames, count, report = case.json
    for frame in frames:
        assert_ipc(case, rows([frame], command="plain")[0], 0)
    assert float(count["counter-value"]) == pytest.approx(4e8, rel=0.01)
    assert report["engine"] == "switch"


@cases(r"""start 0 plain spin 0; screen root ptop --engine task --screen topdown
    look 2; press '\t\t'; look 2; for frame in 1 2 3 4 5 6; do look 1; done""",
       ["zen:6.12", "icelake"])
def test_opening_the_cgroups_view_splits_no_group(case):
    for table in case.tables[1:]:
        [row] = [row for row in table if row["name"] == "plain"]
        assert_shown(row, known(case.model, (0, 0, 1)), 0.01)


@cases("""start 0 plain spin 0; plain=$!
    perf stat -a -o /dev/null sh -c 'touch rival; sleep 3' & await test -e rival
    ptop -n 15 --screen topdown --format json -p $plain""", ["icelake"])
def test_coverage_returns_when_another_perf_ends(case):
    counter = case.json[-1]["rows"][0]["counters"]["td_backend"]
    assert (counter["status"], counter["coverage"], counter.get("part")) == ("exact", 1, None)


@cases("taskset -c $cpu ptop profile --format json -e cpu_core/cycles/ -c 100003 -- "
       "lab-load plain spin 0 400 & await pidof plain >/dev/null; "
       "taskset -pc 0 $(pidof plain) >/dev/null; wait", ["alderlake"], [{"cpu": "0"}, {"cpu": "1"}])
def test_profiling_an_event_that_one_core_type_lacks(case):
    [result] = case.json
    assert share(result, "hot") == pytest.approx(
        0.75 * (share(result, "hot") + share(result, "warm")), abs=3)
    assert share(result, "[unknown]") < 1 and share(result, "hot") > 50


@cases("""start 1 small spin 0
    taskset -c $cpu ptop --format json -n 2 -e '{cycles,instructions,branches,branch-misses,\
cache-references,cache-misses,dTLB-load-misses,iTLB-load-misses}'""",
       ["alderlake"], [{"cpu": "0"}, {"cpu": "1"}])
def test_each_core_type_gets_a_split_that_fits(case):
    [row] = rows(case.json[-1:], command="small")
    assert_ipc(case, row, 1)
    assert {counter["status"] for counter in row["counters"].values()} <= {"exact", "scaled"}


@cases("""online 3 0; start 0 plain spin 0; plain=$!
    ptop --engine $engine --format json >frames &
    has() { [ $(wc -l <frames) -ge $1 ]; }
    await has 1; online 3 1; taskset -pc 3 $plain >/dev/null
    await has $(($(wc -l <frames) + 4)); kill $!; wait $! || true; tail -n 2 frames | head -n 1""",
       ["alderlake"], ENGINES, cpus=4)
def test_a_cpu_that_was_offline_at_the_start_counts(case):
    assert_ipc(case, rows(case.json, command="plain")[0], 1)


@cases("ptop stat -x, -e $events lab-load plain spin 0 100 2>&1", ["icelake"],
       [{"events": "slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"},
        {"events": "{topdown-retiring,slots}"}])
def test_top_down_events_share_one_slots(case):
    counts = stat.counts(case.output)
    assert {line.percent for line in counts.values()} == {100}
    assert counts["topdown-retiring"].value / counts["slots"].value == pytest.approx(0.4, rel=0.01)


@cases("""echo 0 >/proc/sys/kernel/nmi_watchdog
    perf stat -a -o /dev/null -e '{rc2,rc2,rc2,rc2,rc2,rc2}:D' \
        ptop stat -e branches lab-load plain spin 0 10 2>&1 || true
    echo 1 >/proc/sys/kernel/nmi_watchdog""", ["zen"])
def test_stat_does_not_blame_a_watchdog_that_is_off(case):
    assert "<not counted>" in case.output and "watchdog" not in case.output


@cases("""for cpu in 0 1; do
        taskset -c $cpu ptop stat -d -x, lab-load hopper hop 0 100 2>&1; echo ==
    done""", ["alderlake"])
def test_what_stat_supports_does_not_depend_on_the_first_core(case):
    first, second = ({event for event, line in stat.counts(text).items()
                      if line.value != "<not supported>"} for text in case.output.split("==\n")[:2])
    assert first == second and "L1-dcache-load-misses" in first


@cases("""start 0 hopper hop 0
    ptop --engine $engine --screen cache --format json -n 2""", ["alderlake"], ENGINES)
def test_an_event_that_one_core_type_lacks_is_marked(case):
    [row] = rows(case.json[-1:], command="hopper")
    assert row["counters"]["L1-dcache-load-misses"]["status"] == "partial"
    assert row["metric_status"]["l1d_miss"] == "not_supported"


@cases("""has-helper && echo true || echo false
    start 0 plain spin 0; ptop --format json -n 2""", ["icelake:6.12-newest"])
def test_a_kernel_whose_bpf_cannot_read_counters_gets_the_task_engine(case):
    has_helper, _, frame = case.json
    assert frame["engine"] == ("switch" if has_helper else "task")
    assert "needs Linux" not in frame["engine_reason"]
    assert_ipc(case, rows([frame], command="plain")[0], 0)


VERIFY = "ptop doctor --verify --json || true"


@cases(VERIFY, ["alderlake", "zen"])
def test_doctor_verifies(case):
    [report] = case.json
    checks = [check for run in report["runs"] for check in run["checks"]]
    assert report["verified"], [check for check in checks if check["result"] == "differs"]
    assert {run["engine"] for run in report["runs"]} == {"task", "switch"}
    assert any(check["event"] == "cycles" and check["result"] == "agrees" for check in checks)


@cases(VERIFY, ["alderlake"])
def test_doctor_gets_within_a_hundredth_of_what_it_expects(case):
    runs = case.json[0]["runs"]
    assert len({run["core_type"] for run in runs if not run["hopping"]}) == 2
    for run in runs:
        checks = {check["event"]: check for check in run["checks"]}
        for event in "instructions", "branches":
            assert checks[event]["got"] == pytest.approx(checks[event]["expected"], rel=0.01), run


ACCESSES = "accesses ptop --format json --screen $screen"


@cases(ACCESSES + " --engine switch", ["icelake", "alderlake", "zen"], [{"screen": "overview"}])
def test_the_switch_engine_reads_each_event_once(case):
    assert 0 < case.json[0] < 6.5


@cases(r"printf '[ptop]\nmax_switch_cost = 0.001\n' >costly.ini; " + ACCESSES
       + " --config costly.ini; head -n 1 monitor", ["icelake", "sapphirerapids"],
       [{"screen": "topdown"}, {"screen": "overview"}])
def test_auto_takes_the_engine_that_makes_fewer_accesses(case):
    accesses, frame = case.json
    assert frame["engine"] == "switch"
    # The half allows for the accesses of refreshes, which are spread over the switches.
    assert 0 < accesses < {"topdown": 8.5, "overview": 6.5}[case.settings["screen"]]


# At a switch, BPF reads every event, while Linux moves only those of a thread that have a counter.
RAW_EVENTS = [f"e{number}" for number in range(57)]
TWO_SCREENS = "\n".join([
    "[ptop]", "max_switch_cost = 0.001",
    "[events]", *(f"{name} = r{0x1200 + code:x}" for code, name in enumerate(RAW_EVENTS)),
    *(f"[metric sum{part}]\nformula = {' + '.join(RAW_EVENTS[part::3])}" for part in range(3)),
    "[screen software]", "columns = pid, ipc, branch_miss, cache_miss, sum0, sum1, sum2, command"])


# The CPUs share a clock, so a second busy one would upset ptop's timing of the two engines.
@cases(f"""echo '{TWO_SCREENS}' >two.ini; start 0 fast spin 1; start 0 slow spin 3
    taskset -pc 0 $$ >/dev/null
    counters() {{ press '\\033[Z'; look 1; press '\\t'; }}
    screen root ptop --config two.ini -d 2; look 2; counters
    press 2; look 3; counters; press 1; look 3; counters""",
       ["skylake"])
def test_auto_chooses_the_engine_again_for_each_screen(case):
    for engine, lines, table in zip(["switch", "task", "switch"], case.screens[1::2],
                                    case.tables[::2], strict=True):
        assert any(line.startswith(f" {engine} engine (") for line in lines)
        pids = [row["PID"] for row in table if row["PID"].isdigit()]
        assert len(pids) == len(set(pids)), table
        for name, phase in ("fast", 1), ("slow", 3):
            [row] = [row for row in table if row["name"] == name]
            assert_shown(row, known(case.model, (0, phase, 1)), 0.01)
