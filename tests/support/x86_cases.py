"""Describes what a test runs in the x86 lab, and reads what comes back."""

import base64
import collections
import hashlib
import json
import re

import pytest

from support.terminal import Screen, Stream

# Each model's usual kernel. Linux 6.1 does not know Zen 5.
MODELS = {"skylake": "6.1", "icelake": "6.1", "sapphirerapids": "6.12", "alderlake": "6.12",
          "zen": "6.1", "zen5": "6.12"}
TITLES = {"IPC": "ipc", "BR-MISS%": "branch_miss", "LLC-MISS%": "cache_miss",
          "L2-MISS%": "cache_miss", "RETIRE%": "retiring", "BADSPEC%": "bad_speculation",
          "FRONT%": "frontend_bound", "BACK%": "backend_bound"}


class Case(collections.namedtuple("Case", "model options script settings output")):
    @property
    def key(self):
        return hashlib.sha256(self.script.encode()).hexdigest()

    @property
    def json(self):
        return [json.loads(line) for line in self.output.splitlines()]

    @property
    def tables(self):
        """The table on the screen at each `look`."""
        return [table_of(lines) for lines in self.screens]

    @property
    def screens(self):
        """The lines of the screen at each `look`."""
        return [lines_of(base64.b64decode(line)) for line in self.output.splitlines()
                if not line.startswith("{")]


def cases(script, machines=MODELS, variants=({},), cpus=2, in_turn=False):
    """Runs a test's script on each machine, with each variant's settings as shell variables.

    A machine is a model, or MODEL:KERNEL. The script has the functions of tests/lab/guest.sh.
    With `in_turn`, the machines take one variant each, and only the hybrid model takes them all.
    """
    found = []
    for index, machine in enumerate(machines):
        model, _, kernel = machine.partition(":")
        options = "--model", model, "--kernel", kernel or MODELS[model], "--cpus", str(cpus)
        takes_all = not in_turn or machine == "alderlake"
        for settings in variants if takes_all else [variants[index % len(variants)]]:
            variables = "".join(f"{name}='{value}'\n" for name, value in settings.items())
            found.append(pytest.param(Case(model, options, variables + script, settings, None),
                                      id="-".join([machine, *settings.values()]),
                                      # It may wait for many boots, each of which has a limit.
                                      marks=pytest.mark.timeout(0)))
    return pytest.mark.parametrize("case", found, indirect=True)


def lines_of(drawn):
    screen = Screen(130, 40)
    Stream(screen).feed(drawn)
    return screen.display


def table_of(lines):
    """Each row's cells by their titles, and its last cell as "name"."""
    top = next(y for y, line in enumerate(lines) if "Tasks  CPUs" in line) + 1
    titles = list(re.finditer(r"[^ ▼▲]+", lines[top]))
    table = []
    for line in filter(str.strip, lines[top + 1:-2]):
        words = list(re.finditer(r"\S+", line))
        row = {"name": line[titles[-1].start():].strip(" ├└─│"), "line": line}
        for title in titles:
            name = title[0].removesuffix(":u")
            row[TITLES.get(name, name)] = next(
                (word[0] for word in words
                 if word.start() <= title.end() and word.end() > title.start()), "")
        table.append(row)
    return table


def assert_shown(row, expected, tolerance, marks="~"):
    """Each ratio in the row is a number, right to the digits shown, with no other mark."""
    names = row.keys() & expected.keys()
    assert len(names) >= 3, row
    for name in names:
        cell = re.fullmatch(rf"[{marks}]?(\d+\.(\d+))!*", row[name])
        assert cell, (name, row["line"])
        allowed = tolerance * expected[name] + 0.5 * 10 ** -len(cell[2])
        assert abs(float(cell[1]) - expected[name]) <= allowed, (name, expected[name], row["line"])
