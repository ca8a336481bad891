"""Node, Java and Python: each gets a note, and doing what the note says brings the names."""

import os
import pathlib
import re

import pytest

from support.compiling import tool
from support.profiles import CLOCK, profile
from support.programs import Program

SCRIPT = """
function hotLoop(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
for (let i = 0; i < 100; i++) hotLoop(1e6);
require("fs").writeSync(1, process.pid + "\\n");
while (process.cpuUsage().user < 1e6 * process.argv[2]) hotLoop(1e6);
"""
JAVA = """public class Hot {
    static int sum;
    static void hotLoop() { for (int i = 0; i < 1000000; i++) sum = sum * 31 + i; }
    public static void main(String[] words) {
        for (int i = 0; i < 300; i++) hotLoop();
        System.out.println(ProcessHandle.current().pid());
        for (;;) hotLoop();
    }
}"""
PYTHON = """import os
def hot_loop():
    print(os.getpid(), flush=True)
    while True:
        sum(range(1000))
hot_loop()
"""
pytestmark = pytest.mark.usefixtures("symbols")


@pytest.fixture
def start(scratch):
    """Starts a program, and gives its pid once it has warmed up."""
    programs = []

    def run(path, *arguments):
        programs.append(Program(path, {}))
        return programs[-1].start(*arguments, cwd=scratch).said()

    yield run
    for program in programs:
        program.stop_all()
        for name in "perf-{}.map", "jit-{}.dump":
            pathlib.Path("/tmp", name.format(program.started[0].pid)).unlink(missing_ok=True)


def watch(ptop, pid):
    return profile(ptop, "-g", *CLOCK, "-p", pid, "--duration", 1)


def advice(result, pid):
    """The words between the first backquotes of the note on that process."""
    [note] = [note for note in result["notes"] if note.startswith(f"process {pid} is ")]
    return re.search("`(.*?)`", note)[1].split()


def total(result, name):
    return sum(function["total_percent"] for function in result["functions"]
               if name in function["symbol"])


def assert_named(result, name):
    assert total(result, name) > 80, result["functions"][:3]
    assert not [note for note in result["notes"] if note.startswith("process ")]


def test_node(ptop, scratch, start):
    (scratch / "hot.js").write_text(SCRIPT)
    pid = start("node", "hot.js", 60)
    result = watch(ptop, pid)
    assert not total(result, "hotLoop")
    assert_named(watch(ptop, start(*advice(result, pid), "hot.js", 60)), "hotLoop")


def test_nodes_jitdump(ptop, scratch):
    (scratch / "hot.js").write_text(SCRIPT)
    result = profile(ptop, *CLOCK, "node", "--perf-prof", "hot.js", 1.5, cwd=scratch)
    hottest = result["functions"][0]
    assert "hotLoop" in hottest["symbol"] and hottest["percent"] > 50
    assert [pathlib.Path(hottest["object"])] == list(scratch.glob("jit-*.dump"))


def test_java(ptop, scratch, start):
    (scratch / "Hot.java").write_text(JAVA)
    tool("javac", scratch / "Hot.java")
    pid = start("java", "-Xbatch", "-XX:+PreserveFramePointer", "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=dontinline,Hot::hotLoop", "Hot")
    result = watch(ptop, pid)
    assert not total(result, "hotLoop")
    assert advice(result, pid) == ["jcmd", str(pid), "Compiler.perfmap"]
    tool(*advice(result, pid))
    assert_named(watch(ptop, pid), "Hot.hotLoop")


@pytest.mark.skipif("PTOP_NEW_PYTHON" not in os.environ, reason="needs Python 3.12 or later")
def test_python(ptop, scratch, start):
    python = pathlib.Path(os.environ["PTOP_NEW_PYTHON"])
    (scratch / "hot.py").write_text(PYTHON)
    pid = start(python, "hot.py")
    result = watch(ptop, pid)
    assert not total(result, "hot_loop")
    name, *flags = advice(result, pid)
    assert_named(watch(ptop, start(python.with_name(name), *flags, "hot.py")), "py::hot_loop")
