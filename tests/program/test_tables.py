"""`ptop tables`, and the names that imported tables bring. The tables here are made up."""

import io
import json
import os
import subprocess
import tarfile
import zipfile

import pytest

from support.machines import ALDER_LAKE, PMUS, pmu, x86
from support.programs import NOBODY, Program, needs_root, rows
from support.stat import counts
from support.stat import rows as csv_rows
from support.tables import import_tables, write_source

CPU = "GenuineIntel-6-FE"
EVENTS = [
    {"EventName": "WORK.DONE", "EventCode": "0x51", "UMask": "0x2", "Counter": "0,1",
     "BriefDescription": "Finished\twork \x1b[31m"},
    {"EventName": "WORK.TRIED", "EventCode": "0x51, 0x52", "UMask": "0x04"},
    {"EventName": "WORK.SHARED", "EventCode": "0x53"},
    {"EventName": "WORK.STALLS", "EventCode": "0x51", "UMask": "1", "CounterMask": "12",
     "Invert": "1", "EdgeDetect": "0", "MSRIndex": "0x3F6", "MSRValue": "0x80"},
    {"EventName": "WORK.FETCHED", "EventCode": "0x54", "MSRIndex": "0x3F7", "MSRValue": "0x11"},
    {"EventName": "UNC_M_READS", "EventCode": "0x5", "Unit": "iMC", "ScaleUnit": "64Bytes"},
    {"Unit": "core", "CountersNumGeneric": 4},
]
METRICS = [
    {"MetricName": "attempts", "MetricExpr": "WORK.SHARED if #SMT_on else WORK.TRIED"},
    {"MetricName": "success", "MetricExpr": "d_ratio(WORK.DONE, attempts)", "ScaleUnit": "100%",
     "MetricGroup": "Work;TopdownL1", "MetricThreshold": "success > 0.2 & failure > 0.9",
     "BriefDescription": "Work that was finished"},
    {"MetricName": "failure", "MetricExpr": "1 - success", "ScaleUnit": "100%",
     "MetricGroup": "Work", "MetricThreshold": "failure > 0.7 & success > 0.2"},
    {"MetricName": "ipc", "MetricExpr": "7 * success"},
    {"MetricName": "timed", "MetricExpr": "WORK.DONE:R * WORK.DONE", "MetricGroup": "Work"},
    {"MetricName": "circle", "MetricExpr": "1 + circle"},
    {"MetricName": "reads", "ScaleUnit": "1e-6M/s",
     "MetricExpr": "UNC_M_READS / source_count(UNC_M_READS) / duration_time"},
]
FILES = {"pipeline.json": EVENTS, "metrics.json": METRICS, "metricgroups.json": {"Work": "Jobs"}}
RATES = ["rate * r251 1", "rate * r451 4", "rate * r53 2"]
SPIN = ["--", "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"]


def source_with(folder, **files):
    return write_source(folder, {("GenuineIntel-6-F[0-D]", "other"): {}, (CPU, "made-up"): {
        **FILES, **{name + ".json": content for name, content in files.items()}}})


@pytest.fixture
def machine(sim, tree, scratch):
    """The simulated machine, with the tables imported."""
    root = tree(x86("GenuineIntel", 6, 0xFE), pmu("cpu", 4))
    sim.scenario(f"root {root}", *RATES)
    import_tables(sim, source_with(scratch))
    return sim


def attrs(binaries, sim, names):
    output = Program(binaries / "event-attrs", sim.env).run(names).stdout
    return [(attr["type"], attr["config"], attr["config1"], attr["exclude_kernel"])
            for attr in map(json.loads, output.splitlines())]


def figures(output):
    return {row[-1]: float(row[-2]) for row in csv_rows(output) if row[-2]}


def test_without_tables_ptop_says_where_to_get_them(ptop):
    assert "No tables are in force" in ptop.run("tables").stdout
    assert "linux-source-6.12" in ptop.run("tables", "import", status=2).stderr
    assert "ptop tables" in ptop.run("stat", "-M", "tma_retiring", "true", status=2).stderr
    assert '"import"' in ptop.run("tables", "imprt", "x", status=2).stderr


def test_names_open_their_codes_in_any_case_and_form(machine, binaries):
    assert "6 events and 7 metrics" in machine.run("tables").stdout
    assert attrs(binaries, machine, "work.done,WORK.TRIED:u,Work.Stalls,cpu/work.stalls,cmask=3/,"
                                    "work.done/edge/u") == [
        (4, 0x251, 0, 0), (4, 0x451, 0, 1), (4, 0xc800151, 0x80, 0), (4, 0x3800151, 0x80, 0),
        (4, 0x40251, 0, 1)]
    # This PMU has no term `frontend`, and the machine has no memory controller.
    lines = counts(machine.run("stat", "-x,", "-e", "work.done,work.fetched,unc_m_reads",
                               *SPIN).stderr)
    assert lines["work.done"].value > 0
    assert lines["work.fetched"].value == lines["unc_m_reads"].value == "<not supported>"
    assert '"WORK.DONE"' in machine.run("stat", "-e", "work.dome", "true", status=2).stderr


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs libpfm4's x86 tables")
def test_the_tables_come_before_libpfm4(machine, binaries, scratch):
    machine.env["LIBPFM_FORCE_PMU"] = "skl"
    assert attrs(binaries, machine, "uops_issued.any")[0][1] & 0xffff == 0x10e
    import_tables(machine, source_with(scratch, more=[{"EventName": "UOPS_ISSUED.ANY",
                                                       "EventCode": "0xae"}]))
    assert attrs(binaries, machine, "uops_issued.any")[0][1] == 0xae


@pytest.mark.parametrize("smt, event, success", [(0, "WORK.TRIED", 25), (1, "WORK.SHARED", 50)])
def test_a_group_counts_only_the_live_branch(machine, tree, smt, event, success):
    tree(x86("GenuineIntel", 6, 0xFE, smt=smt))
    output = machine.run("stat", "-x,", "-M", "work", *SPIN).stderr
    note, output = output.split("\n", 1)
    assert "timed is left out" in note and "latency" in note
    assert {row[2] for row in csv_rows(output)} - {""} == {"WORK.DONE", event}
    assert figures(output) == pytest.approx({"%  success": success, "%  failure": 100 - success},
                                            abs=0.1)


def test_metric_only_and_a_name_that_the_ini_file_has_too(machine):
    output = machine.run("stat", "-j", "--metric-only", "-M", "SUCCESS,cpu/ipc/", *SPIN).stderr
    assert [float(json.loads(output)[name]) for name in ("%  success", "ipc")] == pytest.approx(
        [25, 1.75], abs=0.1)
    assert "instructions" in counts(machine.run("stat", "-x,", "-M", "ipc", *SPIN).stderr)
    assert "in a circle" in machine.run("stat", "-M", "circle", "true", status=2).stderr
    assert '"Work"' in machine.run("stat", "-M", "Wurk", "true", status=2).stderr


def test_a_packages_metric_uses_plain_counts_of_all_instances(machine, tree):
    root = tree(*(pmu(f"uncore_imc_{i}", 20 + i, cpumask="0") for i in range(2)))
    machine.scenario(f"root {root}", "rate pmu20 r5 0.5", "rate pmu21 r5 0.25")
    output = machine.run("stat", "-x,", "-M", "reads", "sleep", "0.3").stderr
    assert counts(output)["UNC_M_READS"].unit == "Bytes"
    assert figures(output)["M/s  reads"] == pytest.approx(375, rel=0.1)


def test_columns_formulas_and_thresholds_and_a_replay_without_tables(machine, tree, ini, scratch,
                                                                     workload, zstd):
    config = ini("[metric per_cpu]\nformula = success / #num_cpus_online # of the machine\n"
                 "[screen mine]\ncolumns = pid, success, failure, per_cpu, work.done\n"
                 "[ptop]\nmin_cpu = 0\n")
    tree({"sys/devices/system/cpu/online": "0-1"})
    machine.run("record", scratch / "r", "--config", config, "--screen", "mine", "-n1", "-d0.2",
                "-p", workload.start("say", "spin=60").said())
    assert "success" not in machine.run("-b", "-n1", "-d0.05", "--view", "cpus").stdout
    tree({"sys/devices/system/cpu/online": "0"})
    for again in [], ["--config", config]:
        output = machine.run("replay", scratch / "r", "--format", "json", *again,
                             env={"XDG_DATA_HOME": "/nonexistent"}).stdout
        [row] = rows(map(json.loads, output.splitlines()), kind="process")
        assert row["metrics"] == pytest.approx({"success": 25, "failure": 75, "per_cpu": 12.5},
                                               abs=0.1)
        assert row["alerts"] == {"failure": "warn"}


def test_a_comment_after_a_formula_stays_a_comment(ptop, ini):
    config = ini("[metric a]\nformula = 2 * cpu_time #num_cpus\nalert_when = #none\n"
                 "[metric b]\nformula = #num_cpus * (1 if #SMT_on else #num_cores) ; note\n"
                 "alert_when = a > 1 & b < 2\n")
    text = ptop.run("config", "--config", config).stdout
    assert "formula = 2 * cpu_time\n" in text and "else #num_cores)\"\n" in text
    assert '"#num_cpus"' in ptop.run("config", "--config", ini("[metric a]\nformula = 1/#num_cpu"),
                                     status=2).stderr


def test_the_list_has_them_with_reasons_and_no_control_characters(machine):
    listing = json.loads(machine.run("list", "--json", "tables", "metricgroup").stdout)
    events = {event["event"]: event for event in listing["events"]}
    metrics = {metric["metric"]: metric for metric in listing["metrics"]}
    assert events["WORK.DONE"]["description"] == "Finished work  [31m"
    assert (events["WORK.DONE"]["status"], events["WORK.FETCHED"]["status"]) == ("ok",
                                                                                 "not_supported")
    assert metrics["success"]["formula"] == "100 * (WORK.DONE / WORK.TRIED)"
    assert "latency" in metrics["timed"]["problem"] and "cpu/ipc/" in metrics
    assert [(group["group"], group["metrics"]) for group in listing["metric_groups"]] == [
        ("TopdownL1", ["success"]), ("Work", ["success", "failure", "timed"])]


def test_each_core_type_has_its_own_codes_and_metrics(sim, tree, scratch):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0.5 0", "core 10 0.5 1", "rate pmu4 r11 1",
                 "rate pmu10 r22 3", "rate * cycles 4")
    records = [record for unit, code in (("cpu_atom", "0x22"), ("cpu_core", "0x11")) for record in (
        {"EventName": "WORK", "EventCode": code, "Unit": unit},
        {"MetricName": "share", "MetricExpr": "WORK / cycles", "Unit": unit})]
    import_tables(sim, write_source(scratch, {("GenuineIntel-6-97", "two"): {"a.json": records}}))
    assert figures(sim.run("stat", "-x,", "-M", "share", *SPIN).stderr) == pytest.approx(
        {"cpu_core/share/": 0.25, "cpu_atom/share/": 0.75}, abs=0.01)
    lines = counts(sim.run("stat", "-x,", "-e", "work,cycles", *SPIN).stderr)
    assert lines["work"].value / lines["cycles"].value == pytest.approx(0.5, abs=0.02)


def test_a_name_that_one_core_type_lacks_is_partial(sim, tree, scratch, workload):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0.5 0", "core 10 0.5 1", "rate pmu4 r11 1")
    import_tables(sim, write_source(scratch, {("GenuineIntel-6-97", "two"): {"a.json": [
        {"EventName": "BIG", "EventCode": "0x11", "Unit": "cpu_core"},
        {"EventName": "SMALL", "EventCode": "0x22", "Unit": "cpu_atom"}]}}))
    busy = workload.start("say", "spin=100").said()
    for name, status in ("big", "partial"), ("cpu_core/big/", "exact"):
        [frame] = sim.frames("-e", name, "-n", 1, "-d", 0.1, "-p", busy)
        [count] = frame["rows"][0]["counters"].values()
        assert count["status"] == status and count["value"] > 0


def test_each_arm_core_gets_the_tables_of_its_own_id(sim, tree, scratch, binaries):
    ids = {f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1": midr
           for cpu, midr in enumerate(["0x00000000412fd034", "0x00000000410fd083"])}
    root = tree(ids, *(pmu(name, number, {"event": "config:0-15"}, cpus=cpu) for name, number, cpu
                       in [("armv8_cortex_a53", 8, 0), ("armv8_cortex_a72", 9, 1)]))
    sim.scenario(f"root {root}")
    import_tables(sim, write_source(scratch, {
        ("0x00000000413fd030", "arm/later"): {},
        ("0x00000000410fd030", "arm/little"): {"a.json": [{"ArchStdEvent": "common"}]},
        ("0x00000000410fd080", "arm/big"): {"a.json": [{"EventName": "OWN", "EventCode": "0xe1"}]},
    }, "arm64", {"common.json": [{"EventName": "COMMON", "EventCode": "0x8162"}]}))
    assert attrs(binaries, sim, "common,own") == [(8, 0x8162, 0, 0), (9, 0xe1, 0, 0)]


def test_a_stepping_counts_only_where_the_mapfile_names_it(ptop, scratch):
    source = write_source(scratch, {("X-6-55-[0-4]", "early"): FILES,
                                    ("X-6-55-[5-9]", "late"): FILES,
                                    ("X-6-5[0-9]", "rest"): FILES})
    for imported in "X-6-55-4", "X-6-56-1":
        import_tables(ptop, source, env={"PTOP_CPUID": imported})
    for cpu, text in ("X-6-55-4", "early"), ("X-6-55-7", "No tables"), ("X-6-56-2", "rest"):
        assert text in ptop.run("tables", env={"PTOP_CPUID": cpu}).stdout
    assert "no tables for the CPU X-6-550" in import_tables(
        ptop, source, env={"PTOP_CPUID": "X-6-550"}, status=1).stderr


def packed(source, path, mode):
    with tarfile.open(path, mode) as archive:
        archive.add(source, "linux/tools/perf/pmu-events")
    return path


@pytest.mark.parametrize("form", ["kernel", "arch", "w", "w:gz", "w:xz", "zip", "windows"])
def test_sources_as_people_have_them(ptop, scratch, form):
    source = source_with(scratch / "linux/tools/perf")
    if form == "zip":
        with zipfile.ZipFile(scratch / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in source.rglob("*"):
                archive.write(path, path.relative_to(scratch))
    for path in source.rglob("*.*") if form == "windows" else []:
        path.write_text("\ufeff" + path.read_text().replace("\n", "\r\n"))
    named = {"kernel": scratch / "linux", "arch": source / "arch", "zip": scratch / "a.zip",
             "windows": source}.get(form) or packed(source, scratch / "a.tar", form)
    result = import_tables(ptop, named, env={"PTOP_CPUID": CPU})
    assert "6 events and 7 metrics" in result.stdout
    assert ("100%" in result.stderr) == named.is_file()


def cut_short(folder):
    path = packed(source_with(folder, noise=[{"Noise": os.urandom(99999).hex()}]),
                  folder / "a.tar.xz", "w:xz")
    os.truncate(path, path.stat().st_size * 3 // 4)
    return path


def bomb(folder):
    """Only the header of a file of 7 GB, which must be refused before it is unpacked."""
    entry = tarfile.TarInfo("linux/zeros")
    entry.size = 7 << 30
    (folder / "a.tar").write_bytes(entry.tobuf() + bytes(io.DEFAULT_BUFFER_SIZE))
    return folder / "a.tar"


def replaced(folder, name, replace):
    path = source_with(folder) / "arch/x86" / name
    replace(path)
    return folder / "pmu-events"


@pytest.mark.parametrize("make, words", [
    (lambda at: at / "absent", "No such file"),
    (lambda at: at, "no pmu-events/arch/x86/mapfile.csv"),
    (lambda at: source_with(at) / "arch/x86/mapfile.csv", "not a tarball"),
    (cut_short, "damaged"),
    (bomb, "over 4 GB"),
    (lambda at: source_with(at, bad='[{"EventName": '), "made-up/bad.json is damaged: line 1"),
    (lambda at: source_with(at, bad="[" * 100000), "bad.json is damaged"),
    (lambda at: source_with(at, bad=[{"EventName": "A", "UMask": "0xg"}]), 'A: UMask is "0xg"'),
    (lambda at: source_with(at, bad=[{"ArchStdEvent": "A"}]), 'defines "A"'),
    (lambda at: replaced(at, "made-up/metrics.json", lambda path: os.truncate(path, 1 << 30)),
     "larger than 16 MB"),
    (lambda at: replaced(at, "made-up/pipe.json", os.mkfifo), "not a regular file"),
    (lambda at: replaced(at, "mapfile.csv", lambda path: path.write_text("(a{99}){99},v,x,core")),
     "mapfile.csv:1"),
    (lambda at: replaced(at, "mapfile.csv", lambda path: path.write_text(f"{CPU},v,../x,core")),
     "mapfile.csv:1"),
])
def test_a_bad_source_is_refused_and_the_old_tables_stay(ptop, scratch, make, words):
    ptop.env["PTOP_CPUID"] = CPU
    import_tables(ptop, source_with(scratch / "good"))
    before = {path: path.read_bytes() for path in (scratch / "ptop").iterdir()}
    (scratch / "bad").mkdir()
    assert words in import_tables(ptop, make(scratch / "bad"), status=1).stderr
    assert {path: path.read_bytes() for path in (scratch / "ptop").iterdir()} == before


def test_damaged_tables_are_not_used_and_stop_nothing_else(machine, scratch):
    [path] = (scratch / "ptop").iterdir()
    path.write_text(path.read_text().replace("event=0x53", "event=0x58"))
    assert "damaged" in machine.run("tables", status=1).stderr
    assert "damaged" in machine.run("stat", "-e", "work.shared", "true", status=2).stderr
    machine.run("stat", "-M", "ipc", "true")


@pytest.mark.parametrize("files", [{**x86("GenuineIntel", 6, 0x8F), **pmu("cpu", 4)}, ALDER_LAKE,
                                   {**x86("AuthenticAMD", 25, 0x11), **pmu("cpu", 4)}])
def test_the_monitor_starts_without_looking_for_tables(sim, tree, scratch, files):
    sim.scenario(f"root {tree(files)}")
    trace = subprocess.run(["strace", "-f", "-e", "trace=%file",
                            *sim.command("-b", "-n1", "-d0.05", "--view", "cpus")],
                           env={**os.environ, **sim.env, "ASAN_OPTIONS": "detect_leaks=0"},
                           capture_output=True, text=True)
    if PMUS not in trace.stderr:
        pytest.skip("strace cannot trace here")
    assert not [word for word in (".tables", "jansson", "libarchive") if word in trace.stderr]


@needs_root
def test_sudo_finds_the_users_tables_and_leaves_them_the_users(ptop, scratch):
    home = scratch / "home"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)
    (scratch / "passwd").write_text(f"user:x:{NOBODY}:{NOBODY}::{home}:/bin/sh\n")
    if subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    sudo = Program("unshare", {"XDG_DATA_HOME": "", "HOME": str(scratch), "PTOP_CPUID": CPU,
                               "SUDO_UID": str(NOBODY), "ASAN_OPTIONS": "detect_leaks=0"})
    sudo.options = ["-m", "sh", "-c", f'mount --bind {scratch}/passwd /etc/passwd && exec "$@"',
                    "sh", ptop.path]
    import_tables(sudo, source_with(scratch))
    assert [path.stat().st_uid for path in home.rglob("*")] == 4 * [NOBODY]
    assert str(home) in sudo.run("tables").stdout
    import_tables(ptop, scratch / "pmu-events", user=NOBODY,
                  env={"XDG_DATA_HOME": "", "HOME": str(home), "PTOP_CPUID": CPU})
