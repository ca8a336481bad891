"""`ptop doctor` and `ptop list`."""

import errno
import json
import re
import signal

import pytest

from support.machines import RAPL, arm, dmi, permissions, pmu, x86
from support.programs import AS_NOBODY, PARANOID

GUEST = x86("GenuineIntel", 6, 0x55, hypervisor=True)
METAL = {**x86("GenuineIntel", 6, 0x55), **dmi("Dell Inc.", "PowerEdge R740")}
CLOCKS = "sys/devices/system/clocksource/clocksource0/available_clocksource"
RELEASE = "proc/sys/kernel/osrelease"
CAP_PERFMON = 1 << 38


@pytest.fixture
def doctor(sim, tree, monkeypatch):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)

    def run(scenario, *files):
        sim.scenario(*scenario)
        result = sim.run("doctor", "--json", "--root", tree(*files), status=None)
        report = json.loads(result.stdout)
        report["status"] = {event["event"]: event["status"] for event in report["events"]}
        report["fix"] = "\n".join(report["advice"])
        assert result.returncode == (report["status"]["cycles"] != "ok"
                                     or report["status"]["instructions"] != "ok")
        return report
    return run


@pytest.mark.parametrize("files, platform, words", [
    ({RELEASE: "5.15.167.4-microsoft-standard-WSL2"}, "wsl2", "already on by default on x64"),
    ({RELEASE: "6.6.36-wsl", **arm(0xd4b)}, "wsl2", "no fix"),
    (dmi("Microsoft Corporation", "Virtual Machine"), "hyperv", "Set-VMProcessor NAME -Perfmon"),
    ({CLOCKS: "hyperv_clocksource_tsc_page", **dmi("QEMU")}, "kvm", "-cpu host"),
    ({CLOCKS: "kvm-clock tsc", **dmi("Red Hat")}, "kvm", "host-passthrough"),
    ({**dmi("QEMU"), "sys/class/dmi/id/bios_vendor": "Proxmox distribution of EDK II"}, "kvm",
     "qm set VMID --cpu host"),
    ({CLOCKS: "kvm-clock tsc"}, "kvm", "Firecracker has no setting for counters, and QEMU"),
    ({CLOCKS: "kvm-clock", "sys/firmware/acpi/tables/FACP": "FACP\x14\x01\0\0\x06fFIRECKFCVM"},
     "kvm", "no known fix: Firecracker"),
    (dmi("VMware, Inc."), "vmware", 'vpmc.enable = "TRUE"'),
    ({CLOCKS: "kvm-clock", **dmi("innotek GmbH")}, "virtualbox", "no known fix"),
    (dmi("Apple Inc.", "Apple Virtualization Generic Platform"), "apple", "no known fix"),
    ({CLOCKS: "kvm-clock", **dmi("Amazon EC2")}, "aws", "generation 7"),
    (dmi("Google", "Google Compute Engine"), "gcp", "--performance-monitoring-unit=standard"),
    (dmi("Microsoft Corporation", "Virtual Machine", "7783-7084-3265-9085-8269-3286-77"), "azure",
     "no known fix"),
    ({}, "vm", "hypervisor"),
    (METAL, "bare_metal", "dmesg"),
])
def test_a_missing_pmu_gets_its_platforms_remedy(doctor, files, platform, words):
    report = doctor(["counters 0"], GUEST, files)
    assert (report["platform"], report["container"]) == (platform, None)
    assert len(report["advice"]) == 1 and words in report["fix"] and "virt-xml" not in report["fix"]
    assert report["status"]["cycles"] == "not_supported" and report["status"]["task-clock"] == "ok"


@pytest.mark.parametrize("marker, container, words", [
    ({".dockerenv": ""}, "docker", "--cap-add PERFMON"),
    ({"run/.containerenv": ""}, "podman", "SYS_ADMIN as well"),
    ({"proc/self/cgroup": "0::/kubepods/pod1"}, "kubernetes", "add: [PERFMON]"),
    ({}, None, "seccomp"),
])
@pytest.mark.parametrize("error", [errno.EPERM, errno.ENOSYS])
def test_a_sandbox_is_named(doctor, marker, container, words, error):
    report = doctor([f"refuse {error}"], METAL, permissions(2, seccomp=2), marker)
    assert report["container"] == container and set(report["status"].values()) == {"blocked"}
    assert "seccomp" in report["verdict"] and words in report["advice"][0]


def test_a_container_that_has_the_capability_is_not_asked_for_it(doctor):
    status = {"proc/self/status": f"CapEff:\t0\nCapBnd:\t{CAP_PERFMON:x}", ".dockerenv": ""}
    report = doctor(["paranoid 2"], METAL, permissions(2), status)
    assert "--cap-add" not in report["fix"] and "as root" in report["fix"]
    assert "SELinux" in doctor([f"refuse {errno.EACCES}"], METAL, permissions(2), status)["fix"]


def test_a_healthy_verdict_names_an_event_that_lies(doctor):
    verdict = doctor(["rate * cache-misses 0"], METAL)["verdict"]
    assert re.search("work: .* cache-misses .* cannot be believed", verdict)


def test_gvisor_and_a_kernel_without_perf(doctor):
    assert "CONFIG_PERF_EVENTS" in doctor([f"refuse {errno.ENOSYS}"])["fix"]
    report = doctor([f"refuse {errno.ENODEV}"], {".dockerenv": ""})
    assert report["platform"] == "gvisor" and len(report["advice"]) == 1
    assert "no fix" in report["fix"]


def test_the_distributions_lock(doctor):
    report = doctor(["paranoid 3"], METAL, permissions(3, CAP_PERFMON))
    assert set(report["status"].values()) == {"denied"} and report["engines"]["task"] == "none"
    assert "not enough" in report["fix"] and "CAP_SYS_ADMIN" in report["fix"]
    assert report["advice"][0].endswith("\nsudo sysctl kernel.perf_event_paranoid=2")


def test_the_sysctl_alone_refuses_nothing(doctor):
    report = doctor([], METAL, permissions(4, CAP_PERFMON))
    assert report["status"]["cycles"] == "ok" and report["advice"] == []


def test_an_ordinary_user(doctor):
    report = doctor(["paranoid 2"], METAL, permissions(2))
    assert "user mode" in report["verdict"] and "paranoid=0" in report["fix"]
    assert report["status"]["context-switches"] == "denied"
    assert (report["views"]["tasks"], report["views"]["cpus"]) == ("own", "none")


def test_each_kind_of_failure_is_told_apart(doctor):
    report = doctor(["rate * cycles 0", "rate * instructions 0.00002", "missing bus-cycles",
                     "rate * cache-misses 0.00002", "rate * branches 1e6"], GUEST, dmi("VMware"))
    assert report["status"].items() >= {
        "cycles": "reads_zero", "instructions": "implausible", "branches": "implausible",
        "bus-cycles": "not_supported", "cache-misses": "ok"}.items()
    assert "vpmc" in report["fix"]


def test_counters_held_by_others(doctor):
    watchdog = {"proc/sys/kernel/nmi_watchdog": 1}
    assert doctor(["reserved 1"], watchdog)["counters_at_once"] == 5
    report = doctor(["reserved 6"], watchdog)
    assert report["status"]["cycles"] == "never_scheduled" and "nmi_watchdog=0" in report["fix"]


def test_pmus_are_sorted_into_kinds(doctor):
    report = doctor([], pmu("cpu", 4), pmu("intel_pt", 8), pmu("arm_spe_0", 9),
                    pmu("uncore_imc_0", 11), pmu("uncore_imc_1", 12))
    assert [tuple(each.values()) for each in report["pmus"]] == [
        ("arm_spe", "trace", 1), ("cpu", "core", 1), ("intel_pt", "trace", 1),
        ("uncore_imc", "other", 2)]


def test_a_damaged_tree_is_only_text(sim, tree):
    root = tree({RELEASE: "\x1b[2J" + "x" * 9000, "proc/cpuinfo": "vendor_id:\x07\nmodel:",
                 "proc/self/limits": "Max open files", "etc/os-release": 'ID="'})
    assert not re.search("[\x00-\x09\x0b-\x1f]",
                         sim.run("doctor", "--verbose", "--root", root).stdout)
    assert "not a directory" in sim.run("doctor", "--root", root / "none", status=2).stderr


@pytest.mark.parametrize("scenario, verdict, words", [
    (["counters 0"], "No hardware counters", "flame graphs"),
    (["rate * cycles 0", "paranoid 2"], "No hardware counters", "What still works"),
    (["paranoid 3"], "No hardware counters", "what each thread waits for"),
    (["missing bus-cycles", "paranoid 2"], "Hardware counters work", "bus-cycles"),
])
def test_the_answer_fits_a_small_terminal(sim, terminal, tree, scenario, verdict, words):
    """WSL2 has the longest remedy, and a container adds another."""
    sim.scenario(*scenario)
    root = tree(GUEST, permissions(3 if "paranoid 3" in scenario else 2),
                {RELEASE: "6.6.36-microsoft-standard-WSL2", "run/.containerenv": ""})
    screen = terminal(sim, "doctor", "--root", root, columns=80, lines=24)
    screen.wait()
    assert screen.lines[0].startswith(verdict) and words in screen.text
    assert "--verbose" in screen.text and "task-clock" not in screen.text
    assert ("flame graphs" in screen.text) == (scenario[0] in ("counters 0", "rate * cycles 0"))


def test_the_long_report_ends_with_the_fix_on_a_small_terminal(sim, terminal):
    sim.scenario("counters 0")
    assert "task-clock" in sim.run("doctor", "--verbose", status=1).stdout
    screen = terminal(sim, "doctor", "--verbose", columns=80, lines=24)
    assert screen.wait() == 1 and "No hardware counters" in screen.text


@pytest.mark.parametrize("flag", ["--v", "--ve", "--ver", "--veri"])
def test_the_abbreviations_of_verify_still_mean_it(ptop, flag):
    assert "--verify runs once" in ptop.run("doctor", flag, "--watch", status=2).stderr


def test_watching_prints_each_change(sim):
    sim.scenario("counters 0")
    watcher = sim.start("doctor", "--watch")
    assert watcher.line().startswith("No hardware counters")
    while "Watching" not in watcher.line():
        pass
    sim.scenario()
    assert re.fullmatch(r"\d\d:\d\d:\d\d cycles: not_supported -> ok", watcher.line())
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(10) == 0


@pytest.mark.parametrize("user", [{}, AS_NOBODY])
def test_the_real_kernel(ptop, counting, user):
    if user and PARANOID > 2:
        pytest.skip("ordinary users may not count here")
    report = json.loads(ptop.run("doctor", "--json", status=None, **user).stdout)
    assert report["wakeup_events_0"] == "half_full"
    assert {event["status"] for event in report["events"]
            if event["event"] in ("task-clock", "page-faults")} == {"ok"}


def test_the_list_says_what_counts(sim, tree):
    sim.scenario(f"root {tree(RAPL)}", "missing branch-misses", "rate * cache-misses 0")
    listed = json.loads(sim.run("list", "--json").stdout)
    status = {item[kind]: item["status"] for kind in ("event", "metric", "screen")
              for item in listed[kind + "s"]}
    assert status.items() >= {
        "cycles": "ok", "branch-misses": "not_supported", "cache-misses": "reads_zero",
        "power/energy-pkg/": "ok", "ipc": "ok", "cache_miss": "reads_zero", "package_watts": "ok",
        "core_watts": "not_supported", "overview": "partial", "software": "ok",
        "topdown": "not_supported"}.items()
    assert all(item["description"] for kind in ("events", "metrics", "screens")
               for item in listed[kind])


@pytest.mark.parametrize("pattern, names", [
    ("BRANCH-M", ["branch-misses"]), ("?tlb_*", ["dtlb_mpki", "itlb_mpki"]),
    ("tool", ["duration_time", "user_time", "system_time"])])
def test_the_list_takes_a_pattern(sim, tree, pattern, names):
    sim.scenario(f"root {tree()}")
    lines = sim.run("list", pattern, env={"LIBPFM_DISABLED_PMUS": "amd,intel,arm,ix86"}).stdout
    assert re.findall(r"^  (\S+)", lines, re.MULTILINE)[:len(names)] == names
