"""The flags of `ptop stat` whose effect shows in counts that are known beforehand."""

import json
import os
import re
import signal
import subprocess

import pytest

from support.machines import ALDER_LAKE, P_CORE_EVENTS, X86_FORMAT, pmu, x86
from support.programs import eventually, state_of
from support.stat import counts, line_of, rows

TWO_CPUS = {"sys/devices/system/cpu/online": "0-1"}
CGROUPS = {"proc/self/mountinfo": "2 1 0:2 / /cg rw - cgroup2 none rw", "cg/web/cgroup.procs": "",
           "cg/db/main/cgroup.procs": "", **TWO_CPUS}
HYBRID = ["core 4 0.75 0", "core 10 0.25 1", "speed 10 0.5"]
# The long options of the first release. Scripts may have shortened them.
FIRST_OPTIONS = """all-cpus append cgroup config cpu delay detailed event field-separator help
    interval-count interval-print json-output log-fd metrics no-aggr no-big-num no-inherit output
    per-core per-socket per-thread pid repeat summary tid timeout""".split()


@pytest.fixture
def work(workload):
    return workload.command("spin=0.05")


def csv(program, *arguments, **options):
    return rows(program.run("stat", "-x,", *arguments, **options).stderr)


def rates(lines):
    """What names each line, and its count for each nanosecond."""
    return [(*row[:-7], row[-5], round(int(row[-7]) / int(row[-4]), 2)) for row in lines]


def test_dies_and_nodes(sim, tree):
    files = {"sys/devices/system/cpu/online": "0-3"}
    for cpu, (socket, die, node) in enumerate([(0, 0, 2), (0, 1, 10), (1, 0, 2), (0, 1, 10)]):
        files.update({f"sys/devices/system/cpu/cpu{cpu}/{name}": value for name, value in {
            "topology/physical_package_id": socket, "topology/die_id": die,
            f"node{node}/cpulist": ""}.items()})
    sim.scenario(f"root {tree(files)}", "rate cpu2 cycles 7")
    assert rates(csv(sim, "-a", "--per-die", "-e", "cycles", "true")) == [
        ("S0-D0", "1", "cycles", 3), ("S0-D1", "2", "cycles", 3), ("S1-D0", "1", "cycles", 7)]
    first, second = rates(csv(sim, "-a", "--per-node", "-e", "cycles", "sleep", 0.05))
    assert first[:2] == ("N2", "2") and 3 < first[3] < 7 and second == ("N10", "2", "cycles", 3)


def test_a_cores_threads_are_added_up(sim, tree):
    sim.scenario("root " + str(tree({"sys/devices/system/cpu/online": "0-2"}, {
        f"sys/devices/system/cpu/cpu{cpu}/topology/core_id": cpu % 2 for cpu in range(3)})))
    arguments = ["-aA", "-e", "{cycles/percore/,cycles}", "true"]
    core0, core1, *cpus = csv(sim, *arguments)
    assert core0[:2] == ["S0-D0-C0", str(int(cpus[0][1]) + int(cpus[2][1]))]
    assert core1[:2] == ["S0-D0-C1", cpus[1][1]]
    shown = dict(row[:2] for row in csv(sim, "--percore-show-thread", *arguments)[:3])
    assert shown["CPU0"] == shown["CPU2"] != shown["CPU1"]


def test_no_merge_shows_each_instance(sim, tree):
    events = {"reads": "event=1", "writes": "event=2"}
    instances = [pmu(f"uncore_imc_{n}", 21 + n, events=events, cpumask=0) for n in (0, 1)]
    sim.scenario(f"root {tree(TWO_CPUS, *instances)}",
                 "rate pmu21 r1 1", "rate pmu22 r1 10", "rate * r2 2")
    assert rates(csv(sim, "--no-merge", "-e", "{imc/reads/,imc/writes/},reads", "true")) == [
        ("uncore_imc_0/reads/", 1), ("uncore_imc_0/writes/", 2), ("uncore_imc_1/reads/", 10),
        ("uncore_imc_1/writes/", 2), ("reads [uncore_imc_0]", 1), ("reads [uncore_imc_1]", 10)]


def test_no_merge_shows_each_core_type(sim, tree, work):
    sim.scenario(f"root {tree(ALDER_LAKE)}", *HYBRID)
    lines = counts(sim.run("stat", "-x,", "--no-merge", "-e", "task-clock,{cycles,instructions}",
                           *work).stderr)
    time = lines.pop("task-clock").runtime
    assert {name: line.value / time for name, line in lines.items()} == pytest.approx({
        "cpu_core/cycles/": 3 * 0.75, "cpu_core/instructions/": 6 * 0.75,
        "cpu_atom/cycles/": 1.5 * 0.25, "cpu_atom/instructions/": 3 * 0.25}, rel=0.02)
    assert lines["cpu_atom/instructions/"].figure == 2


def test_cputype(sim, tree, work):
    sim.scenario(f"root {tree(ALDER_LAKE)}", *HYBRID)
    clock, cycles = map(line_of, csv(sim, "--cputype", "atom", "-e", "task-clock,cycles", *work))
    assert cycles.event == "cpu_atom/cycles/"
    assert cycles.value / clock.runtime == pytest.approx(1.5 * 0.25, rel=0.02)
    assert "use atom or core" in sim.run("stat", "--cputype", "big", "true", status=2).stderr


@pytest.mark.parametrize("flag, words", [
    ("--cputype=core", "several types of core"), ("-T", "TSX"), ("--smi-cost", "freeze_on_smi"),
    ("--iostat", "uncore_iio")])
def test_a_flag_for_other_hardware_says_what_it_needs(sim, tree, flag, words):
    sim.scenario(f"root {tree()}")
    assert words in sim.run("stat", flag, "true", status=2).stderr


def test_each_cgroup_gets_all_events_and_metrics(sim, tree):
    sim.scenario(f"root {tree(CGROUPS)}")
    lines = csv(sim, "-a", "-M", "ipc", "--for-each-cgroup", "web,db/main", "true")
    assert [(row[2], row[3]) for row in lines] == [
        (event, cgroup) for cgroup in ("web", "db/main") for event in ("cycles", "instructions")]
    assert lines[0][-2:] == lines[2][-2:] == ["2.00", "ipc"]
    lines = csv(sim, "-aA", "-e", "cycles", "--for-each-cgroup", "^db", "true")
    assert [(row[4], row[0]) for row in lines] == [
        (cgroup, cpu) for cgroup in ("db", "db/main") for cpu in ("CPU0", "CPU1")]


def test_one_group_counts_together_or_not_at_all(sim, work):
    sim.scenario("counters 2", "reserved 1")
    arguments = ["-e", "cycles", "-e", "instructions", *work]
    assert all(row[0].isdigit() for row in csv(sim, *arguments))
    assert [row[0] for row in csv(sim, "-g", *arguments)] == ["<not counted>"] * 2


def test_metrics_can_be_counted_singly(sim, work):
    sim.scenario("counters 3")
    arguments = ["-M", "ipc,branch_miss", *work]
    # One pair fits at a time, or three single events.
    assert line_of(csv(sim, *arguments)[0]).percent == pytest.approx(50, abs=5)
    assert line_of(csv(sim, "--metric-no-group", *arguments)[0]).percent == pytest.approx(75, abs=5)


def test_detail_follows_the_events_of_a_metric(sim, work):
    """perf 6.1 adds its default events only where it does not know the metric."""
    assert [row[2] for row in csv(sim, "-M", "IPC", "-d", *work)][:3] == [
        "cycles", "instructions", "L1-dcache-loads"]


def test_no_scale_and_verbose_give_the_raw_count(sim, work):
    sim.scenario("counters 1", "missing branches")
    result = sim.run("stat", "-x,", "-vv", "--no-scale", "-e", "cycles,instructions,branches",
                     *work)
    line = line_of(rows(result.stderr)[-3])
    assert line.percent < 60 and line.value == pytest.approx(3 * line.runtime, abs=3)
    assert re.match(rf"cycles: {line.value} \d+ {line.runtime}\n  type 0, config 0,", result.stderr)
    assert "cannot count branches: this machine has no such counter" in result.stderr


def test_only_figures(sim, work):
    sim.scenario("missing cache-misses")
    arguments = ["--metric-only", "-M", "cache_miss", "-e",
                 "{cycles,instructions},{branches,branch-misses}", *work]
    titles = ["cache_miss", "GHz", "insn per cycle", "branch-misses of all branches"]
    assert csv(sim, *arguments) == [[*titles, ""], ["", "", "2.00", "2.00", ""]]
    assert json.loads(sim.run("stat", "-j", *arguments).stderr) == {
        **dict(zip(titles, [None, None, "2.00", "2.00"])), "pcnt-running": 100}
    table = sim.run("stat", *arguments, env={"LC_ALL": "C"}).stderr
    assert f"\n{'':42}{'2.00 ':>20} {'2.00%':>30} \n" in table
    assert "cannot count cache-misses" in table


def test_estimated_figures_are_marked(sim, work):
    sim.scenario("counters 2")
    arguments = ["--metric-only", "-M", "ipc,branch_miss", *work]
    assert float(csv(sim, *arguments)[1][-1]) == pytest.approx(50, abs=5)
    assert "%)\n" in sim.run("stat", *arguments).stderr


@pytest.mark.parametrize("flags", ["--topdown", "--topdown --td-level 1",
                                   "--metric-only -M TopdownL1"])
def test_topdown(sim, tree, work, flags):
    sim.scenario(f"root {tree(x86('GenuineIntel', 6, 0x6a), pmu('cpu', 4, events=P_CORE_EVENTS))}",
                 *(f"rate * r8{n}00 {rate}" for n, rate in enumerate([4, 1, 2, 3])))
    assert csv(sim, *flags.split(), *work) == [
        ["retiring", "bad_speculation", "frontend_bound", "backend_bound", ""],
        ["40.00", "10.00", "20.00", "30.00", ""]]
    assert len(csv(sim, *flags.split(), "--no-metric-only", *work)) > 4


def test_transactions(sim, tree, work):
    events = {"cycles-t": "event=1", "cycles-ct": "event=2", "tx-start": "event=3",
              "el-start": "event=4"}
    sim.scenario(f"root {tree(pmu('cpu', 4, events=events))}", "rate * r1 1.5", "rate * r2 1.2",
                 "rate * r3 0.003", "rate * r4 0.0015")
    assert [row[-2:] for row in csv(sim, "-T", *work)[3:]] == [
        ["50.00", "transactional cycles"], ["500", "cycles / transaction"],
        ["1000", "cycles / elision"], ["10.00", "aborted cycles"]]


def test_smi_cost(sim, tree, work):
    root = tree(pmu("cpu", 4, freeze_on_smi=0),
                pmu("msr", 20, events={"aperf": "event=1", "smi": "event=4"}))
    setting = root / "sys/bus/event_source/devices/cpu/freeze_on_smi"
    sim.scenario(f"root {root}", "rate * r1 4", "rate * r4 0.001")
    result = sim.run("stat", "-x,", "--smi-cost", "--post", f"cat {setting}", *work)
    titles, figures = rows(result.stderr)
    assert titles[:2] == ["SMI cycles%", "SMI#"] and figures[0] == "25.00" and int(figures[1]) > 0
    assert (result.stdout, setting.read_text()) == ("1\n", "0\n")


def test_iostat(sim, tree):
    formats = {**X86_FORMAT, "ch_mask": "config:36-43", "fc_mask": "config:44-46"}
    sim.scenario("root " + str(tree(TWO_CPUS, *(
        pmu(f"uncore_iio_{n}", 30 + n, formats, cpumask="0-1", die0=f"0000:{n}0",
            die1=f"0000:{n + 8}0") for n in (0, 1)))),
        *(f"rate {who} r70f00000{code} {rate}" for who, code, rate in [
            ("cpu0", "0483", 1), ("cpu1", "0183", 2), ("pmu31", "01c0", 3)]))
    titles, *ports = csv(sim, "--iostat", "sleep", 0.1)
    assert titles[:3] == ["port", "Inbound Read(MB)", "Inbound Write(MB)"]
    assert {row[0]: [int(cell) > 0 for cell in row[1:5]] for row in ports} == {
        "0000:00": [1, 0, 0, 0], "0000:80": [0, 1, 0, 0], "0000:10": [1, 0, 0, 1],
        "0000:90": [0, 1, 0, 1]}
    [time, port, reads, *_] = csv(sim, "--iostat=0:10", "-I", 100, "--interval-count", 1)[1]
    assert port == "0000:10" and 0.5 < int(reads) / (4e9 * float(time) / 2 ** 20) < 2
    assert "S1-uncore_iio_0<0000:80>\n" in sim.run("stat", "--iostat=list").stderr
    assert "no root port 0000:55" in sim.run("stat", "--iostat=0:55", status=2).stderr


def test_a_unit_is_one_field_of_csv(sim, work):
    result = sim.run("stat", "-x", " ", "-e", "cycles,instructions", *work)
    assert result.stderr.endswith(' 2.00 "insn per cycle"\n')


def test_the_table_lists_each_run(ptop, counting, scratch):
    script = f"echo >> {scratch}/runs; [ $(wc -l < {scratch}/runs) != 2 ] || sleep 0.3"
    table = ptop.run("stat", "-n", "--table", "-r", 3, "sh", "-c", script,
                     env={"LC_ALL": "C"}).stderr
    runs = [float(time) for time in re.findall(r"([\d.]+) \([+-][\d.]+\) #+\n", table)]
    mean = float(re.search(r"([\d.]+) \+-", table)[1])
    assert runs[1] >= 0.3 and sum(runs) / 3 == pytest.approx(mean, abs=0.011)


def test_hooks_are_not_counted(ptop, counting, workload):
    hook = f"{workload.path} faults=20000; echo "
    result = ptop.run("stat", "-x,", "-S", "-r", 2, "-e", "faults", "--pre", hook + "pre", "--post",
                      hook + "post", "echo", "run")
    assert result.stdout.split() == ["pre", "run", "post"] * 2
    assert int(rows(result.stderr)[0][0]) < 1000
    result = ptop.run("stat", "-r", 2, "--post", "exit 7", "echo", "run", status=7)
    assert result.stdout == "run\n" and "Performance counter stats" in result.stderr


def test_what_a_hook_started_outlives_the_command(ptop, counting):
    server = int(ptop.run("stat", "-n", "--timeout", 10, "--pre",
                          "sleep 60 >/dev/null 2>&1 & echo $!", "sleep", 60).stdout)
    assert state_of(server) not in "XZ"
    os.kill(server, signal.SIGKILL)


def test_clearing_is_only_for_a_terminal(ptop, counting):
    arguments = ["stat", "-n", "--interval-clear", "-I", 10, "--interval-count", 3, "sleep", 60]
    assert ptop.run(*arguments).stderr == "#           time             counts unit events\n" * 3
    screen, line = os.openpty()
    ptop.run(*arguments[:1], "--log-fd", line, *arguments[1:], pass_fds=[line])
    os.close(line)
    shown = b""
    while shown.count(b"events") < 3:
        shown += os.read(screen, 4096)
    os.close(screen)
    assert shown.count(b"\x1b[H\x1b[2J#") == 3


@pytest.fixture
def controlled(scratch):
    """Starts `stat` with --control, and gives it with a function that sends a command."""
    opened = []

    def start(program, *arguments):
        (commands, send), (receive, replies) = os.pipe(), os.pipe()
        opened.extend([commands, send, receive])
        process = program.start("stat", "-x,", "--control", f"fd:{commands},{replies}", *arguments,
                                pass_fds=[commands, replies], stderr=subprocess.PIPE)
        os.close(replies)

        def tell(command):
            os.write(send, command)
            assert os.read(receive, 5) == b"ack\n\0"
        return process, tell

    yield start
    for fd in opened:
        os.close(fd)


@pytest.mark.parametrize("split", [[], ["--per-thread"]], ids=["whole", "threads"])
def test_a_running_process_is_counted_only_when_told(ptop, counting, workload, controlled, split):
    target = workload.start("say", "wait", "faults=9000", "say", "wait", "faults=3000", "say",
                            "wait", "faults=7000", "spin=0.1", "say", "wait")
    process, tell = controlled(ptop, "-D", -1, "-e", "faults,cs", *split, "-p", target.said())
    # A command may end with a newline, with a NUL, or with nothing.
    for command in b"ping\n", b"enable\0", b"disable":
        tell(command)
        target.go()
        target.said()
    target.go()
    faults, switches = (line_of(row[-7:]) for row in rows(process.stderr.read().decode()))
    assert faults.value == pytest.approx(3000, rel=0.15)
    assert faults.percent == switches.percent == 100


def test_time_with_counting_off_is_no_gap_and_lowers_no_rate(sim, tree, controlled):
    sim.scenario(f"root {tree(TWO_CPUS)}")
    process, tell = controlled(sim, "-a", "-e", "cpu-clock,duration_time", "-I", 50, "--summary",
                               "--log-fd", 1)
    process.line()
    tell(b"disable\n")
    for _ in range(4):
        eventually(lambda: "<not counted>" in process.line())
    tell(b"rewind\n")
    tell(b"enable\n")
    process.send_signal(signal.SIGINT)
    *_, last, clock, duration = rows("\n".join(iter(process.line, None)))
    assert line_of(clock[1:]).percent == 100
    assert int(duration[1]) < 1e9 * (float(last[0]) - 0.1)
    assert 'ignores "rewind"' in process.stderr.read().decode()


def test_abbreviations_keep_their_meaning(ptop):
    def outcome(name):
        result = ptop.run("stat", f"--{name}", ",", "--help", status=None)
        return result.returncode, result.stdout[:6], result.stderr

    helped = set(re.findall(r"--([a-z-]+)", ptop.run("stat", "--help").stdout))
    for option in FIRST_OPTIONS:
        for prefix in (option[:length] for length in range(1, len(option))):
            if sum(name.startswith(prefix) for name in FIRST_OPTIONS) == 1 < sum(
                    name.startswith(prefix) for name in helped):
                assert outcome(prefix) == outcome(option)
