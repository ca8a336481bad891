"""`ptop doctor --verify`, and the plain doctor's trial of the monitor's path."""

import json
import os
import pathlib
import pwd
import re
import signal
import socket

import pytest

from support.machines import ALDER_LAKE
from support.programs import AS_NOBODY, eventually, needs_perf, state_of

needs_two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0),
                                    reason="needs CPUs 0 and 1")


def verify(program, path="/nonexistent", **options):
    result = program.run("doctor", "--verify", "--json", status=None, env={"PATH": str(path)},
                         **options)
    report = json.loads(result.stdout)
    assert result.returncode == (not report["verified"])
    return report


def checks(report, event, basis=None, **wanted):
    found = [check for run in report["runs"] for check in run["checks"]
             if check["event"] == event and basis in (None, check["with"])
             and all(run[key] == value for key, value in wanted.items())]
    assert found
    return found


def results(*arguments, **wanted):
    return {check["result"] for check in checks(*arguments, **wanted)}


@pytest.fixture
def fake_perf(scratch):
    def write(script):
        (scratch / "perf").write_text(f"#!/bin/bash\n{script}\n")
        (scratch / "perf").chmod(0o755)
        return f"{scratch}:/usr/bin:/bin"
    return write


def perf_that_prints(*lines):
    """It answers on the control descriptor, and prints at Ctrl-C, as perf does."""
    text = "\n".join(lines)
    return (f"fd=${{6##*,}}; trap 'echo \"{text}\" >&2; exit' INT\n"
            'read -r -u "$fd"; echo ack >&"$fd"; while :; do read -r -t 0.1 -u "$fd"; done')


@pytest.mark.parametrize("user", [{}, AS_NOBODY], ids=["self", "nobody"])
def test_this_machine_counts_the_known_faults(ptop, counting, user):
    report = verify(ptop, **user)
    assert results(report, "page-faults") == {"agrees"}
    assert {check["expected"] for check in checks(report, "page-faults")} == {1000}
    assert "not installed" in report["not_checked"]["perf"]
    assert ("instructions" in report["not_checked"]) == (
        "Hardware counters could not be verified" in report["verdict"])


def test_both_engines_are_tried(ptop, bpf):
    report = verify(ptop)
    for engine in ("task", "switch"):
        assert results(report, "page-faults", engine=engine) == {"agrees"}


@needs_perf
def test_perf_agrees(ptop, counting):
    assert results(verify(ptop, os.environ["PATH"]), "page-faults", "perf") == {"agrees"}


def test_a_perf_that_cannot_run_is_no_failure_and_is_not_quoted(ptop, counting, fake_perf):
    report = verify(ptop, fake_perf("echo 'E: /home/someone/perf_6.1 is missing' >&2; exit 1"))
    assert "not compared" in report["not_checked"]["perf"] and "someone" not in str(report)
    assert {check["with"] for check in checks(report, "page-faults")} == {"work"}


@pytest.mark.parametrize("faults, result", [(1000, "agrees"), (1100, "differs")])
def test_perf_s_line_for_the_core_type_that_ran_is_taken(ptop, counting, fake_perf, faults, result):
    report = verify(ptop, fake_perf(perf_that_prints(
        "Events enabled", "<not counted>;;cpu_lowpower/page-faults:u/;0;0.00;;",
        f"{faults};;cpu_core/page-faults/u;80000000;100.00;;",
        "7;;cpu_atom/page-faults/;900;0.01;;")))
    assert results(report, "page-faults", "perf") == {result}
    assert result == "agrees" or not report["verified"]


def test_a_counter_that_lies_plausibly_passes_the_doctor_and_fails_here(sim):
    sim.scenario("rate * instructions 40")
    sim.run("doctor")
    report = verify(sim)
    assert not report["verified"] and results(report, "instructions") == {"differs"}
    assert results(report, "cpu_time") == {"agrees"}
    [instructions], [time] = (checks(report, event, multiplexed=False, hopping=False, engine="task")
                              for event in ("instructions", "cpu_time"))
    assert instructions["got"] == pytest.approx(40 * time["got"], rel=0.05)
    assert {check["status"] for check in checks(report, "instructions", multiplexed=True)} == {
        "scaled"}


def test_a_counter_that_reads_zero_fails(sim):
    sim.scenario("rate * branch-misses 0")
    assert {(check["result"], check["got"], check["status"])
            for check in checks(verify(sim), "branch-misses")} == {("differs", None, "unreliable")}


def test_with_no_pmu_the_software_events_are_still_judged(sim):
    sim.scenario("counters 0")
    text = sim.run("doctor", "--verify", status=1, env={"PATH": "/nonexistent"}).stdout
    assert re.search(r"page-faults +DIFFERS +work +1000 ", text)
    assert re.search(r"cpu_time +agrees", text) and "multiplexed" not in text
    assert "Hardware counters could not be verified" in text


@needs_two_cpus
def test_each_core_type_is_tried_and_so_is_hopping(sim, tree):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0.5 0", "core 10 0.5 1")
    report = verify(sim, preexec_fn=lambda: os.sched_setaffinity(0, {0, 1}))
    assert [(run["core_type"], run["hopping"], run["multiplexed"]) for run in report["runs"]] == [
        (core, not core, multiplexed) for multiplexed in (False, True) for core in ("P", "E", None)]


@needs_two_cpus
def test_the_plain_doctor_notices_that_a_task_free_to_move_is_not_counted(sim, tree):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0 0", "core 10 0 1")
    text = sim.run("doctor", status=1).stdout
    assert "not in the monitor" in text and "ptop doctor --verify" in text


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_report_names_the_machine_s_kind_and_nobody(ptop, scratch, options):
    renamed = scratch / "secret-name"
    renamed.symlink_to(ptop.path)
    version = ptop.run("--version").stdout.split()[1]
    ptop.path = renamed
    text = ptop.run("doctor", "--verify", *options, status=None).stdout
    assert version in text and os.uname().release in text
    # The advice for a user without privileges speaks of root, whoever that user is.
    names = {"secret-name", scratch.name, socket.gethostname(), pwd.getpwuid(os.getuid()).pw_name}
    assert not names & set(re.findall(r"[\w.-]+", text.replace("takes root", "")))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_child(ptop, counting, fake_perf, number):
    ptop.env["PATH"] = fake_perf("exec sleep 100")
    process = ptop.start("doctor", "--verify")
    listing = pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children")
    children = eventually(lambda: len(pids := listing.read_text().split()) == 2 and pids)
    process.send_signal(number)
    assert process.wait() == (130 if number == signal.SIGINT else -number)
    assert eventually(lambda: all(state_of(child) in "ZX" for child in children))


@pytest.mark.parametrize("options", [["--watch"], ["--root", "/"]])
def test_options_that_make_no_sense_with_it(ptop, options):
    assert f"leave out {options[0]}" in ptop.run("doctor", "--verify", *options, status=2).stderr
