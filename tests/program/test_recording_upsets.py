"""What other programs do to a recording, while it is written and afterwards; and playing a part."""

import json
import os
import signal
import subprocess

import pytest

from support.programs import Program, eventually

pytestmark = pytest.mark.usefixtures("zstd", "counting")
QUICK = ["-d", 0.05, "-p", os.getpid()]


@pytest.fixture
def path(scratch):
    return scratch / "night.ptop"


@pytest.fixture
def recorder(ptop, path):
    """It prints each frame after it has recorded it."""
    process = ptop.start("record", path, "--format", "json", *QUICK, stderr=subprocess.PIPE)
    process.frame()
    return process


def replay(ptop, path, status):
    result = ptop.run("replay", path, "--format", "json", status=status)
    return result.stdout.splitlines(), result.stderr


def test_a_file_that_is_being_recorded_is_not_replaced(ptop, path, recorder):
    again = ["record", path, "--force", "-n", 1, *QUICK]
    assert "is being recorded" in ptop.run(*again, status=1).stderr
    recorder.send_signal(signal.SIGINT)
    printed = 1 + len(recorder.remaining_frames())
    assert recorder.wait() == 0 and len(replay(ptop, path, 0)[0]) == printed
    ptop.run(*again)


def test_a_removed_file_ends_the_recording_with_a_failure(path, recorder):
    path.unlink()
    recorder.remaining_frames()
    assert recorder.wait() == 1 and b"was removed" in recorder.stderr.read()


def test_recording_outlasts_the_reader_of_its_printed_frames(ptop, path):
    process = ptop.start("record", path, "-b", "-n", 8, *QUICK)
    process.line()
    process.stdout.close()
    assert process.wait() == 0 and len(replay(ptop, path, 0)[0]) == 8


def test_an_emptied_file_starts_again(ptop, path, recorder):
    os.truncate(path, 0)
    eventually(lambda: path.stat().st_size)
    recorder.frames_to_now()
    recorder.send_signal(signal.SIGINT)
    last = list(iter(recorder.line, None))[-1:]
    assert recorder.wait() == 0
    frames, _ = replay(ptop, path, None)
    assert frames and last in ([], frames[-1:])


def test_a_spoilt_start_costs_no_frame(ptop, path):
    ptop.run("record", path, "-n", 3, *QUICK)
    whole, (frames, _) = path.read_bytes(), replay(ptop, path, 0)
    flipped = [whole[:at] + bytes([whole[at] ^ 0xff]) + whole[at + 1:] for at in range(12)]
    for spoilt in [*flipped, bytes(5000) + whole[12:]]:
        path.write_bytes(spoilt)
        played, notes = replay(ptop, path, 1)
        assert played == frames and "damaged at byte 0" in notes
    path.write_bytes(bytes(5000))
    assert "not a ptop recording" in replay(ptop, path, 1)[1]


def test_a_replay_stops_at_a_time(ptop, path):
    ptop.run("record", path, "-n", 6, *QUICK)
    frames = ptop.run("replay", path, "--format", "json").stdout.splitlines()
    times = [json.loads(frame)["time"] for frame in frames]
    start, end = (f"+{(times[n - 1] + times[n]) / 2 - times[0]:.4f}s" for n in (1, 3))
    span = ["--format", "json", "--from", start, "--to", end]
    for result in (ptop.run("replay", path, *span),
                   Program("sh", ptop.env).run("-c", 'cat "$0" | "$@"', path, ptop.path, "replay",
                                               "-", *span)):
        assert (result.stdout.splitlines(), result.stderr) == (frames[1:4], "")
    assert "before the start" in ptop.run("replay", path, "--from", end, "--to", start,
                                          status=2).stderr
    assert ptop.run("replay", path, "-b", "--to", "name").stdout == ptop.run(
        "replay", path, "-b", "--totals", "name").stdout
