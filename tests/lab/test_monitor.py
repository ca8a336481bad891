"""The kernel's own PMU driver, scheduling and multiplexing, on an emulated Arm core.

At two cycles for each instruction, IPC is 0.50 whatever runs.
"""

import re

import pytest

from support.programs import rows, statuses, total
from support.terminal import Screen, Stream

PAIR = "{cycles,instructions}"


def test_eight_multiplexed_groups_scale_to_the_true_count(lab):
    events = ",".join(["{cycles:u,instructions:u}"] * 8)
    found = rows(lab.json(f"ptop --engine task --format json -d 100 -e '{events}' -- "
                          "workload loop=1000000000"))
    for suffix in ["", *(f"#{n}" for n in range(2, 9))]:
        assert total(found, "instructions:u" + suffix) == pytest.approx(2e9, rel=0.01)
        counter = found[0]["counters"]["cycles:u" + suffix]
        assert counter["status"] == "scaled"
        assert counter["coverage"] == pytest.approx(0.375, abs=0.02)
    assert found[0]["metrics"]["ipc"] == pytest.approx(0.5, abs=0.005)


def test_the_overview_counts_what_the_pmu_has(lab):
    [row] = rows(lab.json("ptop --format json -d 100 -- workload loop=100000000"))
    assert row["metrics"]["ipc"] == pytest.approx(0.5, abs=0.005)
    assert row["metric_status"] == {"cpu": "exact", "ipc": "exact", "branch_miss": "not_supported",
                                    "cache_miss": "not_supported", "wasted": "exact"}


def test_root_sees_ipc_for_tasks_and_cpus_on_the_screen(lab):
    output = lab(f"""
        workload name=looper spin=100 &
        (sleep 5; printf '\\t'; sleep 3; printf q) |
            on-terminal 120 30 ptop --engine task -e '{PAIR},{PAIR},{PAIR}'""")
    screen = Screen(120, 30)
    stream = Stream(screen)
    seen = set()
    for at in range(0, len(output), 32):
        stream.feed(output[at:at + 32])
        seen.update(screen.display)
    assert any(re.search(r"root .* ~0\.50!.* looper", line) for line in seen)
    assert any(re.search(r"^ +0\[.*\] ~0\.50", line) for line in seen)
    assert any(re.search(r"^ +0 +[\d.]+ .* ~0\.50", line) for line in seen)


@pytest.mark.parametrize("events", ["cycles", PAIR])
def test_cpu_hotplug(lab, events):
    frames = lab.json(f"""
        ptop --format json --view cpus -d 0.5 -e '{events}' >frames & ptop=$!
        frames() {{
            end=$(($(wc -l <frames) + $1))
            while [ $(wc -l <frames) -lt $end ]; do sleep 0.1; done
        }}
        online=/sys/devices/system/cpu/cpu1/online
        frames 1; echo 0 >$online; frames 2; echo 1 >$online; frames 3
        kill -STOP $ptop; echo 0 >$online; echo 1 >$online; sleep 1; kill -CONT $ptop; frames 3
        kill $ptop; wait; cat frames""", "--cpus", 3)
    story = "".join(rows([frame], cpu_id=1)[0]["counters"]["cycles"]["status"][0]
                    if rows([frame], cpu_id=1) else "-" for frame in frames)
    # exact, gone, unmonitored as it returns, exact; then marked for the trip between two ticks.
    assert re.fullmatch("e+[pu]?-+u+e+[pu]+e+", story)
    assert statuses(rows(frames, cpu_id=2), "cycles") == {"exact"}


def test_each_paranoid_level_as_an_ordinary_user(lab):
    frames = lab.json("""
        for level in -1 0 1 2 3; do
            echo $level >/proc/sys/kernel/perf_event_paranoid
            su nobody -c 'ptop --format json -d 100 -e instructions,cs -- workload naps=50'
            su nobody -c 'ptop --format json -d 0.1 -n 1 -e instructions --view cpus'
        done""")
    tasks = [frame["rows"][0]["counters"] for frame in frames[::2]]
    cpus = [frame["rows"][0]["counters"]["instructions"]["status"] for frame in frames[1::2]]
    assert [(task["instructions"]["status"], task["instructions"].get("mode"))
            for task in tasks] == [("exact", None)] * 3 + [("exact", "user"), ("denied", None)]
    assert cpus == ["exact"] * 2 + ["denied"] * 3
    assert [task["cs"].get("source") for task in tasks] == [None] * 3 + ["proc"] * 2
    assert all(50 <= task["cs"]["value"] < 100 for task in tasks)


def test_short_lived_work_is_the_machines_remainder(lab):
    frames = lab.json("""
        workload repeat=100000:join+fork=spin=0.003 &
        ptop --format json --engine task -n 2""")
    assert rows(frames[1:], kind="unattributed")[0]["metrics"]["cpu"] > 30
