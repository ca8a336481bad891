"""Builds small programs in a test, so that their debug information names the test's own files."""

import pathlib
import shutil
import subprocess

import pytest

WORKLOADS = pathlib.Path(__file__).resolve().parents[1] / "workload"


def tool(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                          text=True, **options).stdout


def build(directory, name, command="cc -O2"):
    """Compiles a copy of a workload by its relative name, and gives the program's path."""
    shutil.copy(WORKLOADS / f"{name}.c", directory)
    tool(*command.split(), "-D_GNU_SOURCE", f"{name}.c", "-o", name, cwd=directory)
    return directory / name
