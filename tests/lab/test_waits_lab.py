"""The time budget on older kernels and on arm64, whose system calls and quotas differ."""

import pytest

from support.programs import rows

SCRIPT = """
    echo +cpu >/sys/fs/cgroup/cgroup.subtree_control; mkdir /sys/fs/cgroup/slow
    echo 2500 50000 >/sys/fs/cgroup/slow/cpu.max
    mkfifo input; exec 3<>input
    waiter stuck pool <&3 &
    waiter spin spin <&3 & echo $! >/sys/fs/cgroup/slow/cgroup.procs
    sleep 1
    for engine in switch task; do
        ptop --engine $engine --screen time -o contended -H --idle --format json -n 2 | tail -n 1
    done"""


@pytest.mark.parametrize("options", [
    (), ("--model", "zen", "--kernel", "6.1"), ("--model", "zen", "--kernel", "6.12")],
    ids=["arm-6.1", "x86-6.1", "x86-6.12"])
def test_locks_and_a_quota(lab, options):
    frames = lab.json(SCRIPT, *options)
    assert [frame["engine"] for frame in frames] == ["switch", "task"]
    for frame in frames:
        for name, contended in ("stuck", 100), ("pool", 0):
            [row] = rows([frame], command=name)
            assert row["metrics"]["lock_wait"] == pytest.approx(100, abs=0.1)
            assert row["metrics"]["contended"] == pytest.approx(contended, abs=0.1)
        spinners = [row["metrics"] for row in rows([frame], command="spin")]
        assert len(spinners) == 2
        for metrics in spinners:
            assert metrics["cpu"] + metrics["run_wait"] == pytest.approx(100, abs=2)
            # The kernel's total, which the task engine uses, grows by a period at a time.
            assert metrics["throttled"] == pytest.approx(95, abs=10)
