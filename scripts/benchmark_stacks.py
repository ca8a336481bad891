"""Profiles real programs with `ptop profile -g` and with perf's DWARF unwinding at once."""

import collections
import contextlib
import glob
import json
import os
import pathlib
import re
import signal
import subprocess
import sys
import tempfile
import time
from typing import Any, Callable, ContextManager, Iterator, NamedTuple

FREQUENCY = 1000
STACK_BYTES = 32768
DEEPEST_STACK = 512
LEAST_WHOLE = 98.0
MOST_POINTS = 2.0
MOST_CPU_RATIO = 0.25
MOST_GROWTH = 1.05
STARTS_THREAD = re.compile("_start$|__libc_start|start_thread|_*(GI___)?clone")
NOBODY = 65534
AS_USER: dict[str, Any] = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY}

# It rests for so many times as long as it works.
PYTHON = """
import ast, glob, os, sys, time
paths = sorted(glob.glob(os.path.dirname(ast.__file__) + "/*.py"))
while True:
    for path in paths:
        start = time.process_time()
        with open(path, "rb") as file:
            tree = ast.parse(file.read())
        ast.unparse(tree)
        compile(tree, path, "exec")
        time.sleep(float(sys.argv[1]) * (time.process_time() - start))
"""
CXX = """
#include <map>
#include <regex>
int count(const std::map<std::string, std::string> &texts, const char *pattern) {
    int found = 0;
    for (const auto &[name, text] : texts)
        found += std::regex_search(text, std::regex(pattern));
    return found;
}
"""
JAVASCRIPT = """
const zlib = require('zlib');
const grow = depth => depth ? {name: 'n' + Math.random(), parts: [grow(depth - 1), grow(depth - 1)]}
                            : {name: 'leaf', parts: []};
const names = tree => [tree.name, ...tree.parts.flatMap(names)];
for (;;) {
    const text = JSON.stringify(grow(11));
    zlib.deflateSync(names(JSON.parse(text)).sort().join().replace(/\\d{3}/g, '#'));
}
"""


class Target(NamedTuple):
    pid: int
    go: Callable[[], object]  # starts the work, once both profilers have attached


@contextlib.contextmanager
def running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL,
                          **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def on_cue(*command: str) -> Iterator[Target]:
    with running(["sh", "-c", 'read cue; exec "$@"', "sh", *command],
                 stdin=subprocess.PIPE) as process:
        assert process.stdin
        yield Target(process.pid, process.stdin.close)


def python(folder: pathlib.Path) -> ContextManager[Target]:
    return on_cue("/usr/bin/python3", "-c", PYTHON, "0")


def cc1plus(folder: pathlib.Path) -> ContextManager[Target]:
    (folder / "count.cc").write_text(CXX)
    return on_cue("sh", "-c", 'while g++ -O3 -S -o /dev/null "$0"; do :; done',
                  str(folder / "count.cc"))


def node(folder: pathlib.Path) -> ContextManager[Target]:
    return on_cue("node", "-e", JAVASCRIPT)


@contextlib.contextmanager
def postgresql(folder: pathlib.Path) -> Iterator[Target]:
    programs = os.path.dirname(max(glob.glob("/usr/lib/postgresql/*/bin/postgres")))
    home = folder / "postgresql"
    home.mkdir()
    home.chmod(0o777)
    options: dict[str, Any] = {"cwd": home, "stderr": subprocess.DEVNULL, **AS_USER}
    pgbench = [f"{programs}/pgbench", "-h", str(home), "postgres"]
    subprocess.run([f"{programs}/initdb", "--no-sync", "data"], check=True,
                   stdout=subprocess.DEVNULL, **options)
    with contextlib.ExitStack() as stack:
        server = subprocess.Popen([f"{programs}/postgres", "-D", "data", "-k", str(home), "-F",
                                   "-h", ""], **options)
        stack.callback(server.wait)
        stack.callback(server.send_signal, signal.SIGQUIT)
        while subprocess.run([*pgbench, "-i", "-s", "2"], **options).returncode:
            if server.poll() is not None:
                sys.exit("benchmark-profile: PostgreSQL did not start")
            time.sleep(0.2)
        yield Target(server.pid, lambda: stack.enter_context(
            running([*pgbench, "-c", "2", "-T", "3600"], **options)))


PROGRAMS: dict[str, Callable[[pathlib.Path], ContextManager[Target]]] = {
    "python3": python, "cc1plus": cc1plus, "node": node, "postgresql": postgresql}


class Result(NamedTuple):
    output: str
    cpu_seconds: float
    megabytes: float  # peak resident
    blocks: int  # written to disk


def start(*command: object) -> "subprocess.Popen[str]":
    environment = {**os.environ, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}
    return subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True,
                            errors="replace", env=environment)


def finish(process: "subprocess.Popen[str]") -> Result:
    assert process.stdout
    with process.stdout:
        output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, -signal.SIGINT):
        sys.exit(f"benchmark-profile: {process.args!r} failed")
    return Result(output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, usage.ru_oublock)


def wait_for_rings(process: "subprocess.Popen[str]") -> None:
    while "[perf_event]" not in pathlib.Path(f"/proc/{process.pid}/maps").read_text():
        if process.poll() is not None:
            sys.exit(f"benchmark-profile: {process.args!r} failed")
        time.sleep(0.05)
    time.sleep(1)


def plain(symbol: str) -> str:
    """perf leaves out a C++ function's parameters, and adds a symbol's version."""
    return re.split(r"[(@]", symbol)[0].strip()


def own_totals(profile: dict[str, Any]) -> dict[str, float]:
    """Functions of one name cannot be told apart in perf's output, so they are left out."""
    functions = [each for each in profile["functions"] if not each.get("inlined")]
    counts = collections.Counter(plain(each["symbol"]) for each in functions)
    return {plain(each["symbol"]): each["total_percent"] for each in functions
            if counts[plain(each["symbol"])] == 1}


def perf_totals(data: pathlib.Path) -> tuple[dict[str, float], float]:
    """Each function's total share, and the share of stacks that perf cut short of main's caller."""
    script = finish(start("perf", "script", "-i", data, "-F", "ip,sym", "--no-inline",
                          "--max-stack", DEEPEST_STACK)).output
    stacks = [{plain(symbol) for symbol in re.findall(r"^\s*[0-9a-f]+ (.*)$", sample, re.M)}
              for sample in script.split("\n\n") if sample.strip()]
    counts = collections.Counter(name for stack in stacks for name in stack
                                 if not STARTS_THREAD.match(name))
    cut = sum(not any(map(STARTS_THREAD.match, stack)) for stack in stacks)
    return ({name: 100 * count / len(stacks) for name, count in counts.items()},
            100 * cut / len(stacks))


def verdict(met: bool) -> str:
    return "" if met else " MISSED"


def compare(ptop: str, name: str, seconds: int, frequency: int, folder: pathlib.Path) -> None:
    data = folder / "perf.data"
    with PROGRAMS[name](folder) as target:
        common = ["-e", "cpu-clock", "-F", frequency, "-p", target.pid]
        profilers = [start(ptop, "profile", "-g", "--format", "json", *common),
                     start("perf", "record", "-q", "-N", "-m", "8M", "-o", data, "--call-graph",
                           f"dwarf,{STACK_BYTES}", *common)]
        for profiler in profilers:
            wait_for_rings(profiler)
        target.go()
        time.sleep(seconds)
        for profiler in profilers:
            profiler.send_signal(signal.SIGINT)
        ours, recorded = map(finish, profilers)
    # Inlines would make perf start addr2line, and take many times as long.
    report = finish(start("perf", "report", "-q", "-i", data, "--stdio", "--children", "-g", "none",
                          "--no-inline", "--sort", "sym", "--max-stack", DEEPEST_STACK))
    profile = json.loads(ours.output)
    own = own_totals(profile)
    theirs, cut = perf_totals(data)
    gaps = {symbol: own[symbol] - theirs[symbol] for symbol in own.keys() & theirs.keys()
            if max(own[symbol], theirs[symbol]) >= 1}
    worst = max(gaps, key=lambda symbol: abs(gaps[symbol]))
    # Any function may be missing from the stacks that perf cut.
    unexplained = max(0, *(max(-gap, gap - cut) for gap in gaps.values()))
    whole = 100 * profile["whole_stacks"]
    perf_seconds = recorded.cpu_seconds + report.cpu_seconds
    ratio = ours.cpu_seconds / perf_seconds
    print(f"| {name} | {profile['samples']:,} ({profile['lost']} lost) "
          f"| {whole:.1f}%, {100 - cut:.1f}%{verdict(whole >= LEAST_WHOLE)} "
          f"| {len(gaps)} | {gaps[worst]:+.1f} ({worst}) "
          f"| {unexplained:.1f}{verdict(unexplained <= MOST_POINTS)} "
          f"| {ours.cpu_seconds:.2f}, {perf_seconds:.2f} "
          f"| {ratio:.3f}{verdict(ratio <= MOST_CPU_RATIO)} "
          f"| {ours.megabytes:.0f}, {max(recorded.megabytes, report.megabytes):.0f} "
          f"| {ours.blocks * 512 / 1e6:.0f}, {data.stat().st_size / 1e6:.0f} |", flush=True)
    data.unlink()


def compare_all(ptop: str, names: list[str], seconds: int, frequency: int) -> None:
    print("Pairs are ptop's and perf's. The gap is the largest in a function's total share.\n\n"
          "| program | samples | whole | functions | gap in points | beyond perf's cut stacks "
          "| CPU s | ratio | peak MB | MB on disk |\n"
          "|---|--:|--:|--:|---|--:|--:|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for name in names:
            compare(ptop, name, seconds, frequency, pathlib.Path(folder))


def soak(ptop: str, seconds: int) -> None:
    """The load is a tenth of a CPU, sampled so often that it gives a busy CPU's stacks."""
    with running(["/usr/bin/python3", "-c", PYTHON, "9"]) as load:
        profiler = start(ptop, "profile", "-g", "-F", 10 * FREQUENCY, "--format", "json", "-p",
                         load.pid)
        resident = []
        for _ in range(10):
            time.sleep(seconds / 10)
            pages = pathlib.Path(f"/proc/{profiler.pid}/statm").read_text().split()[1]
            resident.append(int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20)
        profiler.send_signal(signal.SIGINT)
        result = finish(profiler)
    growth = resident[-1] / resident[len(resident) // 2 - 1]
    print("resident MB after each tenth:", *(f"{each:.1f}" for each in resident))
    print(f"{json.loads(result.output)['samples']:,} samples; the second half grew by "
          f"{100 * (growth - 1):.1f}%{verdict(growth <= MOST_GROWTH)}; "
          f"the report took it to {result.megabytes:.0f} MB")
