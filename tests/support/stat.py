"""Reads the output of `ptop stat` and `perf stat`."""

import collections
import csv
import json
import re

Line = collections.namedtuple("Line", "value unit event runtime percent figure figure_unit")


def number(text):
    return text if not text or text.startswith("<") else json.loads(text)


def rows(text):
    return list(csv.reader(line for line in text.splitlines() if line and line[0] != "#"))


def line_of(fields):
    value, unit, event, runtime, percent, figure, figure_unit = fields
    return Line(number(value), unit, event, int(runtime), float(percent), number(figure),
                figure_unit)


def counts(text):
    """The plain lines of -x, by event, without the :u of an ordinary user."""
    return {re.sub(":u$", "", row[2]): line_of(row) for row in rows(text) if row[2]}


def table_shape(line):
    """Numbers keep their last column and their decimals, and lose their digits."""
    line = re.sub(r"\( \+-.*% \)", "", line).rstrip() if "+-" in line else line
    line = re.sub(r"^ *[\d.]+ \([+-][\d.]+\) #+$", "run (difference) #", line)
    line = re.sub(r"^ +(?=# (Table|Final))", "", line)
    line = re.sub(r"^ *[\d.]+ \+- [\d.]+", "mean +- error", line)
    line = re.sub(r"[KMG]/sec", "/sec ", line)
    line = re.sub(r"\(\d\d\.\d\d%\)", "(99.99%)", line)
    return re.sub(r" +\d+(\.\d+)?(?=[ %]|$)",
                  lambda found: ("9" + re.sub(r"\d", "9", found[1] or "")).rjust(len(found[0])),
                  line)


def field_shape(line):
    line = re.sub(r"[KMG]/sec", "/sec", line)
    return re.sub(r"(?<![\w-])\d+(\.\d+)?",
                  lambda found: "9" + re.sub(r"\d", "9", found[1] or ""), line)


def shape(text, form):
    """What two runs have in common when their layout is the same."""
    lines = [re.sub("^# started on .*", "# started", line) for line in text.splitlines()
             if not line.startswith("ptop: warning: ")]
    if form:
        return [field_shape(line) for line in lines]
    # Whether a line has a spread, and so its padding, depends on the counts.
    repeated = " runs):" in text
    return [table_shape(line).rstrip() if repeated else table_shape(line) for line in lines]
