"""`ptop profile` on the lab's PMU, where the loops run at an IPC of exactly 0.5."""

import json
import re

import pytest

from support.profiles import assert_split, perf_shares, share
from support.terminal import Screen, Stream

JSON = "ptop profile --format json"
AS_NOBODY = "su nobody -s /bin/sh -c"
SYSCTL = "echo {} >/proc/sys/kernel/{}"
RUNNING = "hot-spots split=60 & sleep 0.1; {} $!; kill $!"
FULL_PMU = "perf stat -a -o /dev/null -e '{" + ",".join(7 * ["cycles"]) + "}'"
JOBS = {
    "example": "example-samples",
    "command": f"{JSON} hot-spots split=0.4",
    "children": f"{JSON} hot-spots thread=split=0.2 fork=split=0.2 join",
    "thread": RUNNING.format(f"{JSON} --duration 0.4 -t"),
    "table": RUNNING.format("ptop profile -g --duration 0.4 -p"),
    "faults": f"{JSON} -e page-faults hot-spots faults=20000",
    "vdso": f"{JSON} hot-spots clock=0.05",
    "perf": "ptop profile --format perf hot-spots split=0.4 | perf report -i - --stdio --sort sym",
    "starved": f"{FULL_PMU} {JSON} -e cycles hot-spots other=0.1",
    "level 3": f"{AS_NOBODY} 'ptop profile true'",
    "level 2": SYSCTL.format(2, "perf_event_paranoid")
    + f"; {AS_NOBODY} 'ulimit -l 0; {JSON} hot-spots split=0.4'",
    "library": "library-sampler",
    "hidden": SYSCTL.format(1, "perf_event_paranoid") + "; " + SYSCTL.format(2, "kptr_restrict")
    + f"; {AS_NOBODY} '{JSON} hot-spots calls=0.1'",
    "few pages": SYSCTL.format(8, "perf_event_mlock_kb")
    + f"; {AS_NOBODY} 'ulimit -l 0; {JSON} -F 1000 hot-spots split=0.4'",
    "limited": SYSCTL.format(1000, "perf_event_max_sample_rate") + f"; {JSON} hot-spots other=0.1",
    "throttled": f"{JSON} -c 20000 hot-spots other=0.1",
}


@pytest.fixture(scope="module")
def outputs(lab):
    return lab.outputs(JOBS)


def test_the_sampler(outputs):
    assert "[  PASSED  ] 11 test(s)" in outputs["library"], outputs["library"]
    assert re.match(r"long loop: [1-9]\d+ cycles samples", outputs["example"])


@pytest.mark.parametrize("job", ["command", "children", "thread", "level 2", "few pages"])
def test_a_70_30_split_on_cycles(outputs, job):
    result = json.loads(outputs[job])
    assert (result["event"], result["status"]) == ("cycles", "exact"), result
    assert result.get("mode") == ("user" if job == "level 2" else None)
    assert_split(result)


@pytest.mark.parametrize("job", ["command", "thread", "level 2"])
def test_each_functions_ipc(outputs, job):
    for function in json.loads(outputs[job])["functions"][:2]:
        assert function["ipc"] == pytest.approx(0.5, abs=0.01)


def test_the_table_has_ipc_and_callers(outputs):
    assert re.search(r"% +\d+ +~0\.50 +hot-spots +seventy\n.*<- split <- run_step",
                     outputs["table"]), outputs["table"]


def test_faults_and_the_vdso(outputs):
    assert share(json.loads(outputs["faults"]), "touch_pages") > 97
    assert share(json.loads(outputs["vdso"]), object="[vdso]") > 20


def test_perf_reads_samples_of_cycles(outputs):
    shares = perf_shares(outputs["perf"])
    assert "of event 'cycles'" in outputs["perf"]
    assert abs(shares["seventy"] - 70) <= 3 and abs(shares["thirty"] - 30) <= 3


def test_a_full_pmu_is_not_taken_for_an_idle_process(outputs):
    result = json.loads(outputs["starved"])
    assert (result["status"], result["samples"]) == ("not_counted", 0)


def test_what_the_kernel_withholds_is_explained(outputs):
    assert "perf_event_paranoid is 3" in outputs["level 3"]
    hidden = json.loads(outputs["hidden"])
    assert share(hidden, "[kernel]") > 20 and "kptr_restrict" in str(hidden["notes"])
    limited = json.loads(outputs["limited"])
    assert limited["frequency"] == 1000 and "max_sample_rate" in str(limited["notes"])
    throttled = json.loads(outputs["throttled"])
    assert throttled["throttled"] > 0 and throttled["status"] == "partial"


def screens_of(output):
    screen = Screen(120, 30)
    stream = Stream(screen)
    for at in range(0, len(output), 64):
        stream.feed(output[at:at + 64])
        yield "\n".join(screen.display)


@pytest.mark.parametrize("engine", ["task", "switch"])
@pytest.mark.parametrize("pairs, mark", [(1, ""), (3, "~")], ids=["room", "full"])
def test_the_pane_shares_the_pmu_with_the_counting(lab, engine, pairs, mark):
    events = ",".join(pairs * ["{cycles,instructions}"])
    output = lab(f"""
        hot-spots split=100 &
        (sleep 3; printf '\\r'; sleep 0.5; printf '\\r'; sleep 3; printf q) |
            on-terminal 120 30 ptop --engine {engine} -o cpu -e '{events}'""")
    *_, last = (text for text in screens_of(output)
                if "samples of cycles, 0 lost" in text and "in /bin/hot-spots" in text)
    shares = dict((name, float(percent)) for percent, name
                  in re.findall(r"([\d.]+)% [ |]*[\d,]+ +~0\.50 +(\w+)", last))
    assert abs(100 * shares["thirty"] / (shares["seventy"] + shares["thirty"]) - 30) <= 3, last
    assert re.search(rf"^ +all .* {mark}0\.50", last, re.M), last
