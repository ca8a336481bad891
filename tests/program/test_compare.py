"""`ptop compare`. Verdicts are judged on counts, which no load on the machine moves."""

import json
import os
import re
import shlex
import signal

import pytest

from support.programs import AS_NOBODY, alone, eventually

MIB = 1 << 20
PAGE = os.sysconf("SC_PAGE_SIZE")
FEW = ("--rounds", "5", "--warmup", "0")
BY_FAULTS = ("--metric", "page-faults")


@pytest.fixture
def work(workload):
    return lambda *steps: shlex.join(workload.command(*steps))


def compare(program, *arguments, **options):
    return json.loads(program.run("compare", "--format", "json", *arguments, **options).stdout)


def measures(result, name):
    return [command["measures"][name] for command in result["commands"]]


def warned(result):
    return {warning["kind"] for warning in result["warnings"]}


def causes(result):
    return {name: cause["change"] for name, cause in result["commands"][1]["causes"].items()}


@pytest.mark.parametrize("user", [{}, AS_NOBODY], ids=["own", "nobody"])
def test_known_work_gives_its_ratio_and_each_verdict(ptop, counting, work, user):
    result = compare(ptop, *FEW, *BY_FAULTS,
                     *(work(f"faults={n}") for n in (2000, 3000, 1000, 2004)), **user)
    assert (result["version"], result["rounds"], result["metric"]) == (1, 5, "page-faults")
    assert [each.get("verdict") for each in result["commands"]] == [None, "higher", "lower", "same"]
    base, more, *_ = measures(result, "page-faults")
    assert more["mean"] - base["mean"] == pytest.approx(1000, abs=10)
    assert more["low"] <= more["ratio"] <= more["high"]
    assert more["ratio"] == pytest.approx(1 + 1000 / base["mean"], rel=0.005)


def test_each_round_runs_every_command_in_a_seeded_order(ptop, scratch):
    def order(seed):
        log = scratch / "log"
        log.write_text("")
        result = compare(ptop, "--shell", "--rounds", "11", "--warmup", "1", "--seed", seed,
                         "--prepare", f"printf . >>{log}", *(f"printf {x} >>{log}" for x in "abc"))
        assert (result["rounds"], result["warmup"], result["seed"]) == (11, 1, seed)
        assert re.fullmatch(r"(\.[abc]){36}", log.read_text())
        return re.findall("...", log.read_text().replace(".", ""))
    first = order(1)
    assert all(sorted(each) == list("abc") for each in first) and len(set(first)) > 3
    assert first == order(1) != order(2)


def test_a_duration_fixes_the_number_of_rounds(ptop, work):
    result = compare(ptop, "--duration", "0.5", work("sleep=0.01"), work("sleep=0.01"))
    assert 5 <= result["rounds"] <= 25 and result["warmup"] >= 1
    assert len(measures(result, "wall_time")[1]["values"]) == result["rounds"]


def test_words_are_split_and_nothing_is_expanded(ptop):
    command = r"""sh -c 'printf "[%s]" "$@"; exit 1' - a\ b "c \"d\"" '' $HOME *"""
    result = ptop.run("compare", command, "true", status=1)
    assert '[a b][c "d"][][$HOME][*]' in result.stderr
    assert "no_shell" in warned(compare(ptop, *FEW, "true | false", "true"))


def test_peak_memory_is_the_commands_own(ptop, work):
    ballast = bytearray(b"x") * (100 * MIB)
    result = compare(ptop, "--rounds", "2", "true", work(f"faults={64 * MIB // PAGE}"))
    small, large = measures(result, "max_rss")
    assert (large["unit"], large["status"]) == ("bytes", "exact")
    assert large["mean"] == pytest.approx(65 * MIB, abs=2 * MIB) and ballast
    # Under a sanitizer ptop is larger than `true`, whose peak must then be unknown.
    if b"__asan_init" in ptop.path.read_bytes():
        assert (small["mean"], small["status"]) == (None, "unmonitored")
    else:
        assert small["max"] < 2 * MIB


def test_causes_without_a_pmu_add_up(sim, work):
    sim.scenario("counters 0")
    result = compare(sim, "--rounds", "3", "--warmup", "0", work("sleep=0"), work("sleep=0.2"))
    before, after = measures(result, "wall_time")
    assert list(causes(result)) == ["user_time", "system_time", "waiting"]
    assert sum(causes(result).values()) == pytest.approx(after["mean"] - before["mean"])
    assert causes(result)["waiting"] == pytest.approx(after["mean"] - before["mean"], abs=0.02)
    assert measures(result, "cycles")[1] == {
        "mean": None, "unit": "count", "status": "not_supported", "ratio": None, "low": None,
        "high": None, "verdict": "unknown"}


@pytest.mark.parametrize("paranoid, parts", [(-1, []), (2, ["system_time"])])
def test_causes_share_cpu_time_among_instructions_ipc_and_clock(sim, hot_spots, paranoid, parts):
    sim.scenario(f"paranoid {paranoid}", "rate * cycles 3", "rate * instructions 3")
    result = compare(sim, "--rounds", "2", "--warmup", "0",
                     *(shlex.join(hot_spots.command(f"other={s}")) for s in (0.02, 0.06)))
    found = causes(result)
    assert list(found) == ["instructions", "ipc", "clock_speed", *parts, "waiting"]
    before, after = measures(result, "wall_time")
    assert sum(found.values()) == pytest.approx(after["mean"] - before["mean"])
    assert found["ipc"] == pytest.approx(0, abs=1e-4)
    before, after = measures(result, "user_time" if parts else "cpu_time")
    assert found["instructions"] + found["clock_speed"] == pytest.approx(
        after["mean"] - before["mean"], rel=0.05)


def test_functions_that_gained_and_lost_are_named(ptop, hot_spots, symbols):
    commands = [shlex.join(hot_spots.command(step)) for step in ("split=0.02", "other=0.02")]
    result = compare(ptop, "--functions", "--rounds", "2", "--warmup", "0", *commands)
    changes = {each["symbol"]: each for each in result["commands"][1]["functions"]}
    assert result["function_rounds"] == 10
    assert changes["other"]["change"] == pytest.approx(0.02, rel=0.35)
    assert changes["seventy"]["change"] == pytest.approx(-0.014, rel=0.35)
    assert changes["seventy"]["high"] < 0 == changes["seventy"]["after"]


@pytest.fixture
def uneven(work, scratch):
    """A command that takes 2,000 page faults and 1,000 in turn."""
    return ("--shell", f"if rmdir {scratch}/turn; then exec {work('faults=1000')}; fi; "
                       f"mkdir {scratch}/turn; exec {work('faults=2000')}")


def test_not_known_says_how_many_rounds_would_settle_it(ptop, counting, work, uneven):
    result = ptop.run("compare", "--rounds", "4", *BY_FAULTS, "--fail-above", "0", *uneven,
                      work("faults=1700"))
    sentence = result.stdout.splitlines()[0]
    assert sentence.startswith("It is not known whether ")
    assert int(re.search(r"about (\d+) rounds would settle it\.$", sentence)[1]) > 4


@pytest.mark.parametrize("limit, status", [("5", 3), ("12%", 0)])
def test_fail_above(ptop, counting, work, limit, status):
    result = compare(ptop, *FEW, *BY_FAULTS, "--fail-above", limit, work("faults=2000"),
                     work("faults=2200"), status=status)
    assert result["commands"][1]["fails"] == bool(status)


def test_a_limit_that_cannot_be_checked_does_not_pass(ptop, work):
    threads = work("thread=spin=0.01", "join")
    result = ptop.run("compare", *FEW, "--metric", "run_delay", "--fail-above", "5", threads,
                      threads, status=1)
    assert "cannot be checked" in result.stderr and "* is a lower bound" in result.stdout


def test_table_leads_with_a_sentence_and_draws_the_spread(ptop, counting, work):
    lines = ptop.run("compare", *FEW, *BY_FAULTS, work("faults=1000"), work("faults=2000"),
                     env={"LC_ALL": "C.UTF-8"}).stdout.splitlines()
    assert re.fullmatch(r"'.*=2000' is 9\d\.\d% higher in page-faults than '.*=1000' "
                        r"\(95% interval: \+\d+\.\d% to \+\d+\.\d%\)\.", lines[0])
    assert any(re.match(r"  A \|█.? {46}\|", line) for line in lines)
    assert any(re.match(r"  B \| {46}.█\|", line) for line in lines)


def test_one_round_claims_nothing_about_noise(ptop):
    text = ptop.run("compare", "--rounds", "1", "true", "true").stdout
    assert "needs at least 2 rounds" in text and "waiting" in text and "noise" not in text


def test_names_stay_text(ptop, scratch):
    name = "true '`x` | <b>\x1b[2J'"
    path = scratch / "result.md"
    path.write_text("old\n" * 10000)
    assert not ptop.run("compare", *FEW, "--format", "markdown", "--output", path, "true",
                        name).stdout
    text = path.read_text()
    assert "- B: `` true '`x` | <b>?[2J' ``\n" in text and "old\n" not in text
    assert "| mean of a run | A | B | B/A | 95% interval | verdict |\n|---|---:|" in text
    assert "\x1b" not in ptop.run("compare", *FEW, "true", name).stdout
    assert compare(ptop, *FEW, "true", name)["commands"][1]["command"] == name


@pytest.mark.parametrize("place", [("true",), ("true", "true", "--prepare")])
def test_a_failure_stops_it_with_that_commands_output(ptop, scratch, place):
    path = scratch / "result"
    path.write_text("kept")
    result = ptop.run("compare", "--output", path, "echo unrelated", *place,
                      "sh -c 'echo out; echo err >&2; exit 3'", status=1)
    assert result.stderr.endswith("failed with status 3. Its output:\nout\nerr\n")
    assert path.read_text() == "kept"


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_an_interrupt_prints_the_rounds_so_far(ptop, scratch, send):
    log = scratch / "log"
    log.touch()
    running = ptop.start("compare", "--format", "json", "--rounds", "99999", "--shell",
                         f"echo >>{log}", "true", start_new_session=True)
    eventually(lambda: log.stat().st_size > 5)
    send(running.pid, signal.SIGINT)
    result = running.frame()
    assert running.wait() == 130 and result["interrupted"] and 4 <= result["rounds"] < 99999


def test_progress_and_ctrl_c_on_a_terminal(ptop, terminal, work):
    shown = terminal(ptop, "compare", "--rounds", "9999", work("sleep=0.01"), work("sleep=0.02"),
                     columns=200, lines=50)
    shown.until(lambda: re.search(r"Measuring: round (\d\d+|[3-9]) of 9999, \d+:\d\d left",
                                  shown.text))
    shown.send("\x03")
    assert shown.wait() == 130
    assert "Interrupted after" in shown.text and "Measuring" not in shown.text


def test_times_and_memory_need_no_counters(sim):
    sim.scenario("refuse 13")
    result = compare(sim, *FEW, "true", "true")
    assert measures(result, "wall_time")[1]["status"] == "exact"
    assert measures(result, "page-faults")[1]["mean"] is None
    assert "page-faults" in sim.run("compare", *BY_FAULTS, "true", "true", status=1).stderr


def warnings_of(program, tool, command, *options, runs="6"):
    if tool == "compare":
        return program.run("compare", "--rounds", runs, "--warmup", "0", *options, command,
                           "true").stdout
    return program.run("stat", "-r", runs, *options, *shlex.split(command)).stderr


both = pytest.mark.parametrize("tool", ["compare", "stat"])


@both
@alone
@pytest.mark.parametrize("steps", [["loop=80000000"], ["thread=loop=80000000", "join"]])
def test_warns_of_the_run_queue(ptop, counting, workload, work, tool, steps):
    pin = f"pin={min(os.sched_getaffinity(0))}"
    workload.start(pin, "say", "spin=60").said()
    assert "waiting for a CPU" in warnings_of(ptop, tool, work(pin, *steps), runs="12")


@both
def test_warns_of_multiplexing(sim, work, tool):
    sim.scenario("counters 2")
    events = "cycles,instructions,branches,branch-misses"
    assert "multiplexed" in warnings_of(sim, tool, work("spin=0.03"), "-e", events, runs="2")


@both
def test_warns_of_steal(sim, tree, tool):
    root = tree()
    sim.scenario(f"root {root}")
    steal = f"sh -c 'echo cpu0 81 0 1 1 0 0 0 20 >{root}/proc/stat'"
    assert "steal time was 20%" in warnings_of(sim, tool, steal, runs="2")


def test_processes_that_outlive_a_run_make_it_partial(ptop, scratch):
    os.mkfifo(scratch / "pipe")
    holder = os.open(scratch / "pipe", os.O_RDWR)
    try:
        result = compare(ptop, *FEW, "--shell", *2 * [f"exec 3<{scratch}/pipe; cat <&3 &"])
    finally:
        os.close(holder)
    assert "left_running" in warned(result)
    assert measures(result, "cpu_time")[1]["status"] == "partial"


def test_warnings_stay_out_of_csv(sim, work, scratch):
    sim.scenario("counters 1")
    arguments = ("stat", "-r", "2", "-x,", "-e", "cycles,instructions")
    command = shlex.split(work("spin=0.03"))
    assert "warning" not in sim.run(*arguments, *command).stderr
    assert "multiplexed" in sim.run(*arguments, "-o", scratch / "csv", *command).stderr
    assert "warning" not in (scratch / "csv").read_text()


@pytest.mark.parametrize("arguments, status, message", [
    ("true", 2, "needs from 2 to 26 commands"),
    ("true ''", 2, "a command is empty"),
    ("true \"a 'b\"", 2, "a quote is not closed"),
    ("--rounds 0 true true", 2, "--rounds needs a whole number from 1 to 100000"),
    ("--rounds 5 --duration 1 true true", 2, "cannot be combined"),
    ("--duration nan true true", 2, "--duration needs seconds"),
    ("--margin -1 true true", 2, "--margin needs a percentage"),
    ("--metric wall_tim true true", 2, 'did you mean "wall_time"'),
    ("--format csv true true", 2, "unknown format"),
    ("-e nonesuch true true", 2, "nonesuch"),
    ("--output /nonexistent/x true true", 1, "cannot write to /nonexistent/x"),
    ("--rounds 2 --output /dev/full true true", 1, "No space left"),
    ("true no-such-program", 127, 'cannot run "no-such-program"'),
    ("--prepare no-such-program true true", 127, 'cannot run "no-such-program"'),
])
def test_bad_input(ptop, arguments, status, message):
    result = ptop.run("compare", *shlex.split(arguments), status=status)
    assert message in result.stderr and not result.stdout
