"""All of Linux 6.12's tables, against what perf's own jevents.py makes of them."""

import importlib
import json
import math
import os
import re
import sys
import zlib

import pytest

from support.machines import E_CORE_EVENTS, P_CORE_EVENTS, pmu
from support.programs import Program
from support.tables import import_tables, linux_tables, write_source

# The places of the terms are those of Linux's drivers.
INTEL = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "any": "config:21",
         "inv": "config:23", "cmask": "config:24-31", "offcore_rsp": "config1:0-63",
         "ldlat": "config1:0-15", "frontend": "config1:0-23"}
AMD = {"event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18", "inv": "config:23",
       "cmask": "config:24-31"}
ARM = {"event": "config:0-15"}
# Each has its id, its folder, its format, and the table that libpfm4 4.13 has for it.
LAB_MODELS = {
    "skylake": ("GenuineIntel-6-55-4", "x86/skylakex", INTEL, "skx"),
    "icelake": ("GenuineIntel-6-6A-6", "x86/icelakex", INTEL, "icx"),
    "sapphirerapids": ("GenuineIntel-6-8F-8", "x86/sapphirerapids", INTEL, "spr"),
    "alderlake": ("GenuineIntel-6-97-2", "x86/alderlake", INTEL, None),
    "zen": ("AuthenticAMD-25-11-1", "x86/amdzen4", AMD, None),
    "zen5": ("AuthenticAMD-26-2-1", "x86/amdzen5", AMD, None),
    "cortex-a57": ("0x00000000411fd070", "arm64/arm/cortex-a57-a72", ARM, None),
    "neoverse-n1": ("0x00000000414fd0c1", "arm64/arm/neoverse-n1", ARM, None),
    "neoverse-n2": ("0x00000000410fd490", "arm64/arm/neoverse-n2-v2", ARM, None),
}
CORE_TYPES = {"cpu": 4, "cpu_core": 4, "cpu_atom": 10, "armv8_pmuv3_0": 8}
NAME = r"#?(?:[A-Za-z_]|\\.)(?:[\w.:@]|\\.|(?<=\w)-(?=\w))*"
TOKEN = re.compile(
    rf"(?P<number>\d[\d.]*(?:e[-+]?\d+)?)|(?P<call>\w+)\((?P<of>{NAME}|0x\w+)\)|{NAME}")


@pytest.fixture(scope="module")
def jevents():
    sys.path.insert(0, str(linux_tables()))
    module = importlib.import_module("jevents")
    module.preprocess_arch_std_files(str(linux_tables() / "arch/arm64"))
    yield module
    sys.path.remove(str(linux_tables()))


def records_in(folder, hook=None):
    return [record for path in sorted(folder.glob("*.json")) if path.name != "metricgroups.json"
            for record in json.loads(path.read_text(), object_hook=hook)]


def terms_of(text):
    pairs = (term.split("=") for term in text.split(","))
    return {key: int(value, 0) for key, value in pairs if key != "period" and int(value, 0)}


def encode(terms, formats):
    fields = {"config": 0, "config1": 0}
    for term, value in terms.items():
        field, ranges = formats[term].split(":")
        for bits in ranges.split(","):
            low, high = int(bits.split("-")[0]), int(bits.split("-")[-1])
            fields[field] |= value % (2 << high - low) << low
            value >>= high - low + 1
        assert value == 0
    return fields["config"], fields["config1"]


def core_pmu_of(record, formats):
    return record.pmu.replace("default_core", "armv8_pmuv3_0" if formats is ARM else "cpu")


def set_up(sim, tree, model, smt=0):
    """Makes the simulated machine that model, with its core PMUs."""
    cpu_id, _, formats, _ = LAB_MODELS[model]
    topdown = {**P_CORE_EVENTS, **{
        f"topdown-{name}": f"event=0,umask={0x84 + i}" for i, name in
        enumerate(["heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"])}}
    if model == "alderlake":
        pmus = [pmu("cpu_core", 4, formats, topdown, cpus="0"),
                pmu("cpu_atom", 10, formats, E_CORE_EVENTS, cpus="1")]
    elif formats is ARM:
        pmus = [pmu("armv8_pmuv3_0", 8, formats, cpus="0-1", **{"caps/slots": "0x00000005"})]
    else:
        pmus = [pmu("cpu", 4, formats, topdown if formats is INTEL else {})]
    topology = {f"sys/devices/system/cpu/cpu{cpu}/topology/{level}_id": cpu * (level == "core")
                for cpu in (0, 1) for level in ("physical_package", "die", "core")}
    root = tree(*pmus, topology, {"sys/devices/system/cpu/smt/active": smt,
                                  "sys/devices/system/cpu/online": "0-1",
                                  "proc/cpuinfo": "model name\t: Test CPU @ 2.00GHz"})
    sim.scenario(f"root {root}")
    sim.env["PTOP_CPUID"] = cpu_id


def attrs_of(binaries, env, names, status=0):
    output = Program(binaries / "event-attrs", env).run(",".join(names), status=status).stdout
    return [(attr["type"], attr["config"], attr["config1"])
            for attr in map(json.loads, output.splitlines())]


@pytest.mark.parametrize("model", LAB_MODELS)
def test_every_event_has_the_code_that_perf_gives_it(sim, tree, binaries, scratch, jevents, model):
    _, folder, formats, _ = LAB_MODELS[model]
    set_up(sim, tree, model)
    import_tables(sim, linux_tables())
    events = [record for record in records_in(linux_tables() / "arch" / folder, jevents.JsonEvent)
              if record.name]
    core = {f"{record.pmu}/{record.name}/" if model == "alderlake" else record.name:
            (CORE_TYPES[owner], *encode(terms_of(record.event), formats))
            for record in events if (owner := core_pmu_of(record, formats)) in CORE_TYPES}
    assert len(core) > 50
    assert dict(zip(core, attrs_of(binaries, sim.env, core))) == core

    # This machine has none of the other PMUs, so their events are compared as terms.
    [kept] = (scratch / "ptop").glob("*.tables")
    lines = [line.split("\t") for line in kept.read_text().splitlines()]
    assert ({(line[7].lower(), line[8] or "default_core"): terms_of(line[9])
             for line in lines if line[0] == "event"}
            == {(record.name, record.pmu): terms_of(record.event) for record in events})


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs libpfm4's x86 tables")
@pytest.mark.parametrize("model", [model for model, facts in LAB_MODELS.items() if facts[3]])
def test_without_tables_a_name_is_refused_or_has_perfs_code(sim, tree, binaries, jevents, model):
    _, folder, formats, libpfm_table = LAB_MODELS[model]
    set_up(sim, tree, model)
    env = {**sim.env, "LIBPFM_FORCE_PMU": libpfm_table}
    expected = {record.name: encode(terms_of(record.event), formats)
                for record in records_in(linux_tables() / "arch" / folder, jevents.JsonEvent)
                if record.name and record.pmu == "default_core"}
    names, found = list(expected), {}
    while names:  # event-attrs stops at the first name that it refuses.
        attrs = attrs_of(binaries, env, names, status=None)
        found.update({name: attr[1:] for name, attr in zip(names, attrs)})
        names = names[len(attrs) + 1:]
    assert len(found) > 200
    assert {name: (code, expected[name]) for name, code in found.items()
            if code != expected[name]} == {}


def listed_metrics(sim):
    listing = json.loads(sim.run("list", "--json", "metric").stdout)
    return [metric for metric in listing["metrics"] if metric["kind"] == "table"]


def test_every_metric_parses_or_is_listed_with_a_reason(sim, scratch):
    """Each folder becomes a model of its own, even those of devices, which no mapfile names."""
    sim.scenario("counters 0")
    arch = linux_tables() / "arch"
    folders = sorted({path.parent for name in ("x86", "arm64")
                      for path in (arch / name).rglob("*.json")})
    models = {folder: [record for record in records_in(folder) if "MetricExpr" in record]
              for folder in folders}
    assert sum(map(len, models.values())) == 5069
    # A threshold that did not parse would only lose its highlight, so each is tried as a metric.
    thresholds = {re.sub(NAME, "1", record["MetricThreshold"]) for records in models.values()
                  for record in records if "MetricThreshold" in record}
    source = write_source(scratch, {("Any-1-1", "any"): {}}, standard={
        **{path.name: path.read_text() for path in (arch / "arm64").glob("*.json")},
        "thresholds/all.json": [{"MetricName": f"threshold{i}", "MetricExpr": text}
                                for i, text in enumerate(sorted(thresholds))]})
    models[source / "arch/x86/thresholds"] = thresholds
    sim.env["PTOP_CPUID"] = "Any-1-1"
    reasons = []
    for folder in filter(models.get, models):
        (source / "arch/x86/any").symlink_to(folder)
        import_tables(sim, source)
        (source / "arch/x86/any").unlink()
        metrics = listed_metrics(sim)
        assert len(metrics) >= len(models[folder])
        reasons += [metric["problem"] for metric in metrics if "problem" in metric]
    kinds = [re.sub(r"of \S+,", "of EVENT,", reason) for reason in reasons]
    assert {kind: kinds.count(kind) for kind in kinds} == {
        "this machine lacks its events": 38,  # those of transactional memory
        "it needs the latency of EVENT, which only samples give": 15}


def count_of(name, core_type):
    """Any count will do, as long as one event has the same under each of its spellings."""
    name = name.lower().replace("\\", "").replace(",@", "@").replace("msr@tsc@", "tsc")
    name = re.sub(rf"^(?:{core_type}|cpu)@([^@]*)@(\w*)$", r"\1:\2", name).rstrip(":")
    return 1000 + zlib.crc32(name.replace("duration_time", "interval").encode()) % 1000


def value_of(formula, look_up):
    """Python's arithmetic and conditions are those of perf's formulas."""
    def replace(found):
        if found["number"] or found[0] in ("if", "else", "min", "max", "d_ratio"):
            return found[0]
        return f"look_up({found[0]!r})"

    try:
        return eval(TOKEN.sub(replace, formula),
                    {"look_up": look_up, "d_ratio": lambda a, b: a / b})
    except ZeroDivisionError:
        return math.nan


@pytest.mark.parametrize("model, smt", [(model, 0) for model in LAB_MODELS if model != "cortex-a57"]
                         + [("skylake", 1), ("alderlake", 1)])
def test_a_translated_metric_has_the_value_of_the_vendors_formula(sim, tree, jevents, model, smt):
    set_up(sim, tree, model, smt)
    import_tables(sim, linux_tables())
    formats = LAB_MODELS[model][2]
    records = {(core_pmu_of(record, formats), record.metric_name.lower()): record
               for record in records_in(linux_tables() / "arch" / LAB_MODELS[model][1],
                                        jevents.JsonEvent) if record.metric_name}
    facts = {"#smt_on": smt, "#core_wide": 0, "#num_packages": 1, "#num_dies": 1, "#num_cores": 2,
             "#num_cpus_online": 2, "#slots": 5, "#has_pmem": 0, "#system_tsc_freq": 2e9,
             "strcmp_cpuid_str(0x410fd493)": 0, "strcmp_cpuid_str(0x410fd490)": 1}

    def key_of(name):
        owner, _, own = name.lower().replace("@", "/").rstrip("/").rpartition("/")
        return next((key for key in sorted(records, reverse=True)
                     if key[1] == own and owner in ("", key[0])), None)

    def vendors(owner, name):
        if name.lower() in facts:
            return facts[name.lower()]
        if (owner, name.lower()) not in records:
            return count_of(name, owner)
        return value_of(records[owner, name.lower()].metric_expr.ToPerfJson(),
                        lambda used: vendors(owner, used))

    def ours(owner, name):
        if key_of(name) not in formulas:
            return count_of(name, owner)
        return value_of(formulas[key_of(name)], lambda used: ours(owner, used))

    metrics = listed_metrics(sim)
    formulas = {key_of(metric["metric"]): metric["formula"] for metric in metrics}
    assert formulas.keys() == records.keys()
    compared = 0
    for (owner, name), record in records.items():
        # These two ask about PMUs that this machine lacks.
        if re.search("has_event|source_count", record.metric_expr.ToPerfJson()):
            continue
        scale = float(re.match(r"[\d.]+([eE]-?\d+)?", record.unit or "1")[0])
        assert value_of(formulas[owner, name], lambda used: ours(owner, used)) == pytest.approx(
            scale * vendors(owner, name), rel=1e-9, nan_ok=True), name
        compared += 1
    assert compared > 0.9 * len(records)

    # With only a core PMU, the whole top-down tree counts.
    nodes = [metric for metric in metrics if re.search(
        r"(Topdown|Pipeline)L\d", records[key_of(metric["metric"])].metric_group or "")]
    assert [node["metric"] for node in nodes if node["status"] == "not_supported"
            and not re.search("msr@|unc_", node["formula"], re.I)] == []
