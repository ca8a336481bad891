import os
import pathlib
import shutil
import signal
import subprocess
import tempfile

import pytest

from support.programs import IS_ROOT, Program
from support.terminal import Terminal

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("PTOP_BUILD", ROOT / "build"))
HOT_SPOTS = "tests/profile/hot-spots"
DEADLINE = 120  # seconds for each test, with its fixtures

# A shell ignores Ctrl-C in its background jobs, and the tests' programs would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# No test sees the tables that this machine or its user has imported.
os.environ.update(XDG_DATA_HOME="/nonexistent", XDG_DATA_DIRS="/nonexistent", PTOP_CPUID="")


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.timeout(DEADLINE))


def open_directory():
    """A temporary directory that tests which drop to `nobody` can read too."""
    with tempfile.TemporaryDirectory(prefix="ptop-test-") as path:
        os.chmod(path, 0o755)
        yield pathlib.Path(path)


@pytest.fixture(scope="session")
def binaries():
    for directory in open_directory():
        for name in ("ptop", "tests/ptop-sim", "tests/workload", "tests/event-attrs", HOT_SPOTS,
                     "tests/stretch-recording", "tests/repeat-recording"):
            shutil.copy(BUILD / name, directory)
        yield directory


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The directory that stands for / after `meson install`."""
    if not os.access(BUILD / "meson-logs", os.W_OK):
        pytest.skip("installing writes to the build directory")
    root = tmp_path_factory.mktemp("installed")
    subprocess.run(["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", root],
                   check=True)
    return root


@pytest.fixture
def scratch():
    yield from open_directory()


def program(path, scratch, **env):
    result = Program(path, {"XDG_CONFIG_HOME": str(scratch), "XDG_DATA_HOME": str(scratch),
                            **env})
    yield result
    result.stop_all()


@pytest.fixture
def ptop(binaries, scratch):
    yield from program(binaries / "ptop", scratch)


@pytest.fixture
def workload(binaries, scratch):
    yield from program(binaries / "workload", scratch)


@pytest.fixture
def hot_spots(binaries, counting, scratch):
    yield from program(binaries / "hot-spots", scratch)


@pytest.fixture(scope="session")
def symbols(binaries, counting):
    """Skips the test where ptop cannot name the functions of files."""
    ptop = Program(binaries / "ptop", {})
    notes = ptop.run("profile", binaries / "hot-spots", "other=0.1").stdout
    if "no names: " in notes:
        pytest.skip(notes.split("no names: ")[1].splitlines()[0])


@pytest.fixture
def sim(binaries, scratch):
    """ptop on the simulated PMU. `sim.scenario(...)` takes the lines of tests/sim/sim.h."""
    path = scratch / "scenario"

    def scenario(*lines):
        (scratch / "scenario.new").write_text("\n".join(lines))
        os.replace(scratch / "scenario.new", path)

    for result in program(binaries / "ptop-sim", scratch, PTOP_SIM=str(path)):
        result.scenario = scenario
        yield result


@pytest.fixture(scope="session")
def bpf(binaries):
    """Skips the test where the switch engine cannot run."""
    result = Program(binaries / "ptop", {}).run("--engine", "switch", "--", "true", status=None)
    if result.returncode and (not IS_ROOT or "refused the BPF program" not in result.stderr):
        pytest.skip(result.stderr.strip())


@pytest.fixture(scope="session")
def counting(binaries):
    """Skips the test where this user may not count even software events."""
    frames = Program(binaries / "ptop", {}).frames("-e", "page-faults", "--", "true")
    if frames[-1]["rows"][0]["counters"]["page-faults"]["status"] in ("denied", "not_supported"):
        pytest.skip("perf_event_open is not allowed here")


@pytest.fixture
def ini(scratch):
    def write(content, name="test.ini"):
        path = scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
    return write


@pytest.fixture
def terminal():
    opened = []

    def start(program, *arguments, env=None, **options):
        opened.append(Terminal(program.command(*arguments), env={**program.env, **(env or {})},
                               **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.fixture
def tree(scratch):
    """Writes files of /proc and /sys under a root, and gives the root."""
    def write(*parts):
        for files in ({"proc/stat": "cpu0 1 0 1 1 0 0 0 0\ncpu1 1 0 1 1 0 0 0 0"}, *parts):
            for name, content in files.items():
                path = scratch / "tree" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f"{content}\n")
        return scratch / "tree"
    return write


@pytest.fixture(scope="session")
def zstd(binaries):
    """Skips the test where ptop was built without libzstd."""
    result = Program(binaries / "ptop", {}).run("replay", "/dev/null", status=1)
    if "libzstd" in result.stderr:
        pytest.skip(result.stderr.strip())


@pytest.fixture
def setuid(workload, scratch):
    if os.statvfs(scratch).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory is mounted nosuid")
    program = scratch / "setuid"
    program.write_bytes(workload.path.read_bytes())
    os.chown(program, 65534, 65534)
    program.chmod(0o4755)
    return program
