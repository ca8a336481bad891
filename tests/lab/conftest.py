"""The fixture that boots a lab's guest. docs/labs.md describes the labs."""

import json
import os
import pathlib
import platform
import re
import shutil
import subprocess
import tempfile

import pytest

HERE = pathlib.Path(__file__).parent
PROGRAMS = ["ptop", "tests/workload", "tests/on-terminal", "tests/lab/lab-load",
            "tests/profile/hot-spots", "tests/library/library-pmu",
            "tests/library/library-sampler", "tests/library/example-block",
            "tests/library/example-samples"]


class Lab:
    """Runs shell scripts as root on an emulated PMU, with the programs that they name on the PATH.

    The options are those of `arm-lab run`, or of `x86-lab run` if --model is among them.
    """

    def __init__(self, folder):
        self.folder = folder  # the guest's /mnt

    def __call__(self, script, *options):
        x86 = "--model" in options
        if x86 and platform.machine() != "x86_64":
            pytest.skip("the x86 lab needs an amd64 host")
        build = os.environ["PTOP_BUILD" if x86 else "PTOP_LAB_BUILD"]
        paths = [pathlib.Path(build, path) for path in PROGRAMS]
        with tempfile.TemporaryDirectory(dir=self.folder) as stage:
            pathlib.Path(stage, "script").write_text(f"set -e; cd /tmp\n{script}")
            for path in paths:
                if path.name in script:
                    shutil.copy(path, stage)
            result = subprocess.run(
                [HERE / ("x86-lab" if x86 else "arm-lab"), "run", "--timeout", "600",
                 *map(str, options), self.folder,
                 f"cp {os.path.basename(stage)}/* /bin && exec sh /bin/script"],
                capture_output=True)
        assert result.returncode == 0, result.stderr.decode(errors="replace")
        return result.stdout

    def json(self, script, *options):
        return [json.loads(line) for line in self(script, *options).splitlines()]

    def outputs(self, commands, *options):
        """Runs all the commands in one boot, failed or not, and gives their outputs by name."""
        script = "".join(f"echo '@@{name}'; ({command}\n) 2>&1\n"
                         for name, command in commands.items())
        output = self(f"set +e\n{script}true", *options).decode()
        parts = re.split("^@@(.*)\n", output, flags=re.M)
        return dict(zip(parts[1::2], parts[2::2]))


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    if "PTOP_LAB_BUILD" not in os.environ:
        pytest.skip("run these through scripts/test-lab")
    return Lab(tmp_path_factory.mktemp("lab"))
