"""libptop as it is installed: its symbols, its header, and the examples."""

import json
import os
import pathlib
import re
import shutil
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("PTOP_BUILD", ROOT / "build"))
EXAMPLES = sorted((ROOT / "docs/examples").glob("*.c"))
FUNCTIONS = set(re.findall(r"^\w.*\b(ptop_\w+)\(", (ROOT / "include/ptop/ptop.h").read_text(),
                           re.M))


def output_of(*command, **env):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            env={**os.environ, **env})
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(installed):
    """The directory that stands for /, and the library's within it."""
    return installed, next(installed.rglob("libptop.a")).parent


def build(installed, source, program, compiler, static=False):
    root, libraries = installed
    flags = output_of("pkg-config", "--cflags", "--libs", *["--static"] * static, "ptop",
                      PKG_CONFIG_PATH=str(libraries / "pkgconfig"),
                      PKG_CONFIG_SYSROOT_DIR=str(root)).split()
    if static:
        flags[flags.index("-lptop")] = "-l:libptop.a"
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    [sanitizers] = [option["value"] for option in options if option["name"] == "b_sanitize"]
    if sanitizers and sanitizers != "none":
        flags.append("-fsanitize=" + (sanitizers if isinstance(sanitizers, str)
                                      else ",".join(sanitizers)))
    output_of(*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", source, "-o", program, *flags)
    return {} if static else {"LD_LIBRARY_PATH": str(libraries)}


@pytest.mark.parametrize("source", EXAMPLES, ids=lambda path: path.name)
@pytest.mark.parametrize("compiler, static", [
    (["cc"], False), (["cc"], True), (["c++", "-x", "c++"], False),
], ids=["shared", "static", "c++"])
def test_examples_count_something(installed, counting, scratch, source, compiler, static):
    if not shutil.which(compiler[0]):
        pytest.skip(f"needs {compiler[0]}")
    env = build(installed, source, scratch / "example", compiler, static)
    assert re.search(r"\b[1-9]\d+ (cycles|instructions|task-clock|page-faults)",
                     output_of(scratch / "example", **env))


def symbols(*arguments):
    return {line.split()[-1] for line in output_of("nm", *arguments).splitlines()
            if re.search(r" [B-Z] ", line)}


def test_only_the_headers_functions_are_exported(installed):
    _, libraries = installed
    assert symbols("--dynamic", "--defined-only", libraries / "libptop.so") == {
        f"{name}@@PTOP_0.1" for name in FUNCTIONS}
    assert symbols("--extern-only", "--defined-only", libraries / "libptop.a") == FUNCTIONS


def test_it_cannot_print_or_exit(installed):
    used = {re.sub("^_+|_chk$|@.*", "", name.split("@")[0])
            for name in symbols("--dynamic", "--undefined-only", installed[1] / "libptop.so")}
    assert "read" in used
    assert not used & {"abort", "exit", "assert_fail", "stdout", "stderr", "printf", "fprintf",
                       "puts", "fputs", "perror", "write", "syslog", "err", "errx", "warn"}


COUNT_ALLOCATIONS = r"""
#include <stdio.h>
#include <ptop/ptop.h>

void *__real_malloc(size_t), *__real_calloc(size_t, size_t);
void *__real_reallocarray(void *, size_t, size_t);
static int calls;
void *__wrap_malloc(size_t size) { return calls++, __real_malloc(size); }
void *__wrap_calloc(size_t n, size_t size) { return calls++, __real_calloc(n, size); }
void *__wrap_reallocarray(void *old, size_t n, size_t size)
{
    return calls++, __real_reallocarray(old, n, size);
}

int main(int argc, char **argv)
{
    struct ptop_group *group;
    struct ptop_count counts[2];

    if (ptop_open(&group, argv[argc - 1], NULL) < 0 || ptop_enable(group))
        return 1;
    printf("%d ", calls);
    calls = 0;
    if (ptop_read(group, counts, 2) < 0 || ptop_reset(group))
        return 1;
    printf("%d\n", calls);
    ptop_close(group);
    return 0;
}
"""


def test_a_read_allocates_nothing(installed, counting, scratch):
    (scratch / "count.c").write_text(COUNT_ALLOCATIONS)
    build(installed, scratch / "count.c", scratch / "count",
          ["cc", "-Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray"], static=True)
    for events in "page-faults", "duration_time,page-faults":  # whole, and with a gap
        in_open, in_read = map(int, output_of(scratch / "count", events).split())
        assert in_open > 0 and in_read == 0
