"""The switch engine and the cgroups view on a real PMU driver, arm64 and Linux 6.1."""

import pytest

from support.programs import rows, statuses, total


def test_two_rivals_get_their_own_instructions_under_multiplexing(lab):
    events = ",".join(["{cycles:u,instructions:u}"] * 8)
    frames = lab.json(f"ptop --engine switch --format json -d 100 -e '{events}' -- workload "
                      "fork=name=small+loop=500000000 fork=name=large+loop=1000000000 join")
    for name, known in ("small", 1e9), ("large", 2e9):
        [row] = rows(frames, command=name)
        for event, counter in row["counters"].items():
            assert counter["status"] == "scaled"
            assert counter["value"] == pytest.approx(known * (2 if "cycles" in event else 1), 0.02)


def test_without_multiplexing_counts_are_exact(lab):
    [row] = rows(lab.json("ptop --engine switch --format json -d 100 -e instructions:u -- "
                          "workload fork=name=child+loop=50000000 join"), command="child")
    assert row["counters"]["instructions:u"]["status"] == "exact"
    assert row["counters"]["instructions:u"]["value"] == pytest.approx(1e8, rel=1e-4)


def test_work_on_a_cpu_that_comes_and_goes(lab):
    frames = lab.json("""
        online=/sys/devices/system/cpu/cpu1/online
        echo 0 >$online
        ptop --engine switch --format json -d 0.3 -e page-faults -- sh -c "
            echo 1 >$online; sleep 1; workload pin=1 name=first faults=3000
            echo 0 >$online; sleep 1; echo 1 >$online; sleep 1
            workload pin=1 name=second faults=3000" """, "--cpus", 2, "--shift", "off")
    for name in "first", "second":
        assert 3000 <= total(rows(frames, command=name), "page-faults") < 3200
        assert rows(frames, command=name)[-1]["exited"]


V1 = """umount /sys/fs/cgroup; mount -t tmpfs none /sys/fs/cgroup; mkdir /sys/fs/cgroup/top
        mount -t cgroup -o {} none /sys/fs/cgroup/top; top=/sys/fs/cgroup/top"""


@pytest.mark.parametrize("mounts, engines", [
    ("top=/sys/fs/cgroup", "task switch"),
    (V1.format("perf_event"), "task switch"),
    (V1.format("perf_event") + "; mkdir $top/../v2; mount -t cgroup2 none $top/../v2",
     "task switch"),
    (V1.format("cpu,cpuacct"), "switch"),
], ids=["v2", "v1", "mixed", "v1-without-perf_event"])
def test_cgroups_on_each_kind_of_mount(lab, mounts, engines):
    frames = lab.json(f"""
        {mounts}
        mkdir -p $top/a/b
        [ ! -e $top/a/cgroup.subtree_control ] || echo +pids >$top/a/cgroup.subtree_control
        for engine in {engines}; do
            ptop --engine $engine --view cgroups --format json -d 100 -e instructions:u -- \\
                sh -c "echo 0 >$top/a/b/cgroup.procs; exec workload loop=100000000"
        done""")
    assert [frame["engine"] for frame in frames] == engines.split()
    for frame in frames:
        for path in "/a", "/a/b":
            found = rows([frame], cgroup=path)
            assert total(found, "instructions:u") == pytest.approx(2e8, rel=0.01)
            assert statuses(found, "instructions:u") == {"exact"}
            assert found[0]["metrics"]["cpu"] > 50
