"""What `meson install` puts beside the program, and the program with file capabilities."""

import os
import re
import shutil
import subprocess

import pytest

from support.programs import AS_NOBODY, PARANOID, Program, needs_root, rows, statuses

COMMANDS = ["doctor", "list", "config", "stat", "compare", "profile", "record", "replay",
            "serve", "tables"]


def find(installed, name):
    return next(installed.rglob(name), None) or pytest.skip(f"{name} was not built")


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_needs_no_counters_and_no_privileges(sim, command):
    sim.scenario("refuse 1")
    assert sim.run(*command, "--help", **AS_NOBODY).stdout.startswith("Usage: ptop")


def test_the_help_names_every_command(ptop):
    assert set(re.findall(r"^ +ptop ([a-z]+)", ptop.run("--help").stdout, re.M)) == set(COMMANDS)


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_a_manual_page_has_each_option(installed, ptop, command):
    if not shutil.which("man"):
        pytest.skip("needs man")
    name = "-".join(["ptop", *command])
    result = subprocess.run(["man", "--warnings", "-M", find(installed, "man1").parent, name],
                            capture_output=True, text=True, env={**os.environ, "MANWIDTH": "200"})
    assert (result.returncode, result.stderr) == (0, "")
    page = subprocess.run(["man", "-M", find(installed, "man1").parent, "ptop"], text=True,
                          capture_output=True, env={**os.environ, "MANWIDTH": "200"}).stdout
    options = set(re.findall(r"--[a-z][a-z-]+", ptop.run(*command, "--help").stdout))
    assert {option for option in options if option not in result.stdout + page} <= {
        "--help", "--version"}


def test_the_example_configuration_is_valid(installed, ptop):
    ptop.run("config", "--check", "--config", find(installed, "ptop.ini"))


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(installed, terminal, ptop, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    program = Program(shell, {**ptop.env, "PATH": f"{ptop.path.parent}:{os.environ['PATH']}",
                              "HISTFILE": "", "PS1": "ready> "})
    screen = terminal(program, *(["--norc"] if shell == "bash" else ["-f"]), "-i")
    screen.until("ready>")
    screen.press(f"source {find(installed, 'completions')}/ptop\r" if shell == "bash" else
                 f"fpath+={find(installed, '_ptop').parent}; autoload compinit; compinit -uD\r")
    for typed, whole in [("doc", "doctor"), ("doctor --veri", "doctor --verify"),
                         ("--scr", "--screen"), ("--view cg", "--view cgroups"),
                         ("--screen topd", "--screen topdown"), ("stat --per-so", "--per-socket"),
                         ("-e cs,instructi", "cs,instructions"), ("stat -M wast", "-M wasted"),
                         ("compare --metric max", "max_rss"), ("compare --format m", "markdown"),
                         ("-- workloa", "-- workload")]:
        screen.press(f"\x15ptop {typed}\t")
        screen.until(lambda: f"{whole} " in screen.lines[screen.screen.cursor.y])


@pytest.fixture
def capable(ptop, scratch):
    copy = shutil.copy(ptop.path, scratch / "capable")
    if (os.statvfs(scratch).f_flag & os.ST_NOSUID or not shutil.which("setcap")
            or subprocess.run(["setcap", "cap_perfmon,cap_bpf=ep", copy]).returncode):
        pytest.skip("cannot give a file capabilities")
    if b"__asan_init" in copy.read_bytes():
        pytest.skip("the sanitizers cannot run with file capabilities")
    return Program(copy, ptop.env)


@needs_root
def test_capabilities_let_a_user_count_everything(capable, workload, counting):
    if PARANOID > 2:
        pytest.skip("this kernel wants CAP_SYS_ADMIN")
    pid = workload.start("say", "storm=30").said()
    for engine in "task", "auto":
        frames = capable.frames("-n", "1", "-d", "0.2", "-e", "page-faults", "--engine", engine,
                                *(["-p", pid] if engine == "task" else []), **AS_NOBODY)
        assert statuses(rows(frames, pid=pid), "page-faults") == {"exact"}


@needs_root
@pytest.mark.parametrize("command", [["--output", "/dev/null"], ["stat", "-o", "/dev/null"]])
def test_a_command_gets_the_environment_and_no_capabilities(capable, command):
    output = capable.run(*command, "--", "sh", "-c", "echo $MINE; cat /proc/self/status",
                         env={"MINE": "kept"}, **AS_NOBODY).stdout
    assert output.startswith("kept\n")
    assert {int(mask, 16) for mask in re.findall(r"Cap(?:Prm|Eff|Amb):\t(\w+)", output)} == {0}


@needs_root
def test_capabilities_make_it_ignore_the_environment(capable, ptop, ini, terminal, scratch):
    ini("[ptop]\ndelay = 7\n", "ptop/ptop.ini")
    assert "delay = 7" in ptop.run("config", **AS_NOBODY).stdout
    assert "delay = 7" not in capable.run("config", **AS_NOBODY).stdout
    native, forced = ("list", "skl::"), {"LIBPFM_FORCE_PMU": "skl", "LIBPFM_VERBOSE": "1"}
    assert (capable.run(*native, env=forced, **AS_NOBODY).stdout
            == capable.run(*native, **AS_NOBODY).stdout)
    (scratch / "m").mkdir()
    shutil.copy(next(filter(os.path.exists, ["/lib/terminfo/x/xterm",
                                             "/usr/share/terminfo/x/xterm"])), scratch / "m/mine")
    screen = terminal(capable, "-p", os.getpid(), env={"TERMINFO": str(scratch), "TERM": "mine"},
                      **AS_NOBODY)
    assert screen.wait() == 1 and "cannot draw" in screen.text
    terminal(capable, "-p", os.getpid(), **AS_NOBODY).until("COMMAND")
