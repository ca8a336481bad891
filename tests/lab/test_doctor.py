"""Working, absent and silent counters on a real PMU driver."""

import pytest

from support.programs import rows, total


def status_of(report):
    return {event["event"]: event["status"] for event in report["events"]}


def test_working_absent_and_silent_counters(lab):
    report, *frames = lab.json("""
        ptop doctor --json
        ptop --format json -d 100 --screen stalls -- workload loop=10000000
        ptop --format json -d 100 -e r1234,r08 -- workload loop=10000000""", "--cpu", "neoverse-n1")
    assert status_of(report).items() >= {
        "cycles": "ok", "instructions": "ok", "branch-misses": "not_supported",
        "stalled-cycles-frontend": "reads_zero", "page-faults": "ok"}.items()
    assert (report["counters_at_once"], report["wakeup_events_0"]) == (7, "half_full")
    stalls, raw = rows(frames)
    assert stalls["metric_status"]["frontend_stalls"] == "unreliable"
    assert stalls["metrics"]["ipc"] == pytest.approx(0.5, abs=0.005)
    assert [counter["status"] for counter in raw["counters"].values()] == ["unreliable", "exact"]


def test_a_pmu_with_no_instructions_event(lab):
    [report] = lab.json("! ptop doctor --json", "--shift", "off")
    assert status_of(report).items() >= {"cycles": "ok", "instructions": "not_supported"}.items()
    assert "instructions" in report["verdict"]


def test_each_paranoid_level(lab):
    reports = lab.json("""
        for level in -1 0 1 2 3; do
            echo $level >/proc/sys/kernel/perf_event_paranoid
            su nobody -c 'ptop doctor --json' || true
        done""")
    assert [status_of(report)["cycles"] for report in reports] == ["ok"] * 4 + ["denied"]
    assert [report["views"]["cpus"] for report in reports] == ["all"] * 2 + ["none"] * 3
    assert [report["advice"][0].split("=")[-1] if report["advice"] else None
            for report in reports] == [None, None, "0", "0", "2"]


def test_a_changed_sysctl_is_followed(lab):
    lines = lab.json("""
        su nobody -c 'exec ptop doctor --json --watch' >doctor & doctor=$!
        su nobody -c 'exec ptop --format json -d 0.5 -- workload wake=100' >frames & ptop=$!
        until [ -s doctor ] && [ -s frames ]; do sleep 0.1; done
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        until grep -q '"ipc":"exact"' frames && grep -q '"after":"ok"' doctor; do sleep 0.1; done
        kill $doctor $ptop; wait; cat doctor frames""")
    changes = [change for line in lines for change in line.get("changes", [])]
    assert {"what": "cycles", "before": "denied", "after": "ok"} in changes
    screens = [line["screen"] for line in lines if "screen" in line]
    assert (screens[0], screens[-1]) == ("software", "overview")


def test_a_group_that_never_runs_is_split(lab):
    events = "{" + ",".join(["instructions:u"] * 7) + "}"
    found = rows(lab.json(f"ptop --format json -d 100 -e '{events}' -- workload loop=300000000"))
    for name in found[0]["counters"]:
        assert total(found, name) == pytest.approx(6e8, rel=0.01)
