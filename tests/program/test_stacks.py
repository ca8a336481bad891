"""Whole stacks, from programs that have no frame pointers."""

import collections
import os
import random
import re
import shutil
import struct
import subprocess

import pytest

from program.conftest import BUILD
from support.profiles import CLOCK, profile
from support.programs import AS_NOBODY, PARANOID, IS_ROOT, alone, needs_perf

pytestmark = pytest.mark.skipif(os.uname().machine not in ("x86_64", "aarch64"),
                                reason="ptop unwinds on x86-64 and arm64")

ANY = "(;[^;]+)*?"
FROM_START = f"_start{ANY};main"


@pytest.fixture(scope="module")
def stacks(binaries, symbols):
    for name in "stacks", "stacks-fp":
        shutil.copy(BUILD / "tests/profile" / name, binaries)
    return binaries / "stacks"


def folded(ptop, *arguments, **options):
    """The samples of each stack, outermost function first, without the process's name."""
    result = ptop.run("profile", "--format", "folded", *arguments, **options)
    counts = collections.Counter()
    for line in result.stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        counts[stack.split(";", 1)[1]] += int(count)
    return counts, result.stderr


def assert_all_under(counts, function, callers):
    """Every stack that has the function reaches it by these callers."""
    inside = {stack: count for stack, count in counts.items() if function in stack.split(";")}
    assert sum(inside.values()) >= 20, counts
    for stack in inside:
        assert re.match(f"{callers};{function}(;|$)", stack), stack


def totals(result):
    return {function["symbol"]: function["total_percent"] for function in result["functions"]}


@pytest.mark.parametrize("step, function, callers", [
    ("paths", "seventy", f"{FROM_START};paths"),
    ("thread", "seventy", f"[^;]+{ANY};in_thread;paths"),
    ("frames", "spin", f"{FROM_START};frames{ANY};compare;keep_spinning;repeat"),
    ("signal", "read_clock", f"{FROM_START};in_signal;interrupted{ANY};handler;repeat"),
    ("jit", "spin", rf"{FROM_START};jit;run_generated;\[anonymous\];keep_spinning;repeat"),
])
def test_callers_are_exact(ptop, stacks, step, function, callers):
    counts, _ = folded(ptop, *CLOCK, stacks, f"{step}=0.15")
    assert_all_under(counts, function, callers)


@pytest.mark.parametrize("step", ["thread", "signal", "jit"])
def test_they_count_as_whole(ptop, stacks, step):
    result = profile(ptop, *CLOCK, "-g", stacks, f"{step}=0.2")
    assert result["whole_stacks"] >= 0.97 and "are cut" not in str(result["notes"])
    if step == "signal":
        assert sum(function["percent"] for function in result["functions"]
                   if function["object"] == "[vdso]") > 10


@pytest.mark.skipif(not IS_ROOT and PARANOID > 1, reason="needs to sample the kernel")
def test_a_stack_goes_on_below_a_system_call(ptop, stacks):
    counts, _ = folded(ptop, "-e", "cpu-clock:k", stacks, "calls=0.3")
    assert_all_under(counts, "call_kernel", f"{FROM_START};calls;repeat")


@alone
@pytest.mark.skipif(PARANOID > 2, reason="an ordinary user may not sample")
def test_an_ordinary_user_gets_each_callers_total(ptop, stacks):
    result = profile(ptop, *CLOCK, "-g", stacks, "paths=3", **AS_NOBODY)
    total = totals(result)
    assert result["frequency"] == 1000 and result["whole_stacks"] >= 0.98
    assert abs(total["seventy"] - 70) <= 3 and abs(total["thirty"] - 30) <= 3, result
    assert total["main"] >= 98


@pytest.mark.parametrize("step, note", [("deep", "beyond a sample's copy"),
                                        ("aside", "beyond a sample's copy"),
                                        ("bare", "cut in generated code")])
def test_a_cut_stack_is_counted_and_explained(ptop, stacks, step, note):
    result = profile(ptop, *CLOCK, "-g", stacks, "paths=0.2", f"{step}=0.2")
    assert 100 * result["whole_stacks"] == pytest.approx(totals(result)["paths"], abs=2)
    assert 0.2 < result["whole_stacks"] < 0.8 and note in str(result["notes"])


def test_a_cut_stack_is_marked_and_the_table_gives_the_share(ptop, stacks):
    counts, _ = folded(ptop, *CLOCK, stacks, "bare=0.1")
    assert_all_under(counts, "spin", r"\[cut\];\[anonymous\];keep_spinning;repeat")
    table = ptop.run("profile", *CLOCK, "-g", stacks, "paths=0.2", "bare=0.2").stdout
    assert re.search(r"\b[2-7]\d(\.\d)?% [a-z ]*whole", table), table


def test_frame_pointers_lead_beyond_the_copy(ptop, stacks):
    counts, _ = folded(ptop, *CLOCK, f"{stacks}-fp", "deep=0.1")
    assert_all_under(counts, "keep_spinning", ".*;main;deep(;descend){64}")


def test_each_method_keeps_to_itself(ptop, stacks):
    by_tables = profile(ptop, *CLOCK, "--call-graph", "dwarf", stacks, "paths=0.1", "jit=0.1")
    assert "seventy" in totals(by_tables) and "run_generated" not in totals(by_tables)
    by_pointers = profile(ptop, *CLOCK, "--call-graph", "fp", stacks, "frames=0.1")
    assert totals(by_pointers).get("main", 0) < 10
    assert by_pointers["whole_stacks"] is None and by_pointers["frequency"] == 4000


@needs_perf
def test_perf_reads_the_unwound_stacks(ptop, stacks, scratch):
    data = scratch / "perf.data"
    ptop.run("profile", *CLOCK, "-g", "--format", "perf", "--output", data, stacks, "paths=0.2")
    script = subprocess.run(["perf", "script", "--no-inline", "-F", "ip,sym", "-i", data],
                            check=True, capture_output=True, text=True).stdout
    chains = [" ".join(re.findall(r"^\s*\w+ (\S+)", sample, re.M))
              for sample in script.split("\n\n") if " spin" in sample]
    assert len(chains) >= 20 and data.stat().st_size < 1000 * len(chains)
    for chain in chains:
        assert re.fullmatch("spin (seventy|thirty) paths main .* _start", chain)


def section_of(image, wanted):
    """The offset and size of a section in a 64-bit ELF file."""
    start, = struct.unpack_from("Q", image, 40)
    count, names = struct.unpack_from("HH", image, 60)
    headers = [struct.unpack_from("I20xQQ", image, start + 64 * index) for index in range(count)]
    return next((offset, size) for name, offset, size in headers
                if image[headers[names][1] + name:].startswith(wanted + b"\0"))


@pytest.mark.parametrize("section", [b".eh_frame", b".eh_frame_hdr"])
@pytest.mark.parametrize("damaged", [8, 10000])
def test_a_damaged_table_costs_only_its_own_frames(ptop, stacks, scratch, section, damaged):
    image = bytearray(stacks.read_bytes())
    offset, size = section_of(image, section)
    chance = random.Random(damaged)
    for _ in range(damaged):
        image[offset + chance.randrange(size)] = chance.randrange(256)
    path = scratch / "damaged"
    path.write_bytes(image)
    path.chmod(0o755)
    result = profile(ptop, *CLOCK, "-g", "sh", "-c", f"{path} signal=0.1; {stacks} frames=0.1")
    total = totals(result)
    # The frames of the vDSO and the C library lead to the damaged file's first.
    assert total["read_clock"] > 20 and total["read_clock"] + total["frames"] > 90, total
    assert total["frames"] <= sum(function["total_percent"] for function in result["functions"]
                                  if (function["symbol"], function["object"])
                                  == ("_start", str(stacks)))
