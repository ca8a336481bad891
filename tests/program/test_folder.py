"""Recording without end into a folder, and playing a folder or joined recordings as one."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from support.programs import Program, eventually, needs_root, rows, state_of, total
from support.recordings import frame_records, pack, parse

pytestmark = pytest.mark.usefixtures("zstd", "counting")
QUICK = ["-d", 0.05, "-p", os.getpid()]
MEGABYTE = 1 << 20


@pytest.fixture
def folder(scratch):
    return scratch / "kept"


@pytest.fixture
def bulky(workload):
    """Options for frames of which a few fill a megabyte: command lines that do not compress."""
    started = [workload.start("say", "pause", "name=" + os.urandom(2000).hex())
               for _ in range(30)]
    return ["-d", 0.05, "-p", ",".join(str(process.said()) for process in started)]


def own_files(folder):
    return sorted(folder.glob("ptop-*Z.ptop"))


def size_of(files):
    return sum(file.stat().st_blocks * 512 for file in files)


def replay(ptop, path, *options):
    result = ptop.run("replay", path, "--format", "json", *options)
    return parse(result.stdout), result.stderr


def stop(recorder):
    recorder.send_signal(signal.SIGINT)
    frames = recorder.remaining_frames()
    assert recorder.wait() == 0
    return frames


def test_rotation_loses_nothing_and_shows_no_gap(ptop, folder):
    live = ptop.run("record", folder, "--keep", "8s", "--format", "json", "-n", 16, *QUICK).stdout
    frames, notes = replay(ptop, folder)
    assert len(own_files(folder)) > 1 and len(frames) > 5 and notes == ""
    assert frames == parse(live)[-len(frames):]
    assert [frame for file in own_files(folder) for frame in replay(ptop, file)[0]] == frames
    assert (folder.stat().st_mode & 0o777, own_files(folder)[0].stat().st_mode & 0o777) == (
        0o700, 0o600)


def test_the_size_holds_and_only_its_own_files_go(ptop, folder, bulky, scratch):
    ptop.run("record", scratch / "saved.ptop", "-n", 1, *QUICK)
    folder.mkdir()
    others = {"notes.txt": bytes(2 * MEGABYTE), "spike.ptop": (scratch / "saved.ptop").read_bytes(),
              "ptop-00000001-20200101T000000Z.ptop": b"a shopping list, oddly named"}
    for name, content in others.items():
        (folder / name).write_bytes(content)
    (folder / "ptop-00000002-20200101T000000Z.ptop").symlink_to(scratch / "saved.ptop")
    before = set(folder.iterdir())
    for _ in range(20):  # each starts with a large key
        ptop.run("record", folder, "--keep", "1M", "-n", 1, *bulky)
        assert size_of(set(folder.iterdir()) - before) <= MEGABYTE
    assert size_of(set(folder.iterdir()) - before) > 0.8 * MEGABYTE
    assert before <= set(folder.iterdir())
    assert all((folder / name).read_bytes() == content for name, content in others.items())


def test_an_age_deletes_what_earlier_recorders_left(ptop, folder):
    for _ in range(3):
        ptop.run("record", folder, "--keep", "1G", "-n", 1, *QUICK)
    future, old, recent = own_files(folder)
    for file, days in ((future, 400), (old, -8), (recent, -6)):
        os.utime(file, (time.time() + days * 86400,) * 2)
    ptop.run("record", folder, "--keep", "7d", "-n", 1, *QUICK)
    assert own_files(folder)[0] == recent and len(own_files(folder)) == 2


def test_a_second_recorder_is_refused_and_a_restart_goes_on(ptop, folder):
    options = ["record", folder, "--keep", "1G", "--format", "json", *QUICK]
    recorder = ptop.start(*options)
    first = [recorder.frame(), recorder.frame()]
    assert "is being recorded" in ptop.run(*options, status=1).stderr
    recorder.kill()
    recorder.wait()
    # A power cut can leave zeroes where the last writes should be, and an empty file.
    with open(own_files(folder)[0], "ab") as file:
        file.write(bytes(5000))
    (folder / "ptop-00000002-20260101T000000Z.ptop").touch()
    second = parse(ptop.run(*options, "-n", 3).stdout)
    frames, notes = replay(ptop, folder)
    assert (frames[:2], frames[-3:]) == (first, second)
    assert re.fullmatch(r"ptop: \S+: no frames from .*\n", notes)
    info = ptop.run("replay", folder, "--info").stdout
    assert re.search(rf"Frames +{len(frames)},", info) and info.count("no frames from") == 1
    assert replay(ptop, folder, "--from", second[1]["time"] - 0.01)[0] == second[1:]
    assert replay(ptop, folder, "--to", first[1]["time"] - 0.01)[0] == first


def test_a_removed_folder_is_made_again(ptop, folder):
    recorder = ptop.start("record", folder, "--keep", "1G", "--format", "json", *QUICK)
    recorder.frame()
    recorder.send_signal(signal.SIGSTOP)
    eventually(lambda: shutil.rmtree(folder, ignore_errors=True) or not folder.exists())
    recorder.send_signal(signal.SIGCONT)
    latest = recorder.frames_to_now()[-1]
    stop(recorder)
    assert latest in replay(ptop, folder)[0]


def test_runs_are_totalled_whole_and_their_tasks_kept_apart(ptop, workload, folder, scratch):
    for name, faults in (("one", 3000), ("two", 5000)):
        ptop.run("record", folder, "--keep", "1G", "-d", 0.05, "-e", "page-faults", "--",
                 workload.path, f"name={name}", "sleep=0.1", f"faults={faults}", "sleep=0.2")
    one, two = (file.read_bytes() for file in own_files(folder))
    first, second = (replay(ptop, file)[0] for file in own_files(folder))
    torn = one[:frame_records(one)[-1].end - 20]
    expected = {folder: first + second}
    for name, content, frames in (("joined", one + two, first + second),
                                  ("newer first", two + one, second + first),
                                  ("twice", one + one, first + first),
                                  ("torn", torn + two, first[:-1] + second)):
        (scratch / name).write_bytes(content)
        expected[scratch / name] = frames
    for path, frames in expected.items():
        assert replay(ptop, path)[0] == frames
        assert re.search(rf"Frames +{len(frames)},", ptop.run("replay", path, "--info").stdout)
        totals = replay(ptop, path, "--totals", "name")[0]
        for name in ("one", "two"):
            assert total(rows(totals, command=name), "page-faults") == total(
                rows(frames, command=name), "page-faults")
        assert total(rows(totals, command="one"), "page-faults") >= 3000
    piped = Program("sh", ptop.env).run("-c", 'cat "$0" | "$@"', scratch / "joined", ptop.path,
                                        "replay", "-", "--format", "json")
    assert parse(piped.stdout) == first + second


def test_a_join_is_found_in_a_file_too_large_to_read_through(ptop, scratch):
    ptop.run("record", scratch / "short", "-n", 2, *QUICK)
    data = (scratch / "short").read_bytes()
    frame = frame_records(data)[0]
    with open(scratch / "joined", "wb") as joined:
        for frames in (40000, 7, 3000):
            joined.write(data[:frame.start])
            for later in range(frames):
                joined.write(pack(frame, data[frame.start + 36:frame.end], number=1 + later,
                                  since_key=later, time=frame.time + later * 10 ** 9))
    info = ptop.run("replay", scratch / "joined", "--info").stdout
    assert (scratch / "joined").stat().st_size > 5 * MEGABYTE
    assert re.search(r"Frames +43007,", info) and re.search(r"Recordings +3,", info)


def test_the_screen_follows_through_rotation_deletion_and_a_restart(ptop, workload, folder,
                                                                    terminal):
    def record(name):
        pid = workload.start(f"name={name}", "say", "wake=10").said()
        return ptop.start("record", folder, "--keep", "2s", "-d", 0.05, "-p", pid)

    recorder = record("former")
    eventually(lambda: ptop.run("replay", folder, "--info", status=None).returncode == 0)
    screen = terminal(ptop, "replay", folder)
    screen.until("former")
    screen.press("l")
    held = own_files(folder)[-1]
    screen.until(lambda: not held.exists())
    recorder.terminate()
    recorder.wait()
    record("latter")
    screen.until("latter")
    assert "damaged" not in screen.text and "former" not in screen.text


@needs_root
def test_a_full_disk_costs_frames_only_while_it_is_full(ptop, scratch, bulky):
    disk = scratch / "disk"
    disk.mkdir()
    if subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    recorder = Program("unshare", ptop.env).start(
        "-m", "sh", "-c", 'mount -t tmpfs -o size=400k tmpfs "$0" && exec "$@"', disk, ptop.path,
        "record", disk / "kept", "--keep", "1G", "--keep", "1s", "--format", "json", *bulky,
        stderr=subprocess.PIPE)
    try:
        # Far more than the disk holds is written, and the oldest files make room for it.
        for _ in range(20):
            recorder.frame()
        inside = f"/proc/{recorder.pid}/root{disk}"
        os.set_blocking(recorder.stderr.fileno(), False)
        assert not recorder.stderr.read()

        held = []

        def is_starved():
            # An open file keeps its room when it is deleted, so the recorder can free none.
            for name in os.listdir(f"{inside}/kept"):
                with contextlib.suppress(FileNotFoundError):
                    held.append(open(f"{inside}/kept/{name}", "rb"))
            with pytest.raises(OSError), open(f"{inside}/hog", "ab", buffering=0) as hog:
                while True:
                    hog.write(bytes(4096))
            recorder.frame()
            return b"No space left" in (recorder.stderr.read() or b"")

        eventually(is_starved)
        os.unlink(f"{inside}/hog")
        for file in held:
            file.close()
        freed = recorder.frames_to_now()[-1]["time"]
        recorder.send_signal(signal.SIGSTOP)
        eventually(lambda: state_of(recorder.pid) == "T")
        assert b"again, after losing" in recorder.stderr.read()
        assert replay(ptop, f"{inside}/kept")[0][-1]["time"] >= freed
    finally:
        recorder.kill()
        recorder.communicate()


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_sync_that_hangs_delays_no_frame(ptop, folder, scratch):
    if subprocess.run(["strace", "-o", "/dev/null", "true"]).returncode:
        pytest.skip("cannot trace")
    trace = scratch / "trace"
    tracer = Program("strace", ptop.env).start(
        "-f", "-y", "-o", trace, "-e", "trace=fsync,fdatasync", "-e",
        "inject=fsync,fdatasync:delay_enter=100s", ptop.path, "record", folder, "--keep", "1G",
        "--format", "json", *QUICK, start_new_session=True)
    try:
        tracer.frames_until(lambda _: str(folder) in trace.read_text())
        for _ in range(5):
            tracer.frame()
        assert len(replay(ptop, folder)[0]) >= 6 and " = 0" not in trace.read_text()
    finally:
        os.killpg(tracer.pid, signal.SIGKILL)
        tracer.communicate()


@pytest.mark.parametrize("arguments, status, words", [
    *((["new", "--keep", wrong], 2, "at least 1M") for wrong in ("500K", "7", "-1G", "2 days", "")),
    (["-", "--keep", "1G"], 2, "adds to a folder"),
    (["new", "--keep", "1G", "--force"], 2, "--force"),
    (["new", "--keep", "1G", "--screen", "none"], 2, "none"),
    (["file", "--keep", "1G"], 1, "is not a folder"),
    (["no/such", "--keep", "1G"], 1, "No such file"),
    (["."], 1, "add --keep"),
])
def test_wrong_command_lines_leave_nothing(ptop, scratch, arguments, status, words):
    (scratch / "file").write_text("text")
    assert words in ptop.run("record", *arguments, status=status, cwd=scratch).stderr
    assert [path.name for path in scratch.iterdir()] == ["file"]


def test_a_folder_with_no_recording_is_refused(ptop, scratch):
    assert "no frames" in ptop.run("replay", scratch, status=1).stderr
