"""The known answers of the x86 lab, as docs/labs.md lists them."""

import collections

import pytest

EVENTS = ["cycles", "instructions", "branches", "branch-misses", "cache-references", "cache-misses"]
TOPDOWN = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"]

# Events in 10,000 instructions, then issue slots and their shares in percent.
Core = collections.namedtuple("Core", "events slots shares")
BIG = (8000, 10000, 2000, 40, 100, 25)
ZEN = (6250, 10000, 1800, 54, 400, 60)
CORES = {
    "skylake": Core(BIG, 32000, (40, 10, 20, 30)),
    "icelake": Core(BIG, 40000, (40, 10.2, 20, 29.8)),
    "sapphirerapids": Core(BIG, 48000, (40, 10.2, 20, 29.8)),
    "alderlake": Core(BIG, 48000, (40, 10.2, 20, 29.8)),
    "zen": Core(ZEN, 37500, (35, 5, 25, 30)),
    "zen5": Core(ZEN, 50000, (35, 5, 25, 30)),
}
E_CORE = Core((20000, 10000, 1000, 80, 200, 120), 100000, (15, 5, 30, 50))

# What each phase multiplies cycles, branch misses and cache misses by.
PHASES = [(1, 1, 1), (0.8, 0.5, 0.4), (2, 4, 0.8), (4, 2, 1.6)]


def ratios(counts):
    return {"ipc": counts["instructions"] / counts["cycles"],
            "branch_miss": 100 * counts["branch-misses"] / counts["branches"],
            "cache_miss": 100 * counts["cache-misses"] / counts["cache-references"]}


def known(model, *parts):
    """Every ratio of some work on two CPUs. A part is a CPU, a phase and a weight."""
    counts = collections.Counter()
    for cpu, phase, weight in parts:
        core = E_CORE if model == "alderlake" and cpu else CORES[model]
        time, branch, cache = PHASES[phase]
        for event, rate, factor in zip(EVENTS, core.events, (time, 1, 1, branch, 1, cache)):
            counts[event] += weight * rate * factor
        counts["slots"] += weight * core.slots * time
        for name, share in zip(TOPDOWN, core.shares):
            counts[name] += weight * core.slots * time * share
    return {**ratios(counts), **{name: counts[name] / counts["slots"] for name in TOPDOWN}}


def assert_near(found, expected, tolerance, what):
    assert found, what
    assert found == pytest.approx({name: expected[name] for name in found}, rel=tolerance), what
