"""Stacks through the code that Python, Node and Java generate."""

import collections
import os
import re
import shutil

import pytest

from support.profiles import CLOCK, profile

NEW_PYTHON = os.environ.get("PTOP_NEW_PYTHON")

PYTHON = """
import os, sys, time
def inner():
    return sum(range(1000))
def outer():
    while time.process_time() < 1:
        inner()
outer()
"""
JAVASCRIPT = """
function inner(n) { return n < 2 ? JSON.stringify([n]).length : inner(n - 1) + inner(n - 2); }
while (process.cpuUsage().user < 1.5e6) inner(18);
"""
JAVA = """
public class Busy {
    static long inner(int n) { return n < 2 ? n : inner(n - 1) + inner(n - 2); }
    public static void main(String[] words) {
        long sum = 0;
        for (int i = 0; i < 300; i++) sum += inner(30);
        System.exit(sum > 0 ? 0 : 1);
    }
}
"""


@pytest.mark.skipif(not NEW_PYTHON, reason="needs Python 3.12 or later")
def test_python_functions_are_callers(ptop, symbols):
    code = PYTHON + "print('map', os.getpid(), file=sys.stderr)"
    result = ptop.run("profile", *CLOCK, "--format", "folded", NEW_PYTHON, "-X", "perf", "-c", code)
    os.remove("/tmp/perf-{}.map".format(re.search(r"map (\d+)", result.stderr)[1]))
    counts = collections.Counter()
    for line in result.stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        if "py::inner" in stack:
            whole = re.search(";_start;.*;py::<module>.*;py::outer.*;py::inner", stack)
            counts[bool(whole)] += int(count)
    assert counts[True] > 300 and counts[False] <= 0.02 * counts[True], counts


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_node(ptop, symbols):
    assert profile(ptop, *CLOCK, "-g", "node", "-e", JAVASCRIPT)["whole_stacks"] >= 0.98


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_with_frame_pointers(ptop, symbols, scratch):
    (scratch / "Busy.java").write_text(JAVA)
    result = profile(ptop, *CLOCK, "-g", "java", "-XX:+PreserveFramePointer", scratch / "Busy.java")
    assert result["whole_stacks"] >= 0.95, result["notes"]
