"""The ini reader, through `ptop config`."""

import os
import pathlib

import pytest

from support.programs import rows

SAMPLE = """\
[ptop]
delay = 0.25

[events]
pf = page-faults

[group mine]
events = pf, task-clock
scope = task

[metric twice]
title = TWICE
formula = 2 * pf
warn = > 5
help = Faults; doubled.

[screen mine]
columns = pid, pf, twice
"""
LONG = "[metric long]\nformula = 1" + " + 1" * 1000 + "\n"


def in_force(ptop, path):
    return ptop.run("config", "--config", path).stdout


@pytest.mark.parametrize("saved", [
    b"\xef\xbb\xbf" + SAMPLE.encode(),
    SAMPLE.encode("utf-16"),
    ("\ufeff" + SAMPLE).encode("utf-16-be"),
    SAMPLE.encode("utf-16") + b"\n",
    ("; halves of pairs: \udc00 \ud800 .\n" + SAMPLE).encode("utf-16", "surrogatepass"),
    SAMPLE.replace("\n", "\r\n"),
    SAMPLE.replace("\n", "\r"),
    SAMPLE.replace("\n", "\n  \t"),
    SAMPLE.replace("\n", "  \n").rstrip(),
    SAMPLE.replace("\n", "   # a comment = with: marks\n"),
    SAMPLE.replace("\n", " ; a comment\n"),
    SAMPLE.replace(" = ", "=").replace("[group mine]", "[ GROUP   mine ]"),
    SAMPLE.replace(" = ", ": ").replace("formula", "Formula").replace("[ptop]", "[PTOP]"),
    SAMPLE.replace("= 2 * pf", '= "2 * pf" ; quoted').replace("= TWICE", "= 'TWICE'"),
    SAMPLE.replace(" = ", "\u00a0=\u00a0"),
    "; " + "x" * 300 + " = not a key " * 300 + "\n" + SAMPLE,
], ids=range(16))
def test_files_are_read_as_people_save_them(ptop, ini, saved):
    assert in_force(ptop, ini(saved, "saved.ini")) == in_force(ptop, ini(SAMPLE))


def test_utf_16_keeps_every_character(ptop, ini):
    line = "help = \u00e9\u65e5\U0001f600"
    assert line in in_force(ptop, ini(f"[metric ipc]\n{line}\n".encode("utf-16"))).splitlines()


def test_settings_reach_the_frames(ptop, ini, workload, counting):
    config = ini(SAMPLE.replace("pf, task-clock", '"pf", "task-clock",'))
    frames = ptop.frames("--config", config, "--screen", "mine", "--", workload.path, "storm=0.4")
    row = frames[0]["rows"][0]
    assert frames[0]["interval"] >= 0.24 and len(frames) > 1
    assert [counter["group"] for counter in row["counters"].values()] == ["mine", "mine"]
    assert row["metrics"]["twice"] == 2 * row["counters"]["pf"]["value"]
    assert row["alerts"] == {"twice": "warn"}
    cpu = ptop.frames("--config", config, "--screen", "mine", "--view", "cpus", "-n", "1")
    assert rows(cpu)[0]["metric_status"]["twice"] == "not_supported"


def test_a_line_of_4000_bytes_is_whole(ptop, ini):
    frames = ptop.frames("--config", ini(LONG), "-o", "long", "-p", os.getpid(), "-n1", "-d.05")
    assert rows(frames)[0]["metrics"]["long"] == 1001


def test_files_are_laid_over_each_other_key_by_key(ptop, ini, scratch):
    ini("[metric ipc]\ntitle = USER\nwarn = < 9\n", "ptop/ptop.ini")
    ini("[ptop]\nnonsense = 1\n", "ptop.ini")
    text = ptop.run("config", "--config", ini("[metric IPC]\ntitle = LAST\n"), cwd=scratch).stdout
    section = text[text.index("[metric ipc]"):].split("\n\n")[0]
    assert {"title = LAST", "warn = < 9", "bad = < 0.5"} <= set(section.splitlines())


def test_a_new_formula_drops_the_condition_written_for_the_old(ptop, ini):
    text = in_force(ptop, ini("[metric branch_miss]\nformula = page-faults\n"))
    assert "alert_when" not in text[text.index("[metric branch_miss]"):].split("\n\n")[0]


def test_what_is_printed_reads_back_the_same(ptop, ini):
    printed = in_force(ptop, ini(SAMPLE + '[metric q]\nformula = 1\nhelp = "a # b ; c"\n'))
    assert "a # b ; c" in printed
    assert in_force(ptop, ini(printed, "again.ini")) == printed


def test_the_default_is_the_projects_file(ptop):
    source = pathlib.Path(__file__).parents[2] / "config/ptop.ini"
    assert ptop.run("config", "--default").stdout == source.read_text()
    ptop.run("config", "--check", "--config", source)


@pytest.mark.parametrize("text, line, words", [
    ("[group g]\n\nevents = cylces\n", 3, 'unknown event "cylces" (did you mean "cycles"?)'),
    ("[grup g]\n", 1, '"group"'),
    ("[group]\n", 1, "needs a name"),
    ("[group g]\n", 1, "events ="),
    ("[group g\n", 1, "closing"),
    ("[group g]\nevents = cycles,\n  instructions\n", 3, "one line"),
    ("[group g]\nevents = cycles\nscope = thread\n", 3, "task or cpu"),
    ("delay = 1\n", 1, "no section"),
    ("[ptop]\ndealy = 1\n", 2, '"delay"'),
    ("[ptop]\n= 1\n", 2, "no key"),
    ("[ptop]\ndelay = 0,5\n", 2, "with a point"),
    ("[ptop]\ndelay = 1\ndelay = 2\n", 3, "line 2"),
    (LONG + "[ptop]\ndelay =\n", 4, "number of seconds"),
    ("[ptop]\n;" + "x" * 9000, 2, "longer than 8192"),
    ("[ptop]\n\0", 2, "NUL"),
    ("[ptop]\n\ud800".encode("utf-16", "surrogatepass"), 2, "KEY = VALUE"),
    ("[metric m]\nformula = cycles-instructions\n", 2, "subtraction takes spaces"),
    ("[metric m]\nformula = cpu_tim\n", 2, '"cpu_time"'),
    ("[metric m]\nformula = 1\nwarn = 5\n", 3, '"< 0.5"'),
    ("[metric m]\nformula = " + "(" * 65 + "1" + ")" * 65, 2, "over 64 deep"),
    ("[metric a]\nformula = b\n[metric b]\nformula = a\n", 2, "circle: a -> b -> a"),
    ("[metric pid]\nformula = 1\n", 1, "ptop's own"),
    ("[metric my metric]\n", 1, "letters"),
    ("[screen s]\ncolumns = pid, comand\n", 2, '"command"'),
    ("[events]\nx = nopmu/event=1/\n", 2, 'unknown PMU "nopmu"'),
], ids=range(25))
def test_a_mistake_is_named_with_its_line(ptop, ini, text, line, words):
    path = ini(text)
    error = ptop.run("config", "--check", "--config", path, status=2).stderr
    assert f"{path}:{line}: " in error and words in error


def test_limits(ptop, ini, scratch):
    comments = ("; " + "x" * 61 + "\n") * (1 << 14)
    ptop.run("config", "--check", "--config", ini(comments))
    for path in ini(comments + "\n"), "/dev/zero":
        assert "1 MiB" in ptop.run("config", "--config", path, status=2).stderr
    assert "directory" in ptop.run("config", "--config", scratch, status=2).stderr


def test_metrics_that_share_others_do_not_multiply_the_work(ptop, ini):
    text = "[metric m0]\nformula = 1\n" + "".join(
        f"[metric m{i}]\nformula = m{i - 1} + n{i}\n[metric n{i}]\nformula = m{i - 1}\n"
        for i in range(1, 61))
    frames = ptop.frames("--config", ini(text), "-o", "m60", "-p", os.getpid(), "-n1", "-d.05")
    assert rows(frames)[0]["metrics"]["m60"] == 2.0 ** 60
