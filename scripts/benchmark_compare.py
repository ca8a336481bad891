"""Measures how often `ptop compare` is right, and what it adds to a run, beside hyperfine.

The part `load` makes a load that comes and goes. The part `quiet` needs an idle machine, takes
under two minutes, and includes the part `overhead`.
"""

import argparse
import contextlib
import json
import math
import os
import pathlib
import random
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from typing import Any, Iterator, NamedTuple

ROUNDS = 20
T_CRITICAL = 2.024  # Student's t at 95%, for hyperfine's two blocks of 20 runs
LOAD_SECONDS = 0.15  # the mean time for which the load stays, and stays away


class Interval(NamedTuple):
    low: float
    high: float

    def holds(self, ratio: float) -> bool:
        return self.low <= ratio <= self.high


class Bench:
    def __init__(self, build: pathlib.Path):
        self.ptop = str(build / "ptop")
        self.workload = str(build / "tests/workload")

    def compare(self, *arguments: str) -> Any:
        return json.loads(subprocess.check_output(
            [self.ptop, "compare", "--format", "json", *arguments], stderr=subprocess.DEVNULL))

    def work(self, turns: float) -> str:
        return f"{self.workload} loop={round(turns)}"

    def pair(self, seconds: float, ratio: float) -> tuple[str, str]:
        """Two commands whose times have that ratio, with the start of the process allowed for."""
        trial = 20_000_000
        start, whole = (each["measures"]["cpu_time"]["median"] for each in self.compare(
            "--rounds", "30", self.work(1), self.work(trial))["commands"])
        per_turn = (whole - start) / trial
        return (self.work((seconds - start) / per_turn),
                self.work((seconds * ratio - start) / per_turn))

    def our_interval(self, commands: tuple[str, str]) -> Interval:
        result = self.compare("--rounds", str(ROUNDS), "--warmup", "1", *commands)
        wall_time = result["commands"][1]["measures"]["wall_time"]
        return Interval(wall_time["low"], wall_time["high"])


def hyperfine(runs: int, *commands: str) -> list[list[float]]:
    with tempfile.NamedTemporaryFile() as results:
        subprocess.run(["hyperfine", "-N", "--style", "none", "--warmup", "1", "--runs", str(runs),
                        "--export-json", results.name, *commands], check=True,
                       stderr=subprocess.DEVNULL)
        return [each["times"] for each in json.load(results)["results"]]


def their_interval(commands: tuple[str, str]) -> Interval:
    """hyperfine gives no interval, so this is the usual t interval on its runs."""
    before, after = ([math.log(t) for t in times] for times in hyperfine(ROUNDS, *commands))
    step = statistics.mean(after) - statistics.mean(before)
    half = T_CRITICAL * math.sqrt(
        (statistics.variance(before) + statistics.variance(after)) / ROUNDS)
    return Interval(math.exp(step - half), math.exp(step + half))


@contextlib.contextmanager
def changing_load(bench: Bench) -> Iterator[None]:
    spinners = [subprocess.Popen([bench.workload, "spin=86400"]) for _ in os.sched_getaffinity(0)]
    over = threading.Event()

    def switch() -> None:
        chance = random.Random(1)
        running = True
        while not over.wait(chance.expovariate(1 / LOAD_SECONDS)):
            running = not running
            for spinner in spinners:
                spinner.send_signal(signal.SIGCONT if running else signal.SIGSTOP)

    thread = threading.Thread(target=switch)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def count_covered(bench: Bench, ratio: float, trials: int) -> tuple[int, int]:
    commands = bench.pair(0.003, ratio)
    with changing_load(bench):
        held = [(bench.our_interval(commands).holds(ratio), their_interval(commands).holds(ratio))
                for _ in range(trials)]
    return sum(ours for ours, _ in held), sum(theirs for _, theirs in held)


def under_load(bench: Bench, trials: int) -> None:
    ours, theirs = (trials - held for held in count_covered(bench, 1, trials))
    print(f"A command differed from itself in {ours} of {trials} comparisons, and with hyperfine "
          f"in {theirs} (at most 5%: {verdict(ours <= 0.05 * trials)})", flush=True)
    ours, theirs = count_covered(bench, 1.05, trials)
    print(f"The interval held a true ratio of 1.05 in {ours} of {trials}, and with hyperfine in "
          f"{theirs} (at least 93%: {verdict(ours >= 0.93 * trials)})", flush=True)


def small_change(bench: Bench) -> None:
    commands = bench.pair(0.05, 1.03)
    found, longest = 0, 0.0
    for _ in range(10):
        start = time.monotonic()
        found += bench.compare("--duration", "9", *commands)["commands"][1]["verdict"] == "higher"
        longest = max(longest, time.monotonic() - start)
    print(f"3% more work in 50 ms was found in {found} of 10 tries, the longest of {longest:.1f} s "
          f"(9 within 10 s: {verdict(found >= 9 and longest <= 10)})", flush=True)


def overhead(bench: Bench) -> None:
    """The two take turns in batches. Software events are counted, and hardware events are not."""
    runs = 200
    batches = []
    for _ in range(15):
        start = time.perf_counter()
        result = bench.compare("--rounds", str(runs // 2), "--warmup", "0",
                               "-e", "page-faults,context-switches", "/bin/true", "/bin/true")
        middle = time.perf_counter()
        [times] = hyperfine(runs - 1, "/bin/true")
        batches.append((result["commands"][0]["measures"]["wall_time"]["median"],
                        statistics.median(times), (middle - start) / runs,
                        (time.perf_counter() - middle) / runs))
    ours, theirs, our_whole, their_whole = (1e6 * statistics.median(each) for each in zip(*batches))
    print(f"The time measured for /bin/true: {ours:.0f} us, hyperfine -N {theirs:.0f} us, "
          f"ratio {ours / theirs:.2f} (at most 1: {verdict(ours <= theirs)})")
    print(f"With the untimed work between runs: {our_whole:.0f} us, hyperfine -N "
          f"{their_whole:.0f} us, ratio {our_whole / their_whole:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark-compare", description=__doc__)
    parser.add_argument("build", type=pathlib.Path, help=argparse.SUPPRESS)
    parser.add_argument("--part", choices=["load", "quiet", "overhead"], help="only this part")
    parser.add_argument("--trials", type=int, default=200, help="comparisons under load (200)")
    options = parser.parse_args()
    bench = Bench(options.build)
    if options.part != "load":
        overhead(bench)
    if options.part in (None, "quiet"):
        small_change(bench)
    if options.part in (None, "load"):
        under_load(bench, options.trials)


if __name__ == "__main__":
    main()
