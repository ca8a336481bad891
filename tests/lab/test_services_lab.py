"""The units that ptop ships, under a real systemd, through kills, a reboot and clock steps."""

import json
import pathlib
import re
import shutil

import pytest

HERE = pathlib.Path(__file__).parent
UNITS = ["ptop.service", "ptop-record.service"]
SCRIPT = """
. /mnt/services.sh
section() { echo "@@$1"; }
scrape() { wget -q -O - http://127.0.0.1:9477/metrics | grep '^ptop_build_info'; }
boot_systemd
more_frames
eventually scrape
section scrape; scrape
section limits
for unit in ptop ptop-record; do cat /sys/fs/cgroup$(property $unit ControlGroup)/memory.max; done
section mode; stat -c %a /var/lib/ptop
section second; ptop record /var/lib/ptop --keep 1G -n 1 2>&1 || true
inside systemctl kill -s KILL ptop-record
more_frames
section restarts; property ptop-record NRestarts
date -s @$(($(date +%s) + 30 * 86400)) >/dev/null
more_frames
date -s @$(($(date +%s) - 31 * 86400)) >/dev/null
more_frames
cut_systemd
boot_systemd
more_frames
inside systemctl stop ptop ptop-record
section results; property ptop Result; property ptop-record Result
section log; cat /tmp/services.log
section info; ptop replay /var/lib/ptop --info
section frames; ptop replay /var/lib/ptop --format json --view cpus 2>/dev/null
"""


@pytest.fixture(scope="module")
def seen(lab):
    for path in [HERE / "services.sh", *(HERE.parents[1] / "config" / unit for unit in UNITS)]:
        shutil.copy(path, lab.folder)
    output = lab(SCRIPT, "--model", "zen", "--shift", 3).decode()
    parts = re.split("^@@(.*)\n", output, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


pytestmark = pytest.mark.timeout(0)  # the lab has a limit of its own


def test_both_count_within_their_limits_and_stop_cleanly(seen):
    assert 'engine="switch"' in seen["scrape"] and re.search("Engine +switch", seen["info"])
    assert seen["limits"].split() == [str(512 << 20)] * 2
    assert seen["results"].split() == ["success", "success"]
    assert "cannot" not in seen["log"] and "lost" not in seen["log"]
    assert seen["mode"] == "700\n" and "is being recorded" in seen["second"]


def test_the_recorder_goes_on_after_a_kill_a_reboot_and_steps_of_the_clock(seen):
    frames = [json.loads(line) for line in seen["frames"].splitlines()]
    days = [round((frame["time"] - frames[0]["time"]) / 86400) for frame in frames]
    assert seen["restarts"] == "1\n"
    # A month passed on the clock, and still the first frames were not taken for a month old.
    assert list(dict.fromkeys(days)) == [0, 30, -1] and days.count(0) >= 4 and days.count(-1) >= 4
    assert (seen["info"].count("no frames from"), seen["info"].count("time goes back")) == (3, 1)
    assert frames[-1]["rows"][0]["metrics"]["ipc"] == pytest.approx(1.6, rel=0.03)
