"""Sockets on Linux's own RAPL driver. The lab has one socket, and no memory controllers."""

import re

import pytest

from support.programs import rows
from support.x86_answers import assert_near, known
from support.x86_cases import cases


@cases("""start 0 plain spin 0; start 1 other spin 0
    ptop --view sockets --format json -n 1 -d 2
    screen root ptop -d 1; look 3""", ["skylake", "zen5"])
def test_a_socket_has_the_packages_watts(case):
    [row] = rows(case._replace(output=case.output.splitlines()[0]).json)
    assert (row["kind"], row["socket_id"]) == ("socket", 0)
    assert row["metrics"]["package_watts"] == pytest.approx(50, rel=0.02)
    assert_near({"ipc": row["metrics"]["ipc"]}, known(case.model, (0, 0, 1), (1, 0, 1)), 0.03, row)
    assert row["metric_status"]["memory_read"] == "not_supported"
    text = "\n".join(*case.screens)
    assert float(re.search(r"PKG-W +([\d.]+)", text)[1]) == pytest.approx(50, rel=0.05), text
    assert "Sockets" in text and "MEM-READ" not in text
