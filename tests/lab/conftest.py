import json
import os
import pathlib
import shutil
import subprocess

import pytest

HERE = pathlib.Path(__file__).parent


@pytest.fixture
def lab(tmp_path):
    """Runs a shell script as root on the emulated PMU, with ptop and workload on its PATH."""
    if "PTOP_LAB_BUILD" not in os.environ:
        pytest.skip("run these through scripts/test-lab")
    for name in "ptop", "tests/workload", "tests/on-terminal":
        shutil.copy(pathlib.Path(os.environ["PTOP_LAB_BUILD"]) / name, tmp_path)

    def run(script, *options):
        result = subprocess.run(
            [HERE / "pmu-lab", "run", "--timeout", "300", *map(str, options), tmp_path,
             f"set -e; cp ptop workload on-terminal /bin; cd /tmp\n{script}"],
            capture_output=True)
        assert result.returncode == 0, result.stderr.decode(errors="replace")
        return result.stdout

    run.json = lambda *arguments: [json.loads(line) for line in run(*arguments).splitlines()]
    return run
