"""Top-down below level 1 on Linux's x86 drivers, against the answers that docs/labs.md lists."""

import re

import pytest

from support.programs import rows
from support.x86_cases import cases

P_CORE = {"retiring": 40, "bad_speculation": 11.2, "frontend_bound": 19, "backend_bound": 29.8,
          "heavy_operations": 7.8, "light_operations": 32.2, "branch_mispredicts": 7.1,
          "machine_clears": 4.1, "fetch_latency": 11.2, "fetch_bandwidth": 7.8,
          "memory_bound": 18, "core_bound": 11.8}
E_CORE = {"retiring": 15, "bad_speculation": 5, "frontend_bound": 30, "backend_bound": 50,
          "branch_mispredicts": 3.5, "machine_clears": 1.5, "fetch_latency": 18,
          "fetch_bandwidth": 12, "resource_bound": 40, "core_bound": 10}
ZEN = {"retiring": 35, "bad_speculation": 5, "frontend_bound": 25, "backend_bound": 30,
       "smt_contention": 5, "heavy_operations": 7, "light_operations": 28, "branch_mispredicts": 3,
       "machine_clears": 2, "fetch_latency": 16, "fetch_bandwidth": 9, "memory_bound": 24,
       "core_bound": 6}
POINT = 1


def by_core_type(big, small):
    return {**{f"cpu_core/{name}/": share for name, share in big.items()},
            **{f"cpu_atom/{name}/": share for name, share in small.items()}}


def columns(titles, shares):
    return {title.lstrip("% "): float(share)
            for title, share in zip(titles.split(","), shares.split(",")) if title and share}


def nodes(lines):
    """The share of each node on the screen, by its name in print."""
    found = re.findall(r"^[ ›>] +[-+]? (\S.*?) +~?(\d+\.\d)!? +\[", "\n".join(lines), re.M)
    return [(label.lower().replace("-", "").replace(" ", "_"), float(share))
            for label, share in found]


def assert_nodes(lines, *expected):
    """The screen has just these nodes, in this order."""
    assert nodes(lines) == [(name, pytest.approx(shares[name], abs=POINT))
                            for shares, names in expected for name in names.split()], \
        "\n".join(lines)


@cases("as_$user ptop stat -x, --topdown --td-level 2 lab-load hopper hop 0 200 2>&1",
       ["sapphirerapids", "zen", "zen5", "alderlake"], [{"user": "root"}, {"user": "nobody"}],
       in_turn=True)
def test_level_2_in_print(case):
    expected = {"sapphirerapids": P_CORE, "alderlake": by_core_type(P_CORE, E_CORE)}
    assert columns(*case.output.splitlines()) == pytest.approx(expected.get(case.model, ZEN),
                                                               abs=POINT)


@cases("""start 0 big spin 0; start 1 small spin 0
    ptop --engine switch --screen topdown2 --format json -d 1 -n 1
    ptop --view cpus --screen topdown2 --format json -d 1 -n 1""", ["alderlake"])
def test_the_screen_of_level_2_on_each_core_type(case):
    tasks, cpus = case.json
    for name, core_type, shares in ("big", "P", P_CORE), ("small", "E", E_CORE):
        expected = dict(list(shares.items())[4:])
        for [row] in rows([tasks], command=name), rows([cpus], core_type=core_type):
            found = {name: share for name, share in row["metrics"].items()
                     if share is not None and name in {**P_CORE, **E_CORE}}
            assert found == pytest.approx(expected, abs=POINT), row


LEVEL_1 = "retiring bad_speculation frontend_bound backend_bound "
FIND = r"look 1 >/dev/null; press '/plain\r'; "


@cases("start 0 plain spin 0; screen nobody ptop -d 1; " + FIND + r"""press D; look 3
    press '\r'; look 3""", ["zen5"])
def test_the_built_in_tree_as_an_ordinary_user(case):
    tree, functions = case.screens
    assert "in user mode only" in tree[1] and "~24% of slots wait for memory." in tree[2]
    assert_nodes(tree, (ZEN, LEVEL_1 + "memory_bound core_bound smt_contention"))
    assert re.search(r"\d samples of cache-misses", "\n".join(functions)), "\n".join(functions)


def vendor_names(shares, **renamed):
    return {"tma_" + renamed.get(name, name): share for name, share in shares.items()}


P_DEEPER = {"l1_bound": 5, "l2_bound": 3, "l3_bound": 4, "dram_bound": 18, "store_bound": 2,
            "icache_misses": 6, "itlb_misses": 2, "dsb_switches": 1, "lcp": 0.5,
            "branch_resteers": 4, "ms_switches": 1.5, "dsb": 5, "mite": 3, "divider": 4,
            "microcode_sequencer": 3, "few_uops_instructions": 4.8}
BELOW_DRAM = {"memory_bandwidth": 12, "memory_latency": 28}
E_DEEPER = {"icache_misses": 9, "itlb_misses": 4, "branch_detect": 3, "branch_resteer": 2,
            "cisc": 1, "decode": 6, "predecode": 3, "other_fb": 2, "nuke": 1, "fast_nuke": 0.5,
            "allocation_restriction": 10, "mem_scheduler": 22, "non_mem_scheduler": 6,
            "register": 2, "reorder_buffer": 9, "serialization": 1}


@cases("""with_tables; ptop stat -x, --topdown --td-level 3 lab-load hopper hop 0 600 2>&1""",
       ["sapphirerapids", "alderlake"])
def test_level_3_in_print(case):
    found = columns(*case.output.splitlines())
    expected = vendor_names({**P_CORE, **P_DEEPER})
    if case.model == "alderlake":
        expected = by_core_type(expected, vendor_names(
            {**E_CORE, **E_DEEPER}, fetch_latency="ifetch_latency",
            fetch_bandwidth="ifetch_bandwidth"))
    assert {name: found.get(name) for name in expected} == pytest.approx(expected, abs=POINT)


@cases("""with_tables
    for tool in ptop perf; do
        taskset -c 0 $tool stat -x, -M $metrics lab-load plain spin 0 300 2>&1; echo ==
    done""", ["sapphirerapids"],
       [{"metrics": "tma_frontend_bound,tma_bad_speculation,tma_memory_bound,tma_fetch_latency"},
        {"metrics": "tma_l1_bound,tma_l2_bound,tma_l3_bound,tma_store_bound,tma_icache_misses"}])
def test_nodes_equal_perfs(case):
    ours, perfs = ({name: float(share) for share, name in
                    re.findall(r",([\d.]+),%? *(tma_\w+)", output)}
                   for output in case.output.split("==")[:2])
    assert sorted(ours) == sorted(case.settings["metrics"].split(",")), case.output
    assert ours == pytest.approx({name: perfs[name] for name in ours}, abs=POINT), case.output


@cases("with_tables; start 0 plain spin 0; screen $user ptop --engine $engine -d 1; " + FIND +
       r"""press D; await grep -q 'local memory' drawn; look 4
    press '\033OH\033OB\033OB\033OB\033OB\033OB\r'
    await grep -q 'samples of' drawn; look 1""", ["sapphirerapids"],
       [{"user": "root", "engine": "switch"}, {"user": "nobody", "engine": "task"}])
def test_the_tree_descends_with_few_events(case):
    tree, functions = case.screens
    text = "\n".join(tree)
    assert "18% of slots wait for memory, mostly DRAM, and there mostly memory lat" in text, text
    # The model has no rates for level 5.
    assert_nodes([line for line in tree if not re.search(" (local|remote) ", line)],
                 (P_CORE, LEVEL_1 + "memory_bound"), (P_DEEPER, "dram_bound"),
                 (BELOW_DRAM, "memory_bandwidth memory_latency"),
                 (P_DEEPER, "l1_bound l2_bound l3_bound store_bound"), (P_CORE, "core_bound"))
    # Levels 1 to 4 take two groups, since five of their events can use only four counters. Level 5
    # takes up to three more, but needs an event that only root may count.
    most_groups = 5 if case.settings["user"] == "root" else 2
    assert min(map(int, re.findall(r"\] +(\d+)%", text))) >= 90 / most_groups, text
    assert re.search(r"\d samples of MEM_LOAD_RETIRED.L3_MISS", "\n".join(functions)), \
        "\n".join(functions)


@cases("with_tables; start 0 plain hop 0; screen root ptop --engine switch -d 1; " + FIND +
       "press D; await grep -q 'memory latency' drawn; look 1", ["alderlake"])
def test_each_core_type_has_its_own_tree(case):
    [tree] = case.screens
    assert re.search(r"P-cores: ~?18% of slots wait for memory, mostly DRAM.*E-cores: ~?40% of "
                     "slots wait for room in the core's queues, mostly memory scheduler",
                     "\n".join(tree), re.S), "\n".join(tree)
