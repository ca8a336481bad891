"""Which processes ptop signals when it stops a command, and how."""

import os
import signal
import subprocess

import pytest

from support.programs import Program, state_of

STAT = ("stat", "-e", "page-faults")


def is_running(pid):
    return state_of(pid) not in "ZX"


@pytest.fixture
def pids(scratch):
    """Gives the id that a test's process wrote to a file, or None. Ends those that are left."""
    def read(name):
        path = scratch / f"{name}.pid"
        text = path.read_text() if path.exists() else ""
        return int(text) if text.endswith("\n") else None

    yield read
    for path in scratch.glob("*.pid"):
        if (pid := read(path.stem)) and is_running(pid):
            os.kill(pid, signal.SIGKILL)


def stop(screen, command):
    screen.process.terminate() if command else screen.press("q")
    return screen.wait()


@pytest.mark.parametrize("command", [(), STAT, ("profile",)], ids=str)
def test_only_the_command_and_its_descendants_are_signalled(terminal, ptop, counting, scratch,
                                                            pids, command):
    os.mkfifo(scratch / "gate")
    # The second job leaves an orphan only once the command runs, when ptop could adopt it.
    shell = ("sleep 100 & echo $! >inherited.pid;"
             "(read line <gate; sh -c 'sleep 100 & echo $! >new'; mv new orphan.pid) &"
             'exec "$@"')
    script = "(sleep 100 & echo $! >descendant.pid); echo >gate; exec sleep 100"
    screen = terminal(Program("sh", ptop.env), "-c", shell, "sh",
                      *ptop.command(*command, "--", "sh", "-c", script),
                      cwd=scratch, controlling=False)
    screen.until(lambda: pids("orphan"))
    assert stop(screen, command) == 128 + signal.SIGTERM
    assert is_running(pids("inherited")) and is_running(pids("orphan"))
    assert not is_running(pids("descendant"))
    assert b"SIGKILL" not in screen.output


@pytest.mark.parametrize("command", [(), STAT, ("profile",)], ids=str)
def test_what_ignores_sigterm_is_killed(terminal, ptop, counting, scratch, pids, command):
    script = "trap '' TERM; sleep 100 & echo $! >descendant.pid; echo $$ >command.pid; wait"
    screen = terminal(ptop, *command, "--", "sh", "-c", script, cwd=scratch, controlling=False)
    screen.until(lambda: pids("command"))
    assert stop(screen, command) == 128 + (signal.SIGTERM if command else signal.SIGKILL)
    assert b"sending SIGKILL" in screen.output
    assert not is_running(pids("command")) and not is_running(pids("descendant"))


@pytest.mark.parametrize("command", [(*STAT, "--timeout", "100"), ("profile", "--duration", "0.1")],
                         ids=str)
def test_a_time_limit_ends_a_command_that_ignores_sigterm(ptop, counting, command):
    result = ptop.run(*command, "--", "sleep", "100", stdout=subprocess.DEVNULL,
                      preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN))
    assert "sending SIGKILL" in result.stderr
