"""Quotas, pressure and steal time, from files whose changes are known."""

import os
import pathlib

import pytest

from support.metrics import Server
from support.programs import eventually, rows
from support.recordings import parse
from test_serve import libevent  # noqa: F401

pytestmark = pytest.mark.usefixtures("counting")
TIME = ("--engine", "task", "--screen", "time", "-d", "0.2")
CGROUPS = (*TIME, "--view", "cgroups", "--idle")
UNIFIED = "1 0 0:1 / /unified rw - cgroup2 cgroup2 rw"
MOUNTS = {
    "v2": [UNIFIED],
    "hybrid": [UNIFIED, "2 0 0:2 / /cpu rw - cgroup cgroup rw,cpu,cpuacct"],
    "v1": ["2 0 0:2 / /cpu rw - cgroup cgroup rw,cpu,cpuacct"],
}
PATHS = ("", "/web", "/web/worker", "/free")


class Machine:
    """The cgroup /web may use a quarter of a CPU, and no other has a limit."""

    def __init__(self, root, kind):
        self.root, self.kind, self.used = root, kind, 0
        self.write("proc/self/mountinfo", "\n".join(MOUNTS[kind]))
        for path in PATHS:
            self.limit(path, 12500 if path == "/web" else None)
            self.throttle(path, 7, 200_000)
            for resource in "cpu", "io", "memory":
                self.stall(path, resource, 500)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.root / "new").write_text(text + "\n")
        os.replace(self.root / "new", path)

    def limit(self, path, quota):
        if self.kind == "v2":
            self.write(f"unified{path}/cpu.max", f"{quota or 'max'} 50000")
        else:
            self.write(f"cpu{path}/cpu.cfs_period_us", "50000")
            self.write(f"cpu{path}/cpu.cfs_quota_us", str(quota or -1))

    def throttle(self, path, periods, microseconds):
        counts = f"nr_periods {periods + 3}\nnr_throttled {periods}\n"
        if self.kind == "v2":
            self.write(f"unified{path}/cpu.stat",
                       f"usage_usec {self.used}\n{counts}throttled_usec {microseconds}")
        else:
            self.write(f"cpu{path}/cpu.stat", f"{counts}throttled_time {microseconds}000")

    def stall(self, path, resource, microseconds):
        self.write(f"unified{path}/{resource}.pressure",
                   f"some avg10=0.00 avg60=0.00 avg300=0.00 total={microseconds}\n"
                   "full avg10=0.00 avg60=0.00 avg300=0.00 total=9")

    def run(self):
        self.used += 1000
        for path in "", "/web":
            self.throttle(path, 7, 200_000)

    def strain(self):
        """Two CPUs are throttled for 43.75 ms in each of two periods, and storage stalls 30 ms."""
        self.throttle("/web", 9, 200_000 + 4 * 43_750)
        for path in "/web", "":
            self.stall(path, "io", 30_500)


@pytest.fixture
def machine(sim, tree, request):
    root = tree()
    sim.scenario(f"root {root}")
    return Machine(root, getattr(request, "param", "v2"))


def seconds(frames, cgroup, metric):
    return sum(row["metrics"][metric] / 100 * frame["interval"] for frame in frames
               for row in rows([frame], cgroup=cgroup))


def strained_frames(stream, machine):
    stream.frame()
    stream.frames_to_now()
    machine.strain()
    return stream.frames_to_now()


@pytest.mark.parametrize("machine", MOUNTS, indirect=True)
def test_a_quota_its_throttling_and_pressure_belong_to_one_cgroup(sim, machine):
    frames = strained_frames(sim.stream(*CGROUPS), machine)
    last = {row["cgroup"]: row for row in frames[-1]["rows"]}
    assert {path: row["metrics"]["quota"] for path, row in last.items()} == {
        "/": None, "/web": pytest.approx(25), "/web/worker": None, "/free": None}
    for path in last:
        assert seconds(frames, path, "limited") == pytest.approx(0.0875 * (path == "/web"))
        if machine.kind == "v1":
            assert last[path]["metric_status"]["io_pressure"] == "not_supported"
            continue
        assert seconds(frames, path, "io_pressure") == pytest.approx(0.03 * (path in ("/", "/web")))
        assert seconds(frames, path, "memory_pressure") == 0
    [frame] = [frame for frame in frames if seconds([frame], "/web", "limited")]
    share = f"throttled {8.75 / frame['interval']:.0f}% of the time"
    verdicts = {row["cgroup"]: row["verdict"] for row in frame["rows"]}
    assert verdicts["/web"].startswith(f"/web: {share}: cgroup /web may use 0.25 CPUs")
    assert verdicts["/"].startswith(f"/: cgroup /web is {share}: it may use 0.25 CPUs")
    assert "throttled" not in verdicts["/free"]


@pytest.mark.parametrize("machine", ["hybrid"], indirect=True)
def test_a_quota_that_only_the_cpu_controller_knows_has_a_row(sim, machine):
    machine.limit("/apart", 100000)
    machine.throttle("/apart", 0, 0)
    [row] = rows(sim.frames(*CGROUPS, "-n", 1), cgroup="/apart")
    assert row["metrics"]["quota"] == pytest.approx(200)
    assert row["metric_status"]["cpu"] == "not_supported"


def test_no_limit_is_not_shown_as_zero_and_a_task_has_no_pressure(sim, machine):
    table = sim.run(*CGROUPS, "-b", "-n", 1).stdout.splitlines()
    quotas = {line.split()[-1]: line.split()[1] for line in table if " /" in line}
    assert (quotas["/web"], quotas["/free"]) == ("25.0", "none")
    for metric in "io_pressure", "quota", "steal":
        [row] = rows(sim.frames(*TIME, "-n", 1, "-p", os.getpid(), "-o", metric))
        assert row["metric_status"][metric] == "not_supported"


def test_a_recording_of_any_screen_keeps_them(sim, machine, scratch, zstd):
    file = scratch / "limits.ptop"
    stream = sim.start("record", file, "--engine", "task", "--view", "cgroups", "--idle", "-d",
                       "0.2", "--format", "json")
    assert "quota" not in strained_frames(stream, machine)[-1]["rows"][0]["metrics"]
    stream.terminate()
    stream.wait()
    frames = parse(sim.run("replay", file, "--screen", "time", "--idle", "--format", "json").stdout)
    assert seconds(frames[1:], "/web", "limited") == pytest.approx(0.0875)
    assert seconds(frames[1:], "/web", "io_pressure") == pytest.approx(0.03)
    assert any("/web may use 0.25 CPUs" in row["verdict"] for row in rows(frames, cgroup="/web"))


def test_serve_exports_them(sim, machine, libevent):  # noqa: F811
    server = Server(sim, "--engine", "task", "-e", "page-faults", "-d", "0.2")
    quota = ("ptop_cgroup_quota_cpus", "/web")
    # A cgroup has no series until it has run.
    eventually(lambda: machine.run() or quota in server.samples_from_now(), 20)
    machine.strain()
    server.samples_from_now()
    samples = server.samples_from_now()
    assert samples[quota] == pytest.approx(0.25) and (quota[0], "/") not in samples
    assert samples["ptop_cgroup_limited_seconds_total", "/web"] == pytest.approx(0.0875)
    assert samples["ptop_cgroup_pressure_seconds_total", "/web", "io"] == pytest.approx(0.03)
    assert samples["ptop_cgroup_pressure_seconds_total", "/web", "memory"] == 0


def test_serve_exports_steal_time(sim, libevent):  # noqa: F811
    def stolen(times):
        return int(times.split()[8]) / os.sysconf("SC_CLK_TCK")
    before = open("/proc/stat").readline()
    server = Server(sim, "--engine", "task", "-e", "page-faults")
    key = ("ptop_cpu_steal_seconds_total", str(min(os.sched_getaffinity(0))))
    samples = eventually(lambda: key in (samples := server.samples()) and samples, 20)
    assert 0 <= samples[key] <= stolen(open("/proc/stat").readline()) - stolen(before) + 0.2


def test_an_old_recording_has_them_as_unknown(ptop, zstd):
    old = pathlib.Path(__file__).parents[1] / "recordings/version-1.ptop"
    for view, metric in ("cpus", "steal"), ("tasks", "io_wait"):
        found = rows(parse(ptop.run("replay", old, "--screen", "time", "--view", view, "--idle",
                                    "--format", "json").stdout))
        assert {row["metric_status"][metric] for row in found} <= {"not_supported", "unmonitored"}
        assert found and not any("sleep" in row["verdict"] for row in found)


def test_the_hypervisor_is_named_on_a_cpu_s_row(sim, machine):
    stream = sim.stream(*TIME, "--view", "cpus")
    stream.frame()
    machine.write("proc/stat", "cpu0 71 0 1 1 0 0 0 30\ncpu1 101 0 1 1 0 0 0 0")
    frames = stream.frames_until(lambda frame: frame["rows"][0]["metrics"]["cpu"])
    robbed, whole = frames[-1]["rows"]
    assert robbed["metrics"]["steal"] == pytest.approx(30) and robbed["alerts"] == {"steal": "bad"}
    assert robbed["verdict"] == "CPU 0: the hypervisor takes 30% of this CPU"
    assert whole["metrics"]["steal"] == 0
    assert whole["verdict"] == "CPU 1: nothing stands out; is busy 100% of the time"
