"""Runs `ptop profile`, and reads its results and perf's."""

import json
import os
import re
import subprocess
import time
from xml.etree import ElementTree

# User mode, so that a loaded machine's interrupts and switches take no share.
CLOCK = ("-e", "cpu-clock:u")
HOSTILE_NAME = "</text>]]><script>window.hit=1</script>\" onclick='window.hit=2' &amp;"


def profile(ptop, *arguments, **options):
    return json.loads(ptop.run("profile", "--format", "json", *arguments, **options).stdout)


def share(result, symbol=None, **wanted):
    wanted.update({"symbol": symbol} if symbol else {})
    return sum(function["percent"] for function in result["functions"]
               if all(function.get(key) == value for key, value in wanted.items()))


def samples(result, symbol):
    return sum(function["samples"] for function in result["functions"]
               if function["symbol"] == symbol)


def assert_split(result, seventy="seventy", thirty="thirty"):
    assert abs(share(result, seventy) - 70) <= 3, result
    assert abs(share(result, thirty) - 30) <= 3, result


def attach(ptop, *arguments, **options):
    """Starts `ptop profile`, and returns once it is waiting for samples."""
    process = ptop.start("profile", *arguments, **options)
    end = time.monotonic() + 30
    while not is_sampling(process.pid):
        assert process.poll() is None and time.monotonic() < end
        time.sleep(0.01)
    return process


def is_sampling(pid):
    """It has rings, and has gone to sleep twice in a row with no new descriptors."""
    def state():
        with open(f"/proc/{pid}/stat") as stat, open(f"/proc/{pid}/maps") as maps:
            asleep = stat.read().rsplit(") ", 1)[1][0] == "S"
            return asleep and "[perf_event]" in maps.read() and len(os.listdir(f"/proc/{pid}/fd"))

    before = state()
    time.sleep(0.15)
    return before and before == state()


def result_of(process):
    result = json.loads(process.line())
    assert process.wait(30) == 0
    return result


def perf_shares(report):
    """From `perf report --stdio --sort sym`."""
    return {symbol: float(percent) for percent, symbol
            in re.findall(r"^ +([\d.]+)% +\[[.k]\] (\S+)", report, re.M)}


def flame_frames(svg):
    return [{"name": frame.findtext("{*}text"), "width": float(frame.get("width").rstrip("%")),
             **{key: int(frame.get(f"data-{key}")) for key in ("depth", "start", "end")}}
            for frame in ElementTree.fromstring(svg).findall(".//*[@class='frame']")]


def with_name(hot_spots, name, path):
    """A copy of the workload in which `other` has that name."""
    subprocess.run(["objcopy", "--strip-debug", f"--redefine-sym=other={name}", hot_spots.path,
                    path], check=True)
    return path
