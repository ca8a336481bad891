"""`ptop profile --format perf`, read by the real perf."""

import collections
import os
import struct
import subprocess

import pytest

from support.profiles import CLOCK, attach, perf_shares, result_of, share
from support.programs import needs_perf

PERF = ("--format", "perf")
REPORT = ("report", "--stdio", "--no-children", "-g", "none", "--sort", "sym")
HEADER_ATTR, MMAP2, COMM, SAMPLE = 64, 10, 3, 9


def perf(*arguments, **options):
    result = subprocess.run(["perf", *map(str, arguments)], capture_output=True, timeout=120,
                            env={**os.environ, "LC_ALL": "C", "DEBUGINFOD_URLS": ""}, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()


def records(stream):
    at = 16
    while at < len(stream):
        kind, _, size = struct.unpack_from("IHH", stream, at)
        yield kind, stream[at + 8:at + size]
        at += size


def test_the_attribute_and_its_ids_come_first_then_names_mappings_and_samples(
        ptop, hot_spots, scratch):
    target = hot_spots.start("thread=other=60", "say", "other=60")
    ptop.run("profile", *PERF, *CLOCK, "-p", target.said(), "--duration", 0.3,
             "--output", scratch / "data")
    stream = (scratch / "data").read_bytes()
    assert struct.unpack_from("QQ", stream) == (0x32454c4946524550, 16)
    [(kind, attribute), *rest] = records(stream)
    [size] = struct.unpack_from("I", attribute, 4)
    ids = {number for number, in struct.iter_unpack("Q", attribute[size:])}
    assert kind == HEADER_ATTR and ids
    assert {struct.unpack_from("Q", body)[0] for kind, body in rest if kind == SAMPLE} <= ids
    kinds = [kind for kind, _ in rest]
    assert kinds.index(COMM) < kinds.index(MMAP2) < kinds.index(SAMPLE)


@needs_perf
@pytest.mark.parametrize("callers", [(), ("--call-graph", "fp", "-F", 4000)],
                         ids=["flat", "callers"])
def test_perf_agrees_on_the_same_run_from_a_file_and_a_pipe(ptop, hot_spots, symbols, scratch,
                                                            callers):
    target = hot_spots.start("say", "wait", "thread=other=0.3", "fork=split=0.7", "join")
    pid, data = target.said(), scratch / "data"
    ours = attach(ptop, "--format", "json", *CLOCK, "-p", pid)
    theirs = attach(ptop, *PERF, *CLOCK, *callers, "-p", pid, "--output", data)
    target.go()
    result = result_of(ours)
    assert theirs.wait(30) == 0
    for source, options in (data, {}), ("-", {"input": data.read_bytes()}):
        shares = perf_shares(perf(*REPORT, "-i", source, **options))
        lines = perf("script", "-G", "-F", "comm,event,ip,sym", "-i", source, **options)
        counts = collections.Counter(tuple(line.split()[i] for i in (0, 1, -1))
                                     for line in lines.splitlines())
        for symbol in "seventy", "thirty", "other":
            assert abs(shares[symbol] - share(result, symbol)) < 2
            assert 100 * counts["hot-spots", "cpu-clock:u:", symbol] / sum(
                counts.values()) == pytest.approx(shares[symbol], abs=0.01)


@needs_perf
def test_perf_reads_a_command_live_with_its_callers(ptop, hot_spots):
    sampler = ptop.start("profile", *PERF, "-e", "page-faults:u", "-c", 1, "-g", hot_spots.path,
                         "say", "faults=700", stderr=subprocess.PIPE)
    stacks = perf("script", "-F", "ip,sym", "-i", "-", stdin=sampler.stdout).split("\n\n")
    assert 700 <= sum("touch_pages" in stack and " main" in stack for stack in stacks) <= 702
    assert sampler.wait(30) == 0


def test_it_is_not_written_to_a_terminal(ptop, terminal):
    screen = terminal(ptop, "profile", *PERF, "true")
    assert screen.wait() == 2 and "not for a terminal" in screen.text
