"""Names for every kind of code, and for none at all where the file cannot be trusted."""

import glob
import json
import os
import pathlib
import random
import re
import shutil
import socket
import subprocess

import pytest

from support.compiling import build, tool
from support.profiles import CLOCK, assert_split, attach, profile, result_of, share
from support.programs import (AS_NOBODY, IS_ROOT, NOBODY, PARANOID, Program, alone, eventually,
                              needs_root)

SOURCE = pathlib.Path(__file__).resolve().parents[1] / "workload/hot_spots.c"
PLUGIN = """
static __attribute__((noinline)) void inner(unsigned long n) __asm__("\\"%s\\"");
static void inner(unsigned long n) { while (n--) __asm__ volatile(""); }
void plugin_spin(unsigned long n) { inner(n); __asm__ volatile(""); }
"""
JSON = ("--format", "json", *CLOCK)
pytestmark = pytest.mark.usefixtures("symbols")


def plugin(path, name, *flags):
    tool("cc", "-O1", "-shared", "-fPIC", *flags, "-x", "c", "-", "-o", path, input=PLUGIN % name)
    return path


@pytest.fixture
def copy(hot_spots, scratch):
    program = Program(pathlib.Path(shutil.copy(hot_spots.path, scratch / "copy")), {})
    yield program
    program.stop_all()


@pytest.fixture
def jit_maps():
    """Gives the path of a process's map file, and removes it afterwards."""
    paths = []
    yield lambda pid: paths.append(pathlib.Path(f"/tmp/perf-{pid}.map")) or paths[-1]
    for path in paths:
        path.unlink(missing_ok=True)


@pytest.mark.parametrize("flags", ["-pie -fPIE", "-no-pie", "-no-pie -Wl,--build-id=none"])
def test_kinds_of_program(ptop, scratch, flags):
    tool("cc", "-O2", "-D_GNU_SOURCE", *flags.split(), SOURCE, "-o", scratch / "a b", "-pthread",
         "-ldl")
    assert_split(profile(ptop, *CLOCK, scratch / "a b", "split=0.6"))


def test_libraries_loaded_after_the_attach_at_one_address(ptop, hot_spots, scratch):
    steps = [f"plugin=0.3:{plugin(scratch / f'{name}.so', name)}" for name in ("first", "second")]
    target = hot_spots.start("say", "wait", *steps)
    sampler = attach(ptop, *JSON, "-p", target.said())
    target.go()
    result = result_of(sampler)
    for name in "first", "second":
        assert 35 < share(result, name, object=str(scratch / f"{name}.so")) < 65


def test_a_stripped_program_gives_its_object_and_each_functions_offset(ptop, copy):
    offsets = {}
    for line in tool("objdump", "-dF", copy.path).splitlines():
        if line.endswith("):") and "File Offset" in line:
            offsets[line.split()[1].strip("<>")] = int(line.split()[-1].strip(":)"), 16)
    tool("strip", copy.path)
    result = profile(ptop, *CLOCK, copy.path, "split=0.6")
    assert_split(result, f"copy+{offsets['seventy']:#x}", f"copy+{offsets['thirty']:#x}")
    assert result["functions"][0]["offset"] == offsets["seventy"]
    assert "install its debug symbols" in result["notes"][-1]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_separate_debug_file_is_used_only_if_it_matches(ptop, hot_spots, scratch, build_id):
    library = plugin(scratch / "lib.so", "hidden", f"-Wl,--build-id={build_id}")
    other = plugin(scratch / "other.so", "wrong", f"-Wl,--build-id={build_id}", "-O2")
    (scratch / ".debug").mkdir()
    debug = scratch / ".debug/lib.debug"
    tool("objcopy", "--only-keep-debug", library, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", library)
    assert share(profile(ptop, *CLOCK, hot_spots.path, f"plugin=0.2:{library}"), "hidden") > 90
    tool("objcopy", "--only-keep-debug", other, debug)
    [hottest, *_] = profile(ptop, *CLOCK, hot_spots.path, f"plugin=0.2:{library}")["functions"]
    assert hottest["symbol"].startswith("lib.so+0x")


def test_debuginfod_is_never_asked(ptop, copy):
    tool("strip", copy.path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = profile(ptop, *CLOCK, copy.path, "other=0.1",
                         env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "offset" in result["functions"][0]


def test_a_deleted_program_is_read_through_its_process(ptop, copy):
    target = copy.start("say", "other=60")
    pid = target.said()
    copy.path.unlink()
    result = profile(ptop, *CLOCK, "-p", pid, "--duration", 0.3)
    assert share(result, "other", object=f"{copy.path} (deleted)") > 90


@pytest.mark.skipif(PARANOID > 2, reason="an ordinary user may not sample here")
def test_a_replaced_library_gives_offsets_and_never_the_new_names(ptop, hot_spots, scratch):
    library = plugin(scratch / "lib.so", "old")
    target = hot_spots.start("say", f"plugin=60:{library}", **AS_NOBODY)
    pid = target.said()
    while str(library) not in pathlib.Path(f"/proc/{pid}/maps").read_text():
        assert target.poll() is None
    os.replace(plugin(scratch / "new.so", "new"), library)
    result = profile(ptop, *CLOCK, "-p", pid, "--duration", 0.3, **AS_NOBODY)
    assert sum(function["percent"] for function in result["functions"]
               if function["symbol"].startswith("lib.so (deleted)+0x")) > 90
    assert "has been deleted" in result["notes"][-1]


def test_a_library_that_is_overwritten_later_does_not_lend_its_names(ptop, hot_spots, scratch):
    old, new = plugin(scratch / "old.so", "old"), plugin(scratch / "new.so", "new")
    result = profile(ptop, *CLOCK, "sh", "-c", f"{hot_spots.path} plugin=0.5:{old}; cp {new} {old}")
    assert result["functions"][0]["symbol"].startswith("old.so+0x") and not share(result, "new")


@needs_root
def test_a_process_in_other_mount_and_pid_namespaces(ptop, hot_spots, scratch):
    unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("namespaces cannot be made here")
    library, inside = plugin(scratch / "lib.so", "contained"), scratch / "inside"
    inside.mkdir()
    plugin(inside / "lib.so", "decoy", "-O2")
    tool("objcopy", "--only-keep-debug", library, scratch / "lib.debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={scratch}/lib.debug", library)
    result = profile(ptop, *CLOCK, *unshare, "sh", "-ec", f"""
        exec 3<{library} 4<{scratch}/lib.debug 5<{hot_spots.path}
        mount -t tmpfs none /tmp; mkdir -p {inside}; mount -t tmpfs none {inside}; cd {inside}
        cat <&3 >lib.so; cat <&4 >lib.debug; cat <&5 >program; chmod +x program
        exec ./program thread=jit=1:generated plugin=1:{inside}/lib.so join""")
    assert share(result, "contained") > 20
    assert share(result, "generated", object="/tmp/perf-1.map") > 20


def test_the_vdso(ptop, hot_spots):
    result = profile(ptop, *CLOCK, hot_spots.path, "clock=0.3")
    assert any(function["object"] == "[vdso]" and "clock_gettime" in function["symbol"]
               for function in result["functions"]), result
    assert not any(function["symbol"].startswith("hot-spots+") and function["percent"] > 0.5
                   for function in result["functions"])  # its stubs are [plt]


def test_the_kernel_where_it_is_allowed(ptop, hot_spots):
    result = profile(ptop, "-e", "cpu-clock", hot_spots.path, "calls=0.3")
    names = {function["symbol"] for function in result["functions"]
             if function["object"] == "[kernel]"}
    listed = [line.split() for line in pathlib.Path("/proc/kallsyms").read_text().splitlines()]
    if not IS_ROOT and PARANOID > 1:
        assert result["mode"] == "user" and not names
    elif any(int(line[0], 16) for line in listed):
        assert len(names & {line[2] for line in listed}) > 1
    else:
        assert names == {"[kernel]"} and "kptr_restrict" in result["notes"][-1]


def profile_jit(ptop, hot_spots, jit_maps, prepare, name="Class::method (I)V", form="json"):
    target = hot_spots.start("say", "wait", f"jit=0.2:{name}", "wait")
    pid = target.said()
    prepare(jit_maps(pid))
    sampler = attach(ptop, "--format", form, *CLOCK, "-p", pid)
    target.stdin.close()
    return result_of(sampler) if form == "json" else sampler.stdout.read().decode()


@alone
def test_a_jits_map_with_damaged_and_outdated_lines(ptop, hot_spots, jit_maps):
    junk = random.Random(6).randbytes(20000) + b"\n" + 100000 * b"f" + b"\n12 zz x\n-1 -1 y\n"
    outdated = b"".join(b"%x ffffffff outdated\n" % (start << 31) for start in range(65000, 65536))
    result = profile_jit(ptop, hot_spots, jit_maps, lambda path: path.write_bytes(junk + outdated))
    assert share(result, "Class::method (I)V") > 90


@needs_root
@alone
def test_another_users_map_is_not_believed(ptop, hot_spots, jit_maps):
    target = hot_spots.start("say", "jit=60:planted")
    pid = target.said()
    path = jit_maps(pid)
    while not path.exists() or not path.read_text():
        assert target.poll() is None
    os.chown(path, NOBODY, NOBODY)
    result = profile(ptop, *CLOCK, "-p", pid, "--duration", 0.2)
    assert share(result, "[anonymous]") > 90 and "another user" in result["notes"][-1]
    os.chown(path, 0, 0)
    os.utime(path, (0, 0))
    assert "earlier process" in profile(ptop, *CLOCK, "-p", pid, "--duration", 0.2)["notes"][-1]
    path.unlink()
    os.mkfifo(path)
    assert "no readable" in profile(ptop, *CLOCK, "-p", pid, "--duration", 0.2)["notes"][-1]


@pytest.mark.parametrize("form, expected", [("table", "a?[2J;\"b?c?"), ("folded", "a?[2J:\"b?c�")])
@alone
def test_names_are_only_text(ptop, hot_spots, jit_maps, form, expected):
    name = os.fsdecode(b"a\x1b[2J;\"b\rc\xff")
    output = profile_jit(ptop, hot_spots, jit_maps, lambda path: None, name, form)
    assert expected in output and "\x1b" not in output
    result = profile_jit(ptop, hot_spots, jit_maps, lambda path: None, name)
    assert result["functions"][0]["symbol"] == "a\x1b[2J;\"b\rc�"


@pytest.mark.parametrize("mangled, expected", [
    ("_ZN6shapes3BoxIiE4growEm", "shapes::Box<int>::grow(unsigned long)"),
    ("_ZN6shapes6circle4area17h0123456789abcdefE", "shapes::circle::area"),
    ("_RNvNtCs1234_6shapes6circle4area", "shapes::circle::area"),
    ("_Znonsense", "_Znonsense"),
], ids=["c++", "rust", "rust-v0", "neither"])
def test_names_are_demangled(ptop, hot_spots, scratch, mangled, expected):
    library = plugin(scratch / "lib.so", mangled)
    assert share(profile(ptop, *CLOCK, hot_spots.path, f"plugin=0.2:{library}"), expected) > 90


def test_a_damaged_file_costs_only_its_own_names(ptop, hot_spots, scratch):
    """The loader needs only the start of a file. The section headers and symbols are at its end."""
    sound = plugin(scratch / "lib.so", "hidden").read_bytes()
    unloaded = len(sound) - sound.index(b"GCC: " if b"GCC: " in sound else b"clang version")
    seeded = random.Random(6)
    for number in range(24):
        content = bytearray(sound)
        for _ in range(200):
            content[-seeded.randrange(1, unloaded)] = seeded.randrange(256)
        if number % 4 == 0:
            content[0x28:0x30] = seeded.randbytes(8)
        (scratch / f"damaged{number}.so").write_bytes(content[:-500 * (number % 3) or None])
    paths = glob.glob(f"{scratch}/damaged*")
    result = profile(ptop, *CLOCK, hot_spots.path, "other=0.24",
                     *(f"plugin=0.01:{path}" for path in paths))
    assert 30 < share(result, "other") < 60
    assert all(share(result, object=path) for path in paths)


@pytest.mark.parametrize("when", ["early", "late"])
def test_a_jitdump_tells_apart_the_functions_that_had_one_address(ptop, scratch, when):
    result = profile(ptop, *CLOCK, build(scratch, "jitdump_writer"), when, cwd=scratch)
    [dump] = scratch.glob("jit-*.dump")
    for name in "first", "second":
        assert abs(share(result, name, object=str(dump)) - 50) < 4, result


@pytest.mark.parametrize("file, advice", [
    ("node", "Node: to name its functions, start it as `node --perf-basic-prof"),
    ("libjvm.so", "Java: to name its methods, run `jcmd {pid} Compiler.perfmap`"),
    ("libcoreclr.so", ".NET: to name its methods, start it with DOTNET_PerfMapEnabled=1"),
    ("libpython3.13.so.1.0", "Python: to see its functions as callers, start it as `python3.13 -X"),
    ("python3.9", "Python 3.9, which cannot"),
])
@alone
def test_a_runtime_is_known_by_its_files(ptop, hot_spots, scratch, jit_maps, file, advice):
    """The real ones are in tests/peers."""
    library = plugin(scratch / file, "interpret")
    hot_spots.env["LD_PRELOAD"] = str(library)
    target = hot_spots.start("say", f"plugin=60:{library}" if "python" in file else "jit=60:made")
    path = jit_maps(target.said())
    eventually(lambda: "python" in file or path.exists())
    path.unlink(missing_ok=True)
    [note] = profile(ptop, *CLOCK, "-p", target.pid, "--duration", 0.2)["notes"]
    assert note.startswith(f"process {target.pid} is " + advice.format(pid=target.pid))


def test_precompiled_dotnet_code_gets_its_own_advice(ptop, hot_spots, scratch):
    library = plugin(scratch / "System.dll", "hidden", "-s")
    [note] = profile(ptop, *CLOCK, hot_spots.path, f"plugin=0.1:{library}")["notes"]
    assert "DOTNET_ReadyToRun=0" in note


def test_code_in_a_mapped_object_file_gets_offsets(ptop, scratch):
    tool("cc", "-O1", "-g", "-c", "-x", "c", "-", "-o", scratch / "a.o",
         input="void spin(void) { for (volatile int i = 0; i < 50000000; i++); }")
    [offset] = re.findall(r"\.text +PROGBITS +\w+ (\w+)", tool("readelf", "-SW", scratch / "a.o"))
    tool("cc", "-x", "c", "-", "-o", scratch / "load", input=f"""
        #include <fcntl.h>
        #include <sys/mman.h>
        int main(void) {{
            char *file = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("a.o", 0), 0);
            ((void (*)(void))(file + 0x{offset}))();
        }}""")
    result = profile(ptop, "-g", *CLOCK, scratch / "load", cwd=scratch)
    assert result["functions"][0]["symbol"].startswith("a.o+0x")
    assert share(result, object=str(scratch / "a.o")) > 80


def test_a_debug_file_fits_a_program_that_patchelf_has_grown(ptop, scratch):
    program = build(scratch, "hot_spots", "cc -O2 -no-pie -pthread")
    tool("objcopy", "--only-keep-debug", program, scratch / "a.debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={scratch}/a.debug", program)
    tool("patchelf", "--set-rpath", "/" + 5000 * "x", program)
    assert_split(profile(ptop, *CLOCK, program, "split=0.6"))


def test_a_debug_file_is_never_mapped(ptop, hot_spots, scratch):
    """Whoever shortened a mapped one would end ptop with SIGBUS."""
    library, debug = plugin(scratch / "lib.so", "hidden", "-g"), scratch / "lib.debug"
    tool("objcopy", "--only-keep-debug", library, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", library)
    output = tool("strace", "-fy", "-e", "trace=mmap,pread64", "-o", scratch / "calls", ptop.path,
                  "profile", "-g", *JSON, hot_spots.path, f"plugin=0.1:{library}",
                  env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})  # That check needs ptrace.
    assert share(json.loads(output), "hidden") > 80
    assert set(re.findall(r"(\w+)\(.*lib\.debug>", (scratch / "calls").read_text())) == {"pread64"}


@pytest.mark.parametrize("flags", ["-pie -fPIE", "-no-pie"])
def test_a_program_that_moves_its_code_onto_anonymous_memory(ptop, scratch, flags):
    program = Program(build(scratch, "moved_code", f"cc -O2 {flags}"), {})
    assert share(profile(ptop, *CLOCK, program.path, 0.1), "moved") > 90
    try:
        pid = program.start(60).said()
        assert share(profile(ptop, *CLOCK, "-p", pid, "--duration", 0.2), "moved") > 90
    finally:
        program.stop_all()
