"""Names that must find their own PMU and code: libpfm4's, and the generic ones on Arm."""

import json
import os

import pytest

from support.machines import ALDER_LAKE, PMUS, RAPL, arm, pmu
from support.programs import Program, needs_root, rows

x86_tables = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs libpfm4's x86 tables")
ALL_TABLES = {"LIBPFM_ENCODE_INACTIVE": "1"}
# The codes are those of the Arm Architecture Reference Manual.
COMMON = {"cpu_cycles": 0x11, "inst_retired": 0x08, "br_mis_pred": 0x10, "l1d_cache": 0x04,
          "l1d_cache_refill": 0x03}
A53 = {**COMMON, "pc_write_retired": 0x0c}
A76 = {**COMMON, "br_retired": 0x21, "br_mis_pred_retired": 0x22}


def arm_pmu(name, number, codes, cpus):
    return pmu(name, number, {"event": "config:0-15"},
               {event: f"event={code:#06x}" for event, code in codes.items()}, cpus=cpus)


def cpu_rows(sim, root, scenario, *arguments, **options):
    sim.scenario(f"root {root}", *scenario)
    return rows(sim.frames("--view", "cpus", "-n", "1", "-d", "0.2", *arguments, **options))


def rates(**codes):
    return [f"rate * {code} {rate}" for code, rate in codes.items()]


def test_big_little_counts_where_a_generic_event_cannot_choose_its_pmu(sim, tree):
    root = tree(arm(0xd03), arm_pmu("armv8_cortex_a53", 8, A53, "0"),
                arm_pmu("armv8_cortex_a76", 9, A76, "1"))
    counts = rates(r11=2, r8=3, rc=1, r10=0.05, r21=1, r22=0.04, r4=1, r3=0.03)
    found = cpu_rows(sim, root, ["core 8 0.5 0", "core 9 0.5 1", "no-extended-type 1", *counts],
                     "--screen", "overview")
    little, big = ([row["metrics"][name] for name in ("ipc", "branch_miss", "cache_miss")]
                   for row in found)
    assert little == pytest.approx([1.5, 5, 3], rel=0.01)
    assert big == pytest.approx([1.5, 4, 3], rel=0.01)


@pytest.mark.parametrize("kernel", [["missing branches"], []], ids=["lacks-branches", "has-them"])
def test_neoverse_counts_a_matching_pair_of_branch_events(sim, tree, kernel):
    root = tree(arm(0xd0c), arm_pmu("armv8_pmuv3_0", 8, A76, "0-1"))
    found = cpu_rows(sim, root, ["core 8 1 0-1", *kernel, *rates(r21=1, r22=0.04)],
                     "--screen", "overview")
    assert [row["metrics"]["branch_miss"] for row in found] == pytest.approx([4, 4], rel=0.01)


@pytest.mark.parametrize("files, title, alert", [(arm(0xd0c), "L1DTLB-MPKI", None),
                                                 ({}, "DTLB-MPKI", "bad")])
def test_the_tlb_columns_name_their_level(sim, tree, files, title, alert, workload):
    sim.scenario(f"root {tree(files)}", "rate * dTLB-load-misses 0.036",
                 "rate * iTLB-load-misses 0.001")
    [row] = rows(sim.frames("--screen", "tlb", "-n", "1", "-d", "0.2", "-p",
                            workload.start("say", "spin=60").said()))
    assert row["metrics"]["dtlb_mpki"] == pytest.approx(6, rel=0.01)
    assert row["alerts"].get("dtlb_mpki") == alert
    assert f"title = {title}\n" in sim.run("config").stdout


@x86_tables
@needs_root
@pytest.mark.parametrize("name, unit", [
    ("rapl::RAPL_ENERGY_PKG", {"unit": "Joules", "scale": 2 ** -32}),
    ("snbep_unc_imc0::UNC_M_CAS_COUNT.RD", {"unit": "MiB", "scale": 2 ** -14})])
def test_libpfm4s_name_for_a_package_is_read_once_and_in_its_unit(sim, tree, name, unit):
    root = tree(RAPL, pmu("uncore_imc_0", 21, cpumask="1", events={
        "cas_count_read": "event=0x04,umask=0x03", "cas_count_read.unit": "MiB",
        "cas_count_read.scale": "6.103515625e-5"}))
    sim.scenario(f"root {root}", "rate * r2 1", "rate * r304 1")
    # libpfm4 reads the PMU's number from the real /sys.
    script = f'mount --bind {root}/{PMUS} /{PMUS} && exec "$@"'
    output = Program("unshare", {**sim.env, **ALL_TABLES}).run(
        "-m", "sh", "-c", script, "sh", sim.path, "--format", "json", "--view", "cpus", "-n", 1,
        "-d", 0.2, "-e", name).stdout
    first, second = ([*row["counters"].values()][0] for row in json.loads(output)["rows"])
    assert first["status"] == "not_supported"
    assert second.items() >= {"status": "exact", **unit}.items()


@x86_tables
@pytest.mark.parametrize("name, statuses", [
    ("skl::INST_RETIRED.ANY_P", ["exact", "not_supported"]),
    ("perf_raw::r00c0", ["exact", "exact"]),
    ("rapl::RAPL_ENERGY_PKG", ["not_supported", "not_supported"])])
def test_libpfm4s_names_count_only_on_their_own_pmu(sim, tree, name, statuses):
    found = cpu_rows(sim, tree(ALDER_LAKE), ["core 4 0.5 0", "core 10 0.5 1"], "-e", name,
                     env=ALL_TABLES)
    assert [[*row["counters"].values()][0]["status"] for row in found] == statuses


@x86_tables
@pytest.mark.parametrize("settings, modifiers", [
    ("mg", "G"), ("mh=1", "H"), ("mg=0", "H"), ("u=0", "kh"), ("k=1:u=0", "k"),
    ("u:mg:mh", "uGH")])
def test_libpfm4s_settings_act_as_modifiers(binaries, settings, modifiers):
    output = Program(binaries / "event-attrs", ALL_TABLES).run(
        f"skl::INST_RETIRED:ANY_P:{settings},rc0:{modifiers}").stdout
    native, raw = ({key: value for key, value in json.loads(line).items() if "exclude" in key}
                   for line in output.splitlines())
    assert native == raw
