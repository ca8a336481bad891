"""Recordings cross between this machine and the lab's arm64."""

import json
import os
import pathlib
import shutil
import subprocess

import pytest

from support.programs import rows, statuses, total

ROOT = pathlib.Path(__file__).parents[2]
HOST_PTOP = pathlib.Path(os.environ.get("PTOP_BUILD", ROOT / "build")) / "ptop"


@pytest.fixture
def host(tmp_path):
    def run(*arguments):
        return subprocess.run([HOST_PTOP, *arguments], cwd=tmp_path, stdout=subprocess.PIPE,
                              check=True).stdout

    if not HOST_PTOP.exists():
        pytest.skip("needs this machine's own build; run scripts/test first")
    return run


@pytest.mark.parametrize("engine", ["task", "switch"])
def test_multiplexed_hardware_counts_replay_the_same_here(lab, host, engine):
    events = ",".join(["{cycles:u,instructions:u}"] * 4)
    live = lab(f"ptop record /mnt/run.ptop --engine {engine} --format json -d 0.5 -e '{events}' "
               "-- workload loop=1000000000")
    assert host("replay", "run.ptop", "--format", "json") == live
    found = rows(map(json.loads, live.splitlines()), command="workload")
    assert "scaled" in statuses(found, "instructions:u")
    assert total(found, "instructions:u") == pytest.approx(2e9, rel=0.05)


def test_this_machine_s_recording_replays_the_same_there(lab, host, tmp_path):
    live = host("record", "run.ptop", "--format", "json", "-d", "0.1", "--", "sleep", "0.3")
    shutil.copy(ROOT / "tests/recordings/version-1.ptop", tmp_path)
    assert lab("ptop replay /mnt/run.ptop --format json; ptop replay /mnt/version-1.ptop -b") == (
        live + subprocess.check_output([HOST_PTOP, "replay", "version-1.ptop", "-b"], cwd=tmp_path,
                                       env={"TZ": "UTC"}))
