"""Command lines that `ptop stat` refuses."""

import pytest


@pytest.mark.parametrize("arguments, words", [
    ("--topdown --td-level deep true", "needs a level such as 2"),
    ("--table true", "add -r"),
    ("--all-user --all-kernel true", "cannot be combined"),
    ("--control pipe:a true", "needs fifo:CONTROL"),
    ("--control fd:9 true", "descriptor 9 is not open for reading"),
    ("--filter a -e cs true", "must follow"),
    ("-e cs --filter a true", "is for tracepoints"),
    ("--for-each-cgroup a true", "needs -a or -C"),
    ("-a -e cs -G a --for-each-cgroup a", "cannot be combined"),
    ("-a --for-each-cgroup [", "not a regular expression"),
    ("-a --for-each-cgroup ^no-such-cgroup", "no cgroup matches"),
    ("--iostat -e cs true", "chooses its own"),
    ("--per-die true", "add -a or -C"),
    ("report", "`perf stat report` is not supported"),
    ("record true", "`perf stat record` is not supported"),
    ("--evnt cs true", 'did you mean "--event"'),
    ("-e", "needs a value"),
    ("-e cylces true", 'did you mean "cycles"'),
    ("-e {cs true", "closing"),
    ("-M ipcc true", 'did you mean "ipc"'),
    ("-I 0.5 true", "-I needs a whole number of milliseconds"),
    ("-D -2 true", "-D needs a whole number"),
    ("-r x true", "-r needs a whole number"),
    ("-r 2 -p 1", "add a command or --timeout"),
    ("-p 1,x", "-p needs ids"),
    ("-p 1 -t 1", "one -p or -t"),
    ("-p 1 -a", "choose one target"),
    ("-C 3-1", "-C needs CPUs"),
    ("-A true", "add -a or -C"),
    ("-a -A --per-core", "choose one of"),
    ("--per-thread true", "needs -p, -t or -a"),
    ("--interval-count 2 true", "needs -I"),
    ("-x, -j true", "cannot be combined"),
    ("--field-separator= true", "needs a separator"),
    ("-o x --log-fd 1 true", "cannot be combined"),
    ("-e cs -G a true", "needs -a or -C"),
    ("-a -G a -e cs", "must follow"),
    ("-a -e cs -G a,b", "more cgroups than there are events"),
    ("-a -e {cs,faults} -G a,b", "same cgroup"),
    ("-a -M ipc -G a,b", "one cgroup for all"),
])
def test_a_wrong_command_line(ptop, arguments, words):
    result = ptop.run("stat", *arguments.split(), status=2)
    assert words in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("arguments, words", [
    ("-p 2147483647", "there is no process 2147483647"),
    ("-C 8000", "CPU 8000 is not online"),
    ("-a -e cs -G no-such-cgroup", "cgroup"),
    ("-a -e cs --for-each-cgroup no-such-cgroup", "cgroup"),
    ("--control fifo:/no/such/fifo", "mkfifo"),
    ("--control fifo:/dev/null", "is not a FIFO"),
    ("--pre false", "--pre failed with status 1"),
    ("--log-fd 9", "descriptor 9 is not open"),
    ("-o /no/such/directory", "cannot write to /no/such/directory"),
])
def test_a_wrong_target_keeps_the_command_from_running(sim, arguments, words):
    result = sim.run("stat", *arguments.split(), "echo", "ran", status=1)
    assert words in result.stderr and not result.stdout


def test_help(ptop):
    assert ptop.run("stat", "--help").stdout.startswith("Usage: ptop stat")
