"""Which capabilities each command keeps, and which it passes on."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from support.programs import AS_NOBODY, NOBODY, Program, needs_root

pytestmark = needs_root
DAC_OVERRIDE, DAC_READ_SEARCH, SYS_MODULE, SYS_PTRACE, SYS_ADMIN, PERFMON, BPF = (
    1 << number for number in (1, 2, 16, 19, 21, 38, 39))
ROOTS_FILES = DAC_OVERRIDE | DAC_READ_SEARCH | SYS_PTRACE
GRANTED = "+perfmon,+bpf,+net_raw"
AMBIENT = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", f"--inh-caps={GRANTED}",
           f"--ambient-caps={GRANTED}"]

# libelf reads a file with pread. This logs the permitted set of each thread that reads a header.
ELF_READ_LOGGER = r"""
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    ssize_t length = syscall(SYS_pread64, fd, buffer, size, offset);
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
    struct __user_cap_data_struct words[2];

    if (length >= 4 && !memcmp(buffer, "\177ELF", 4) && !syscall(SYS_capget, &header, words)) {
        int log = open(getenv("ELF_READS"), O_WRONLY | O_APPEND | O_CREAT, 0600);

        dprintf(log, "%x%08x\n", words[1].permitted, words[0].permitted);
        close(log);
    }
    return length;
}

ssize_t pread64(int, void *, size_t, off_t) __attribute__((alias("pread")));
"""


def capabilities(pid, kind="Prm"):
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"Cap{kind}:\t(\w+)", status)[1], 16)


@pytest.fixture(autouse=True)
def all_capabilities():
    if ~capabilities("self") & (ROOTS_FILES | SYS_ADMIN | PERFMON | BPF):
        pytest.skip("root lacks capabilities here")


def under_setpriv(ptop, options):
    program = Program("setpriv", ptop.env)
    program.options = [*options, ptop.path]
    return program


@pytest.fixture
def copy(ptop, scratch):
    if os.statvfs(scratch).f_flag & os.ST_NOSUID or b"__asan_init" in ptop.path.read_bytes():
        pytest.skip("a program cannot gain privileges here")
    return Program(shutil.copy(ptop.path, scratch / "copy"), ptop.env)


def held_at_first_file(program, command, scratch, **options):
    """The permitted and effective sets when ptop opens the file that the command line names."""
    fifo = scratch / "fifo"
    os.mkfifo(fifo)
    fifo.chmod(0o666)
    process = program.start(*command, fifo, **options)
    try:
        with open(fifo, "w"):
            return capabilities(process.pid), capabilities(process.pid, "Eff")
    finally:
        program.stop_all()


KEPT = [(["config", "--config"], 0), (["replay", "-b"], 0), (["list", "--config"], PERFMON),
        (["stat", "-a", "-M", "ipc", "--config"], PERFMON), (["-b", "--config"], PERFMON | BPF)]


@pytest.mark.parametrize("command, kept", KEPT, ids=str)
def test_file_capabilities_are_dropped_before_a_file_is_read(copy, zstd, scratch, command, kept):
    if not shutil.which("setcap"):
        pytest.skip("needs setcap")
    subprocess.run(["setcap", "cap_perfmon,cap_bpf,cap_net_raw=ep", copy.path], check=True)
    assert held_at_first_file(copy, command, scratch, **AS_NOBODY) == (kept, kept)


@pytest.mark.parametrize("command, kept", KEPT, ids=str)
def test_root_drops_capabilities_too(ptop, zstd, scratch, command, kept):
    permitted, effective = held_at_first_file(ptop, command, scratch)
    assert effective & (PERFMON | BPF | SYS_MODULE) == kept
    assert kept or permitted == ROOTS_FILES


def test_root_still_reads_any_file(ptop, ini):
    path = ini("[ptop]\ndelay = 7\n")
    os.chown(path, NOBODY, NOBODY)
    path.chmod(0)
    assert "delay = 7" in ptop.run("config", "--config", path).stdout


@pytest.mark.parametrize("options", [[], ["--nnp"], AMBIENT], ids=["root", "nnp", "ambient"])
@pytest.mark.parametrize("command", [["--output"], ["stat", "-o"], ["profile", "-o"]], ids=str)
def test_a_command_inherits_what_it_would_without_ptop(ptop, counting, options, command):
    show = ["grep", "^Cap\\|^NoNewPrivs", "/proc/self/status"]
    expected = subprocess.check_output(["setpriv", *options, *show], text=True)
    assert under_setpriv(ptop, options).run(*command, "/dev/null", "--", *show).stdout == expected


@pytest.mark.parametrize("options", [[], ["--nnp"], AMBIENT], ids=["root", "nnp", "ambient"])
def test_a_command_keeps_its_counters_across_its_exec(ptop, workload, counting, options):
    result = under_setpriv(ptop, options).run("stat", "-x,", "-e", "page-faults", "--",
                                              *workload.command("faults=5000"))
    assert int(result.stderr.split(",")[0]) >= 5000


@pytest.mark.parametrize("mode", [0o4755, 0o2755], ids=oct)
def test_a_set_id_copy_is_refused(copy, mode):
    copy.path.chmod(mode)
    result = copy.run("stat", "--", "echo", "ran", status=1, **AS_NOBODY)
    assert "chmod ug-s" in result.stderr and not result.stdout


@pytest.mark.parametrize("where", ["profile", "pane"])
def test_elf_files_are_parsed_without_capabilities(ptop, symbols, hot_spots, terminal, scratch,
                                                   where):
    logger, log = scratch / "logger.so", scratch / "log"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", logger, "-xc", "-"], input=ELF_READ_LOGGER,
                   text=True, check=True)
    env = {"LD_PRELOAD": str(logger), "ELF_READS": str(log),
           "ASAN_OPTIONS": "verify_asan_link_order=0"}
    if where == "profile":
        assert "seventy" in ptop.run("profile", hot_spots.path, "split=0.3", env=env).stdout
    else:
        pid = hot_spots.start("say", "split=600").said()
        screen = terminal(ptop, "-d", 0.2, "--screen", "software", "-p", pid, env=env)
        screen.until("hot-spots")
        screen.press("enter")
        screen.until("Enter Functions")
        screen.press("enter")
        screen.until("seventy")
    assert {int(line, 16) & (PERFMON | BPF | SYS_ADMIN) for line in log.read_text().split()} == {0}


def test_a_server_that_cannot_leave_root_says_so(ptop):
    limited = under_setpriv(ptop, ["--bounding-set=-setuid,-setgid"])
    try:
        server = limited.start("serve", "--listen", "127.0.0.1:0", "-p", os.getpid(),
                               stderr=subprocess.STDOUT)
        said = next(line for line in iter(server.line, None) if re.search("nobody|libevent", line))
        if "libevent" in said:
            pytest.skip(said)
        assert "going on as root" in said
    finally:
        limited.stop_all()
