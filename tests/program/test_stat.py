"""`ptop stat` on this machine's kernel, with known work."""

import json
import os
import re
import resource
import shutil
import signal
import statistics
import subprocess
import time

import pytest

from support.programs import AS_NOBODY, PARANOID, needs_isolation, needs_root
from support.stat import counts, line_of, rows

pytestmark = pytest.mark.usefixtures("counting")
needs_level_2 = pytest.mark.skipif(PARANOID != 2, reason="needs kernel.perf_event_paranoid=2")

START_UP = 400  # at most this many page faults come from starting a workload
FAULTS = ["stat", "-x,", "-e", "page-faults"]


def faults(ptop, *arguments):
    return counts(ptop.run(*FAULTS, *arguments).stderr)["page-faults"].value


def attach(ptop, *arguments, **options):
    """Gives ptop once it counts, which its first interval shows."""
    running = ptop.start(*FAULTS, "--log-fd", "1", "-I", "20", "--summary", *arguments, **options)
    running.line()
    return running


def summary(running):
    lines = rows("\n".join(iter(running.line, None)))
    assert running.wait() == 0
    return [row[1:] for row in lines if row[0].strip() == "summary"]


def test_children_are_counted_unless_left_out(ptop, workload):
    command = workload.command("faults=1000", "fork=faults=3000", "thread=faults=5000", "join")
    assert 9000 <= faults(ptop, *command) <= 9000 + START_UP
    assert 1000 <= faults(ptop, "--no-inherit", *command) <= 1000 + START_UP


def test_delay_leaves_out_the_start(ptop, workload):
    running = ptop.start(*FAULTS, "--log-fd", "1", "-I", "20", "--summary", "--delay", "1000",
                         *workload.command("faults=5000", "wait", "fork=faults=1000", "join"))
    running.line()
    running.go()
    assert 1000 <= line_of(summary(running)[0]).value <= 1000 + START_UP


def test_a_command_that_ends_in_the_delay_is_not_counted(ptop):
    assert faults(ptop, "-D", "30000", "true") == "<not counted>"


def test_intervals_add_up_to_the_summary(ptop, workload):
    lines = rows(ptop.run(*FAULTS, "-I", "10", "--summary",
                          *workload.command("repeat=5:faults=500+sleep=0.03")).stderr)
    times = [float(row[0]) for row in lines[:-1]]
    assert len(times) > 1 and times == sorted(set(times))
    assert sum(int(row[1]) for row in lines[:-1] if row[1] != "<not counted>") == int(lines[-1][1])
    assert 2500 <= int(lines[-1][1]) <= 2500 + START_UP


def test_repeats_give_the_mean_and_its_error(ptop, workload, scratch):
    """Each run touches 10,000 pages more than the one before."""
    script = (f"echo >> {scratch}/runs; "
              f"exec {workload.path} faults=$(wc -l < {scratch}/runs)0000")
    [row] = rows(ptop.run(*FAULTS, "-r", "3", "sh", "-c", script).stderr)
    mean = int(row[0])
    assert 20000 <= mean <= 20000 + 2 * START_UP
    error = statistics.stdev([10000, 20000, 30000]) / 3 ** 0.5
    assert float(row[3].rstrip("%")) == pytest.approx(100 * error / mean, rel=0.01)


def test_each_repeat_starts_with_the_callers_signals_and_limits(ptop):
    def unusual():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200))
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    show = ["grep", "-hE", "^(SigIgn|SigBlk|Max open)", "/proc/self/status", "/proc/self/limits"]
    alone = subprocess.run(show, capture_output=True, text=True, preexec_fn=unusual).stdout
    assert ptop.run(*FAULTS, "-r", "2", *show, preexec_fn=unusual).stdout == 2 * alone


def test_the_command_gets_no_descriptor_of_ptops(ptop, scratch):
    listed = ptop.run(*FAULTS, "-o", scratch / "out", "ls", "/proc/self/fd").stdout
    assert listed.split() == ["0", "1", "2", "3"]  # the last is the listing's own


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "exit 42"], 42),
    (["sh", "-c", "kill -KILL $$"], 137),
    (["--timeout", "50", "sleep", "600"], 0),
    (["-I", "10", "--interval-count", "2", "sleep", "600"], 0),
])
def test_exit_status(ptop, command, status):
    assert "page-faults" in ptop.run(*FAULTS, *command, status=status).stderr


def test_a_command_that_cannot_run(ptop):
    result = ptop.run(*FAULTS, "/no/such/program", status=127)
    assert result.stderr == 'ptop: cannot run "/no/such/program": No such file or directory\n'


def test_processes_are_counted_until_they_end(ptop, workload):
    first = workload.start("faults=9000", "say", "wait", "thread=faults=1000", "join")
    second = workload.start("thread=say+wait+faults=2000", "leave")
    first.said(), second.said()
    running = attach(ptop, "-p", f"{first.pid},{second.pid},{first.pid}")
    first.go(), second.go()
    assert 3000 <= line_of(summary(running)[0]).value <= 3000 + START_UP


def test_one_thread(ptop, workload):
    process = workload.start("thread=say+wait+faults=1000", "storm=60")
    running = attach(ptop, "-t", process.said())
    process.go()
    assert 1000 <= line_of(summary(running)[0]).value <= 1000 + START_UP


def test_a_thread_born_later_has_its_own_line(ptop, workload):
    process = workload.start("name=parent", "say", "wait",
                             "thread=name=late+say+wait+faults=3000", "join", "faults=100")
    running = attach(ptop, "--per-thread", "-p", process.said())
    process.go()
    late = f"late-{process.said()}"
    while late not in running.line():
        pass
    process.go()
    threads = {row[0]: line_of(row[1:]) for row in summary(running)}
    assert list(threads) == [late, f"parent-{process.pid}"]
    assert 3000 <= threads[late].value <= 3100
    assert threads[late].percent < 100  # it ran for a moment before it was found
    assert 100 <= threads[f"parent-{process.pid}"].value <= START_UP


@pytest.mark.parametrize("name, shown", [
    ('a,"b', 'a,"b'), ("=1+2", "'=1+2"), ("x\n\x1b[2J", "x??[2J"), ("\udcff漢", "\ufffd漢")])
def test_names_stay_text(ptop, workload, name, shown):
    pid = workload.start(f"name={name}", "say", "pause").asleep()
    arguments = ["stat", "-e", "page-faults", "--per-thread", "--timeout", "10", "-p", pid]
    [row] = rows(ptop.run(*arguments, "-x,").stderr)
    assert row[:2] == [f"{shown}-{pid}", "<not counted>"]
    thread = json.loads(ptop.run(*arguments, "-j").stderr)["thread"]
    assert thread == f"{name}-{pid}".replace("\udcff", "\ufffd")
    [line] = [line for line in ptop.run(*arguments, env={"LC_ALL": "C"}).stderr.split("\n")
              if "page-faults" in line]
    assert line.isprintable() and line.index(f"-{pid}") == 16


def test_an_interrupt_prints_the_totals(ptop, workload):
    running = attach(ptop, "-p", workload.start("say", "pause").said())
    running.send_signal(signal.SIGINT)
    assert len(summary(running)) == 1


def test_ctrl_c_is_the_commands_to_act_on(ptop, terminal):
    script = "trap 'exit 7' INT; echo ready; while :; do sleep 0.05; done"
    screen = terminal(ptop, *FAULTS, "sh", "-c", script)
    screen.until("ready")
    screen.press("\x03")
    assert screen.wait() == 7
    assert "page-faults" in screen.text


def test_ending_ptop_ends_its_command(ptop, workload):
    running = ptop.start(*FAULTS, "--log-fd", "1", "-r", "0",
                         *workload.command("faults=1000", "say", "pause"))
    pid = running.said()
    running.terminate()
    assert counts(running.line())["page-faults"].value >= 1000
    assert running.wait() == 128 + signal.SIGTERM
    assert not os.path.exists(f"/proc/{pid}")


def test_a_closed_reader_ends_the_intervals(ptop, workload):
    running = attach(ptop, "-p", workload.start("say", "pause").said())
    running.stdout.close()
    assert running.wait(30) == 0


def test_a_full_disk_is_a_failure(ptop):
    assert "No space left" in ptop.run(*FAULTS, "-o", "/dev/full", "true", status=1).stderr


@needs_level_2
def test_an_ordinary_users_switches_are_not_zero(ptop, workload):
    arguments = ["stat", "-x,", "-e", "context-switches,cpu-migrations"]
    alone = counts(ptop.run(*arguments, *workload.command("naps=200"), **AS_NOBODY).stderr)
    assert 190 <= alone["context-switches"].value < 1000
    assert isinstance(alone["cpu-migrations"].value, int)
    assert alone["context-switches"].runtime == alone["cpu-migrations"].runtime

    command = workload.command("thread=naps=200", "fork=naps=200", "join")
    family = counts(ptop.run(*arguments, *command, **AS_NOBODY).stderr)
    assert 380 <= family["context-switches"].value < 2000
    assert family["cpu-migrations"].value == "<not counted>"
    table = ptop.run("stat", *command, **AS_NOBODY).stderr
    assert "cannot count cpu-migrations: kernel.perf_event_paranoid is 2" in table


@needs_level_2
def test_an_ordinary_users_running_process_has_switches(ptop, workload):
    process = workload.start("naps=2000", "say", "wait", "naps=200", "say", "pause", **AS_NOBODY)
    running = attach(ptop, "-e", "cs", "-p", process.said(), **AS_NOBODY)
    process.go()
    process.said()
    running.send_signal(signal.SIGINT)
    assert 190 <= line_of(summary(running)[1]).value < 1000


@needs_root
@needs_level_2
def test_refusals_name_the_fix(ptop, workload):
    pid = workload.start("say", "pause").said()
    for arguments, advice in [(["-a"], "sysctl kernel.perf_event_paranoid=0"),
                              (["-e", "faults:k"], "sysctl kernel.perf_event_paranoid=1"),
                              (["-p", pid], "count your own tasks")]:
        result = ptop.run("stat", *arguments, "echo", "ran", status=1, **AS_NOBODY)
        assert advice in result.stderr and not result.stdout


def test_too_few_descriptors(ptop, workload):
    pid = workload.start("repeat=50:thread=pause", "say", "pause").said()
    arguments = [*FAULTS, "-p", pid, "true"]
    ptop.run(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (30, 200)))
    result = ptop.run(*arguments, status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (30, 30)))
    assert "ulimit -n" in result.stderr


@needs_root
@needs_isolation
def test_each_cpu_has_the_whole_time(ptop):
    start = time.monotonic()
    lines = rows(ptop.run("stat", "-x,", "-A", "-e", "cpu-clock", "--timeout", "200").stderr)
    longest = 1000 * (time.monotonic() - start)
    assert len(lines) == os.sysconf("SC_NPROCESSORS_ONLN")
    assert all(195 <= float(row[1]) <= longest for row in lines)


@needs_root
@needs_isolation
def test_every_thread_that_ran(ptop, workload):
    busy = workload.start("name=busy", "say", "storm=60").said()
    asleep = workload.start("name=asleep", "say", "pause").asleep()
    names = [row[0] for row in rows(ptop.run(*FAULTS, "-a", "--per-thread", "sleep", "0.3").stderr)]
    assert names[0] == f"busy-{busy}" and f"asleep-{asleep}" not in names


def test_metrics_and_short_names_come_from_the_configuration(ptop, workload, ini):
    path = ini("[events]\ntouches = page-faults\n"
               "[metric kilobytes]\nformula = 4 * touches\n"
               "[metric naps]\nformula = voluntary_switches\n")
    lines = counts(ptop.run("stat", "-x,", "--config", path, "-M", "kilobytes,naps",
                            *workload.command("faults=1000", "naps=100")).stderr)
    assert lines["touches"][-2:] == (4 * lines["touches"].value, "kilobytes")
    assert lines["duration_time"].figure_unit == "naps"
    assert 90 <= lines["duration_time"].figure <= 150

    ini("[events]\ntouches = page-faults\n", "ptop/ptop.ini")
    assert counts(ptop.run("stat", "-x,", "-e", "touches", "true").stderr)["touches"].value > 0


def test_only_the_table_follows_the_locale(ptop, workload, scratch):
    if not shutil.which("localedef") or subprocess.run(
            ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", scratch / "de_DE"],
            capture_output=True).returncode:
        pytest.skip("needs the sources of the de_DE locale")

    def run(*form):
        return ptop.run("stat", *form, "-e", "task-clock,faults", *workload.command("faults=2000"),
                        env={"LOCPATH": str(scratch), "LC_ALL": "de_DE"}).stderr

    assert re.search(r" \d+,\d\d msec.* 2\.\d{3} +faults", run(), re.S)
    assert re.search(r" 2\d{3} +faults", run("--no-big-num"))
    assert counts(run("-x,"))["task-clock"].percent == 100
    assert json.loads(run("-j").splitlines()[0])["pcnt-running"] == 100


@needs_root
@pytest.mark.parametrize("through_shell", [False, True])
def test_a_set_user_id_program_is_marked_and_explained(ptop, setuid, through_shell):
    command = ["sh", "-c", f"{setuid} repeat=75:faults=2000; true"] if through_shell else [
        setuid, "faults=20000"]
    line = counts(ptop.run(*FAULTS, *command).stderr)["page-faults"]
    assert line.percent < 50
    assert "set-user-id" in ptop.run("stat", "-e", "page-faults", *command).stderr
