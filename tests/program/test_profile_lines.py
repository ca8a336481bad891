"""Lines of source, inlined functions and instructions."""

import collections
import os
import platform
import random
import re
import shutil
import socket

import pytest

from program.conftest import BUILD
from support.compiling import WORKLOADS, build, tool
from support.profiles import CLOCK, profile, share
from support.programs import Program

SOURCE = (WORKLOADS / "hot_lines.c").read_text().splitlines()
MARGIN = 5  # A part may overrun by one turn of its loop, and a sample comes every 0.125%.
Line = collections.namedtuple("Line", "kind number own total text")
pytestmark = pytest.mark.usefixtures("symbols")


def line_of(words):
    [number] = [number for number, text in enumerate(SOURCE, 1) if words in text]
    return number


def annotate(kind, function, *command, **options):
    note, *lines = Program(BUILD / "tests/profile/annotate", {}).run(
        kind, function, *command, **options).stdout.splitlines()
    return note, [Line(kind, int(number), float(own), float(total), text)
                  for kind, number, own, total, text in (line.split("\t") for line in lines)]


def near(percent):
    return pytest.approx(percent, abs=MARGIN)


def stack_share(ptop, program, ending, **options):
    """The percent of the samples whose folded stack ends so."""
    folded = ptop.run("profile", "--format", "folded", *CLOCK, program, **options).stdout
    stacks = [line.rsplit(" ", 1) for line in folded.splitlines()]
    return (100 * sum(int(count) for stack, count in stacks if re.search(f";{ending}$", stack))
            / sum(int(count) for _, count in stacks))


def has_inlines(ptop, program, **options):
    return stack_share(ptop, program, "main;work[^;]*;between;innermost", **options) == near(60)


def split_off(program, debug):
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)


def build_id(program):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]


def test_code_on_no_line_is_not_put_on_line_zero(ptop, scratch):
    source, program = scratch / "zero.c", scratch / "zero"
    source.write_text("char pages[1000 << 12];\nint main(void)\n{\n#line 0\n"
                      "for (int i = 0; i < 1000; i++) pages[i << 12] = 1;\n}\n")
    tool("clang", "-g", "-w", source, "-o", program)
    table = ptop.run("profile", "-e", "page-faults:u", "-c", 1, "--by", "line", program).stdout
    assert re.search(r" zero +main\n", table) and "zero.c:0" not in table


@pytest.mark.parametrize("command", ["gcc -O2 -g", "gcc -O1 -gdwarf-4 -no-pie", "gcc -O2 -g -flto",
                                     "clang -O2 -g", "clang -O2 -gdwarf-4"])
def test_each_line_has_its_share_and_inlined_functions_have_frames(ptop, scratch, command):
    program = build(scratch, "hot_lines", command)
    assert has_inlines(ptop, program)
    note, [heading, *lines] = annotate("source", "work", program)
    lines = {line.number: line for line in lines if line.number}
    first = line_of("void work")
    assert not note and heading.text == str(scratch / "hot_lines.c")
    assert [line.text for line in lines.values()] == [
        text.expandtabs() for text in SOURCE[first - 1:SOURCE.index("}", first) + 1]]
    assert lines[line_of("outer call")].own == near(60)
    assert lines[line_of("twenty-five")].own == near(25)
    assert lines[line_of("real call")][2:4] == (0, near(15))


@pytest.mark.parametrize("function, words", [("innermost", "sixty"), ("between", "inner call")])
def test_an_inlined_function_has_its_own_source(scratch, function, words):
    _, lines = annotate("source", function, build(scratch, "hot_lines", "clang -O2 -g"))
    assert [(line.number, line.total) for line in lines if line.total > MARGIN] == [
        (line_of(words), near(60))]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_inlined_names_are_demangled(ptop, scratch, compiler):
    (scratch / "a.cc").write_text("""
        namespace shapes { template <class T> struct Box {
            __attribute__((always_inline)) void grow(T n) { for (volatile T i = 0; i < n; i++); }
        }; }
        int main() { shapes::Box<int>().grow(50000000); }""")
    tool(compiler, "-O2", "-g", scratch / "a.cc", "-o", scratch / "a")
    assert stack_share(ptop, scratch / "a", re.escape("main;shapes::Box<int>::grow(int)")) > 80


def test_a_function_keeps_the_share_of_what_is_inlined_in_it(ptop, scratch):
    program = build(scratch, "hot_lines", "cc -O2 -g")
    for callers in [], ["-g"]:
        assert share(profile(ptop, *CLOCK, *callers, program), "work") == near(85)


@pytest.mark.parametrize("shared", ["absolute", "relative"])
def test_a_compressed_debug_file_that_dwz_has_split(ptop, scratch, shared):
    program = build(scratch, "hot_lines", "gcc -O2 -g")
    tool("dwz", "-m", scratch / "shared.debug", *["-r"] * (shared == "relative"), program,
         shutil.copy(program, scratch / "twin"))
    split_off(program, scratch / "own.debug")
    assert has_inlines(ptop, program)
    (scratch / "shared.debug").unlink()
    os.mkfifo(scratch / "shared.debug")
    assert stack_share(ptop, program, "main;work") == near(85)


def test_split_dwarf_has_lines_and_no_inlined_functions(ptop, scratch):
    program = build(scratch, "hot_lines", "gcc -O2 -g -gsplit-dwarf")
    result = profile(ptop, "--by", "line", *CLOCK, program)
    assert share(result, "work", line=line_of("sixty")) == near(60)


def test_lines_after_patchelf(ptop, scratch):
    program = build(scratch, "hot_lines", "cc -O2 -g -no-pie")
    split_off(program, scratch / "own.debug")
    tool("patchelf", "--set-rpath", "/" + 5000 * "x", program)
    assert has_inlines(ptop, program)


def test_what_debuginfod_fetched_is_used_but_it_is_never_asked(ptop, scratch):
    program = build(scratch, "hot_lines", "cc -O2 -g -Wl,--build-id")
    split_off(program, scratch / "own.debug")
    cached = scratch / "debuginfod_client" / build_id(program) / "debuginfo"
    os.renames(scratch / "own.debug", scratch / "aside")
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
               "XDG_CACHE_HOME": str(scratch)}
        note, _ = annotate("source", "hot_lines+", program, env=env)
        assert f"`debuginfod-find debuginfo {build_id(program)}`" in note
        os.renames(scratch / "aside", cached)
        assert has_inlines(ptop, program, env=env)
        (scratch / "hot_lines.c").unlink()
        assert "it is not here" in annotate("source", "work", program, env=env)[0]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_source_that_has_moved_changed_or_is_no_file(scratch):
    program = build(scratch, "hot_lines", "cc -O2 -g")
    source, moved = scratch / "hot_lines.c", scratch / "checkout/hot_lines.c"
    os.renames(source, moved)
    note, lines = annotate("source", "work", program, cwd=moved.parent)
    assert not note and lines[1].text == "APART void work(void)"
    source.write_text("one line")
    assert "has changed since the build" in annotate("source", "work", program)[0]
    source.unlink()
    os.mkfifo(source)
    note, lines = annotate("source", "work", program)
    assert "not a plain file" in note and f"hot_lines.c:{line_of('sixty')} in innermost" in [
        line.text for line in lines]


def need_capstone(note):
    if "without capstone" in note:
        pytest.skip("needs capstone")


def test_without_debug_information_the_instructions_are_objdumps(scratch):
    program = build(scratch, "hot_lines")
    note, [_, *lines] = annotate("source", "work", program)
    assert f"no debug information for {program} (build it with -g" in note
    assert sum(line.own for line in lines) == near(85)
    need_capstone(note)
    listed = re.findall(r"^ *(\w+):\t(\w+)(.*)", tool(
        "objdump", "--disassemble=work", "--no-show-raw-insn", program), re.M)
    assert [line.number for line in lines] == [int(address, 16) for address, *_ in listed]
    [call] = [line for line in lines if line.text.endswith("<called>")]
    assert call.total == near(15) and "<called>" in listed[lines.index(call)][2]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="is x86 code")
def test_decoding_starts_again_at_a_sampled_address(scratch):
    (scratch / "a.c").write_text(r"""int main(void) { __asm__ volatile(
        "mov $200000000, %%ecx; jmp 1f; .byte 0x06, 0x48, 0xb8; 1: dec %%ecx; jnz 1b" ::: "ecx");
    }""")
    tool("cc", "-O2", scratch / "a.c", "-o", scratch / "a")
    note, lines = annotate("instructions", "main", scratch / "a")
    need_capstone(note)
    assert "shown as bytes" in note and any(" 06 48 b8" in line.text for line in lines)
    assert sum(line.own for line in lines if line.text.startswith(("dec", "jne"))) > 90


def test_the_instructions_of_the_vdso_and_of_a_jitdump(hot_spots, scratch):
    _, lines = annotate("source", "clock_gettime", hot_spots.path, "clock=0.1")
    assert sum(line.own for line in lines) > 0
    note, lines = annotate("source", "first", build(scratch, "jitdump_writer"), "late", cwd=scratch)
    assert sum(line.own for line in lines) == near(50)
    need_capstone(note)
    assert len(lines) == 4 and lines[-1].text.startswith("ret")


def test_damaged_debug_information_costs_only_its_own_frames(ptop, scratch):
    (scratch / "a.c").write_text("\n".join(SOURCE).replace("SECONDS 0.2", "SECONDS 0.01"))
    tool("cc", "-O2", "-g", scratch / "a.c", "-o", scratch / "a")
    sound, seeded = (scratch / "a").read_bytes(), random.Random(15)
    sections = re.findall(r"\.debug_\w+ +PROGBITS +\w+ (\w+) (\w+)",
                          tool("readelf", "-SW", scratch / "a"))
    for number in range(40):
        content = bytearray(sound)
        start, size = (int(field, 16) for field in sections[number % len(sections)])
        for place in [size - 1] + seeded.choices(range(size), k=1 + number // 4):
            content[start + place] = seeded.randrange(256)
        (scratch / f"damaged{number}").write_bytes(content)
        (scratch / f"damaged{number}").chmod(0o755)
    result = profile(ptop, "-g", *CLOCK, "sh", "-c", "for each in ./damaged*; do $each; done",
                     cwd=scratch)
    assert all(share(result, "work", object=str(path)) for path in scratch.glob("damaged*"))
