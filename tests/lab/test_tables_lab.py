"""Names from Linux's tables, counted through its x86 drivers."""

import pytest

from support.stat import counts
from support.x86_cases import cases


@cases("""with_tables; LC_ALL=C ptop stat --log-fd 1 -x, \
           -M branch_misprediction_ratio -- workload loop=20000000""", ["zen"])
def test_amds_names_and_a_metric_of_them(case):
    lines = counts(case.output)
    assert lines["ex_ret_brn_misp"].value == pytest.approx(0.03 * lines["ex_ret_brn"].value, 0.01)
    [metric] = [line for line in lines.values() if line.figure_unit]
    assert (metric.figure, metric.figure_unit) == (pytest.approx(3, rel=0.01),
                                                   "%  branch_misprediction_ratio")


@cases("""with_tables; for cpu in 0 1; do LC_ALL=C taskset -c $cpu ptop stat --log-fd 1 -x, \
           -e '{br_inst_retired.all_branches:u,branches:u}' -- workload loop=20000000; done""",
       ["alderlake"])
def test_a_name_counts_on_both_core_types(case):
    values = [int(line.split(",")[0]) for line in case.output.splitlines()]
    assert len(values) == 4 and min(values) > 1_000_000
    assert values[0::2] == pytest.approx(values[1::2], rel=0.01)
