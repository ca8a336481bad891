"""Profiles where the plain way of sampling falls short: core types, precision, brief threads."""

import json
import os
import shutil

import pytest

from conftest import BUILD
from support.machines import ALDER_LAKE, pmu
from support.profiles import CLOCK, profile, samples, share
from support.programs import AS_NOBODY, PARANOID, Program, alone, needs_root

pytestmark = pytest.mark.usefixtures("symbols")
two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
ordinary_user = pytest.mark.skipif(not 1 <= PARANOID <= 2,
                                   reason="needs a user who may sample tasks, but not CPUs")


@pytest.fixture
def clock_pmu(ptop, scratch, tree):
    """ptop with core PMUs whose raw events are the kernel's clock."""
    def make(files, precision="0"):
        path = shutil.copy(BUILD / "tests/profile/ptop-clock-pmu", scratch)
        return Program(path, {**ptop.env, "PTOP_ROOT": str(tree(files)),
                              "PTOP_PRECISION": precision})
    return make


@two_cpus
@alone
def test_code_mapped_on_a_core_type_that_lacks_the_event_has_names(clock_pmu, hot_spots):
    result = profile(clock_pmu(ALDER_LAKE), "-e", "cpu_core/event=0x3c/u", "taskset", "-c", 1,
                     hot_spots.path, "split=0.2", "cpu=0", "other=0.2")
    assert share(result, "other") > 90 and share(result, "seventy") == 0
    assert result["status"] == "scaled" and result["coverage"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("asked, precision, note", [
    ("p", "1", None), ("ppp", "1", "sampled with :p, as this CPU has no :ppp"),
    ("pp", "0", "sampled without :pp"),
    pytest.param("p", "10", "sampled without :p,", marks=two_cpus),
    ("pp", "3", "sampled without :pp"),  # granted, as on Arm, but no sample says that it is exact
])
def test_precision_falls_to_what_the_cpu_has(clock_pmu, hot_spots, asked, precision, note):
    result = profile(clock_pmu(pmu("cpu", 4), precision), "-e", f"r3c:u{asked}", hot_spots.path,
                     "other=0.2")
    notes = [each for each in result["notes"] if each.startswith("sampled with")]
    assert share(result, "other") > 90
    assert [each[:len(note or "")] for each in notes] == ([note] if note else [])


@needs_root
@alone
def test_brief_threads_get_their_share_where_cpus_can_be_sampled(ptop, hot_spots):
    # The shell's own child shows that tasks outside the command stay out of the profile.
    script = '"$1" calls=60 & "$0" profile --format json -e cpu-clock "$1" brief=6000 other=0.3'
    result = json.loads(Program("unshare", ptop.env).run(
        "-pf", "--mount-proc", "sh", "-c", script, ptop.path, hot_spots.path).stdout)
    brief, main = share(result, "seventy"), share(result, "other")
    assert 100 * main / (brief + main) == pytest.approx(100 * 0.3 / (0.3 + 6000 * 150e-6), abs=5)
    assert samples(result, "syscall") == 0


@ordinary_user
@pytest.mark.parametrize("options", [CLOCK, ("-e", "page-faults:u", "-c", 1000)])
def test_brief_threads_are_marked_where_cpus_cannot_be_sampled(ptop, hot_spots, options):
    steps = ["brief=2000"] if options == CLOCK else 40 * ["fork=faults=500", "join"]
    result = profile(ptop, *options, hot_spots.path, *steps, "other=0.1", **AS_NOBODY)
    assert result["status"] == "partial"
    assert "ended before their next sample" in str(result["notes"])


@ordinary_user
def test_long_threads_are_not_marked_for_their_time_in_the_kernel(ptop, hot_spots):
    result = profile(ptop, *CLOCK, hot_spots.path, *20 * ["thread=calls=0.01"], "join", "other=0.4",
                     **AS_NOBODY)
    assert "ended before" not in str(result["notes"])
