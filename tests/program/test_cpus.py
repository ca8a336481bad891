"""Per-CPU groups on the simulated PMU."""

import pytest

from support.programs import rows, statuses

CPUS = ("--view", "cpus", "-d", "0.1")


@pytest.fixture
def online(scratch):
    (scratch / "proc").mkdir()

    def write(*numbers):
        (scratch / "proc/new").write_text("".join(f"cpu{n} 1 0 1 1 0 0 0 0\n" for n in numbers))
        (scratch / "proc/new").replace(scratch / "proc/stat")
    return write


def test_each_online_cpu_has_its_own_ratios(sim, scratch, online):
    online(0, 2, 7)
    sim.scenario(f"root {scratch}", "rate cpu7 instructions 1.5")
    found = rows(sim.frames(*CPUS, "-n", "1"))
    assert {row["cpu_id"]: round(row["metrics"]["ipc"], 3) for row in found} == {0: 2, 2: 2, 7: 0.5}
    assert all(row["kind"] == "cpu" and "pid" not in row for row in found)


@pytest.mark.parametrize("events", ["cycles", "{cycles,instructions}"])
def test_a_cpu_that_left_between_ticks_is_marked_and_reopened(sim, scratch, online, events):
    online(0, 1)
    sim.scenario(f"root {scratch}")
    stream = sim.stream(*CPUS, "-e", events)
    stream.frame()
    sim.scenario(f"root {scratch}", "offline 1")
    away = stream.frames_to_now() + stream.frames_to_now()
    assert rows(away, cpu_id=1)[-1]["counters"]["cycles"]["value"] is None
    sim.scenario(f"root {scratch}")
    stream.frames_until(lambda frame: statuses(rows([frame], cpu_id=1), "cycles") == {"exact"})
    assert statuses(rows(away, cpu_id=0), "cycles") == {"exact"}


def test_an_offline_cpu_has_no_row(sim, scratch, online):
    online(0, 1)
    sim.scenario(f"root {scratch}")
    stream = sim.stream(*CPUS)
    stream.frame()
    online(0)
    assert [row["cpu_id"] for row in stream.frames_to_now()[-1]["rows"]] == [0]


def test_an_ordinary_user_has_load_and_no_counters(sim):
    sim.scenario("paranoid 2")
    row = rows(sim.frames("--view", "cpus", "-d", "0.3", "--screen", "overview", "-n", "1"))[0]
    assert row["metric_status"]["ipc"] == "denied" and 0 <= row["metrics"]["cpu"] <= 100.001
