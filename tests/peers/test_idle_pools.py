"""Real servers with nothing to do keep threads on futexes. That is not contention."""

import glob
import os
import shutil

import pytest

from support.programs import AS_NOBODY, NOBODY, Program, eventually, rows

JAVA = """
import java.util.concurrent.*;

public class Pool {
    public static void main(String[] arguments) throws Exception {
        var pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(16);
        pool.prestartAllCoreThreads();
        ForkJoinPool.commonPool().submit(() -> {}).get();
        Executors.newScheduledThreadPool(2)
            .scheduleAtFixedRate(() -> {}, 0, 50, TimeUnit.MILLISECONDS);
        System.out.println("ready");
        synchronized (pool) { pool.wait(); }
    }
}
"""
# Hashing starts libuv's pool of threads, and the worker has threads of its own.
NODE = """
new (require("worker_threads").Worker)("setInterval(() => {}, 100)", {eval: true});
require("crypto").pbkdf2("a", "b", 1, 8, "sha1", () => console.log("ready"));
setInterval(() => {}, 100);
"""


def need(path):
    return path or pytest.skip("the program is not installed")


def java(scratch):
    (scratch / "Pool.java").write_text(JAVA)
    return need(shutil.which("java")), "-XX:-UsePerfData", scratch / "Pool.java"


def node(_):
    return need(shutil.which("node")), "-e", NODE


def postgres(scratch):
    initdb = need(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None))
    if AS_NOBODY:
        os.chown(scratch, NOBODY, NOBODY)
    Program(initdb, {}).run("--no-sync", scratch / "data", cwd=scratch, **AS_NOBODY)
    return ("sh", "-c", 'exec "$@" 2>&1', "sh", initdb.replace("initdb", "postgres"), "-D",
            scratch / "data", "-k", scratch, "-h", "")


def family_of(pid):
    children = (open(path).read().split() for path in glob.glob(f"/proc/{pid}/task/*/children"))
    return [pid, *(int(child) for some in children for child in some)]


@pytest.fixture(params=[java, node, postgres])
def server(request, scratch):
    path, *arguments = request.param(scratch)
    program = Program(path, {"LC_ALL": "C"})
    process = program.start(*arguments, cwd=scratch, **AS_NOBODY)
    eventually(lambda: "ready" in process.line())
    yield request.param, family_of(process.pid)
    process.terminate()
    process.wait()
    program.stop_all()


def test_an_idle_server_is_not_said_to_wait_on_a_lock(ptop, bpf, server):
    kind, pids = server
    watch = ("--screen", "time", "-d", "0.4", "-n", 6, "--idle", "-p", ",".join(map(str, pids)))
    streams = [ptop.stream(*watch, "--engine", engine, *threads, **user)
               for engine, user in (("switch", {}), ("task", {}), ("task", AS_NOBODY))
               for threads in ((), ("-H",))]
    for stream in streams:
        # Starting up can contend for real, so the first frames are left out.
        frames = stream.remaining_frames()[3:]
        found = [row for row in rows(frames) if row["pid"] in pids]
        assert len(frames) == 3 and {row["pid"] for row in found} == set(pids)
        for row in found:
            assert "lock_wait" not in row["alerts"] and "lock" not in row["verdict"].split(": ")[1]
        resting = "sleep" if kind is postgres else "lock_wait"
        assert sum(row["metrics"][resting] or 0 for row in found) / len(frames) > 400
