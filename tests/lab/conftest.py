"""The fixtures that boot the labs' guests. docs/labs.md describes the labs."""

import collections
import concurrent.futures
import json
import os
import pathlib
import platform
import re
import shlex
import shutil
import subprocess
import tempfile

import pytest

from support.tables import linux_tables

HERE = pathlib.Path(__file__).parent
PROGRAMS = ["ptop", "tests/workload", "tests/on-terminal", "tests/lab/lab-load",
            "tests/lab/has-helper", "tests/waiter", "tests/profile/stacks",
            "tests/profile/hot-spots", "tests/library/library-pmu",
            "tests/library/library-sampler", "tests/library/example-block",
            "tests/library/example-samples"]

CPU_IDS = {"zen": "AuthenticAMD-25-11-1",
           "sapphirerapids": "GenuineIntel-6-8F-8", "alderlake": "GenuineIntel-6-97-2"}

# A guest's clock runs on while the host fetches a file, so libraries are read before any case.
PREAMBLE = f"""echo {shlex.quote((HERE / "guest.sh").read_text())} >guest.sh; . ./guest.sh
    ptop profile -e cpu-clock -- perf stat true >/dev/null 2>&1; as_nobody true"""


class Lab:
    """Runs shell scripts as root on an emulated PMU, with the programs that they name on the PATH.

    The options are those of `arm-lab run`, or of `x86-lab run` if --model is among them.
    """

    def __init__(self, folder):
        self.folder = folder  # the guest's /mnt

    def __call__(self, script, *options, commands=1):
        x86 = "--model" in options
        if x86 and platform.machine() != "x86_64":
            pytest.skip("the x86 lab needs an amd64 host")
        build = os.environ["PTOP_BUILD" if x86 else "PTOP_LAB_BUILD"]
        paths = [pathlib.Path(build, path) for path in PROGRAMS]
        # This limit is only for a guest that hangs, so a loaded host must be far from reaching it.
        seconds = 900 + 120 * commands
        with tempfile.TemporaryDirectory(dir=self.folder) as stage:
            pathlib.Path(stage, "script").write_text(f"set -e; cd /tmp\n{script}")
            for path in paths:
                if path.name in script:
                    shutil.copy(path, stage)
            result = subprocess.run(
                [HERE / ("x86-lab" if x86 else "arm-lab"), "run", "--timeout", str(seconds),
                 *map(str, options), self.folder,
                 f"cp {os.path.basename(stage)}/* /bin && exec sh /bin/script"],
                capture_output=True)
        assert result.returncode == 0, result.stderr.decode(errors="replace")
        return result.stdout

    def import_tables(self, model):
        """Leaves them for `with_tables`. The host imports them far faster than a guest would."""
        folder = self.folder / f"tables-{model}"
        if not folder.exists():
            subprocess.run([pathlib.Path(os.environ["PTOP_BUILD"], "ptop"), "tables", "import",
                            linux_tables()], check=True, capture_output=True,
                           env={"XDG_DATA_HOME": folder, "PTOP_CPUID": CPU_IDS[model]})

    def json(self, script, *options):
        return [json.loads(line) for line in self(script, *options).splitlines()]

    def outputs(self, commands, *options, before=""):
        """Runs all the commands in one boot, failed or not, and gives their outputs by name."""
        script = "".join(f"echo '@@{name}'; ({command}\n) 2>&1\n"
                         for name, command in commands.items())
        output = self(f"{before}\nset +e\n{script}true", *options,
                      commands=len(commands)).decode()
        parts = re.split("^@@(.*)\n", output, flags=re.M)
        return dict(zip(parts[1::2], parts[2::2]))


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    if "PTOP_LAB_BUILD" not in os.environ:
        pytest.skip("run these through scripts/test-lab")
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="session")
def guests(lab, request):
    """Boots each x86 machine once for all the chosen tests' cases, two machines at a time."""
    machines = collections.defaultdict(dict)
    for item in request.session.items:
        if hasattr(item, "callspec") and (wanted := item.callspec.params.get("case")):
            if "with_tables" in wanted.script:
                lab.import_tables(wanted.model)
            machines[wanted.options][wanted.key] = "run_case " + shlex.quote(wanted.script)
    with concurrent.futures.ThreadPoolExecutor(int(os.environ.get("PTOP_LAB_GUESTS", 2))) as pool:
        yield {options: pool.submit(lab.outputs, commands, *options, before=PREAMBLE)
               for options, commands in sorted(machines.items(), key=lambda pair: -len(pair[1]))}
        pool.shutdown(cancel_futures=True)


@pytest.fixture
def case(guests, request):
    """The test's support.x86_cases.Case, with its output."""
    output = guests[request.param.options].result()[request.param.key]
    assert not output.startswith("The case failed"), output
    return request.param._replace(output=output)
