"""A profile of PostgreSQL, whose first process sleeps while its backends work."""

import glob
import os
import signal

import pytest

from support.profiles import CLOCK, profile
from support.programs import AS_NOBODY, NOBODY, PARANOID, Program, eventually, needs_root

pytestmark = pytest.mark.usefixtures("symbols")
BUSY = "do $$ begin raise notice 'ready %', pg_backend_pid(); loop end loop; end $$"
WAITING = "do $$ begin raise notice 'ready %', pg_backend_pid(); perform pg_sleep(600); end $$"


@pytest.fixture
def postgres(scratch):
    """The pids of the postmaster, a busy backend and a waiting one."""
    folder = max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="").removesuffix("initdb")
    if not folder:
        pytest.skip("PostgreSQL is not installed")
    if AS_NOBODY:
        os.chown(scratch, NOBODY, NOBODY)
    options = {"cwd": scratch, **AS_NOBODY}
    shell = Program("sh", {"LC_ALL": "C"})
    shell.options = ["-c", 'exec "$@" 2>&1', "sh"]
    shell.run(folder + "initdb", "--no-sync", "data", **options)
    server = shell.start(folder + "postgres", "-D", "data", "-k", scratch, "-h", "", **options)
    try:
        eventually(lambda: "ready to accept" in server.line())
        clients = [shell.start(folder + "psql", "-Xh", scratch, "-c", query, "postgres", **options)
                   for query in (BUSY, WAITING)]
        yield server.pid, *(int(client.line().split("ready ")[1]) for client in clients)
    finally:
        server.send_signal(signal.SIGQUIT)
        server.wait()
        shell.stop_all()


@pytest.mark.skipif(PARANOID > 2, reason="an ordinary user may not sample here")
def test_the_hint_leads_to_the_busy_backend(ptop, postgres):
    postmaster, busy, _ = postgres
    arguments = *CLOCK, "--duration", 1, "--by", "process"
    table = ptop.run("profile", *arguments, "-p", postmaster, **AS_NOBODY).stdout
    assert "add --descendants" in table
    targets = [("-p", postmaster, "--descendants")] + [("-u", NOBODY)] * bool(AS_NOBODY)
    for target in targets:
        hottest = profile(ptop, *arguments, *target, **AS_NOBODY)["functions"][0]
        assert (hottest["pid"], hottest["command"]) == (busy, "postgres")
        assert hottest["percent"] > 90


@needs_root
def test_a_backend_that_waits_shows_its_whole_stack(ptop, postgres):
    result = profile(ptop, "--off-cpu", "--duration", 0.5, "-p", postgres[2])
    totals = {row["symbol"]: row["total_percent"] for row in result["functions"]}
    assert totals["pg_sleep"] > 90 and totals["PostgresMain"] > 90
    assert result["events"] > 0.4e9 and result["whole_stacks"] > 0.9
