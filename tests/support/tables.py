"""Sources for `ptop tables import`: small ones that tests write, and Linux's own."""

import json
import os
import pathlib

import pytest


def write_source(folder, models, architecture="x86", standard=None):
    """Lays out a pmu-events folder, and gives its path.

    `models` maps each (pattern, folder's name) of the mapfile to its files, by name.
    """
    root = folder / "pmu-events/arch" / architecture
    files = {"mapfile.csv": "Family-model,Version,Filename,EventType\n" + "".join(
        f"{pattern},v1,{name},core\n" for pattern, name in models), **(standard or {})}
    for (_, name), own in models.items():
        files.update({f"{name}/{file}": content for file, content in own.items()})
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / "pmu-events"


def import_tables(ptop, source, *, status=0, **options):
    """Skips the test if ptop was built without a library that the source needs."""
    result = ptop.run("tables", "import", source, status=None, **options)
    if "built without" in result.stderr:
        pytest.skip(result.stderr.strip())
    assert result.returncode == status, result.stderr
    return result


def linux_tables():
    """The pmu-events folder of Debian's Linux 6.12. See need_linux_tables in scripts/common.sh."""
    if "PTOP_LINUX_TABLES" not in os.environ:
        pytest.skip("needs Linux's tables, which scripts/test-peers and scripts/test-lab unpack")
    return pathlib.Path(os.environ["PTOP_LINUX_TABLES"])
