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
    return {title: float(share) for title, share in zip(titles.split(","), shares.split(","))
            if title and share}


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
