"""Recordings cross between this machine and the lab's arm64."""

import json
import os
import pathlib
import shutil
import subprocess

import pytest

from support.programs import rows, statuses, total

ROOT = pathlib.Path(__file__).parents[2]


@pytest.fixture
def host(lab):
    return lambda *arguments: subprocess.check_output(
        [pathlib.Path(os.environ["PTOP_BUILD"], "ptop"), *arguments], cwd=lab.folder,
        env={**os.environ, "TZ": "UTC"})


@pytest.mark.parametrize("engine", ["task", "switch"])
def test_multiplexed_hardware_counts_replay_the_same_here(lab, host, engine):
    events = ",".join(["{cycles:u,instructions:u}"] * 4)
    live = lab(f"ptop record /mnt/{engine}.ptop --engine {engine} --format json -d 0.5 "
               f"-e '{events}' -- workload loop=1000000000")
    assert host("replay", f"{engine}.ptop", "--format", "json") == live
    found = rows(map(json.loads, live.splitlines()), command="workload")
    assert "scaled" in statuses(found, "instructions:u")
    assert total(found, "instructions:u") == pytest.approx(2e9, rel=0.05)


def test_this_machine_s_recording_replays_the_same_there(lab, host):
    live = host("record", "run.ptop", "--format", "json", "-d", "0.1", "--", "sleep", "0.3")
    shutil.copy(ROOT / "tests/recordings/version-1.ptop", lab.folder)
    assert lab("ptop replay /mnt/run.ptop --format json; ptop replay /mnt/version-1.ptop -b") == (
        live + host("replay", "version-1.ptop", "-b"))
