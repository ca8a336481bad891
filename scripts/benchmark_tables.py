"""Times the monitor's start with Cascade Lake's tables, which are the largest, and with none."""

import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

from benchmark import Monitor

CPU = "GenuineIntel-6-55-7"
STARTS = 41
MOST_ADDED_MS = 5
SCREENS = """
[screen plain]
columns = pid, cpu, ipc, command
"""
SCREEN_OF_TABLES = SCREENS.replace("ipc", "tma_dram_bound, tma_info_thread_ipc")


def start_ms(command: list[str], home: str) -> float:
    monitor = Monitor(command, home)
    output = b""
    while b"COMMAND" not in output:
        output = output[-16:] + os.read(monitor.terminal, 1 << 16)
    elapsed = time.monotonic() - monitor.started
    monitor.stop()
    return 1000 * elapsed


def main(ptop: str, source: str, home: str) -> None:
    def command(data: str, screens: str) -> list[str]:
        config = pathlib.Path(home, f"{len(screens)}.ini")
        config.write_text(screens)
        return ["env", f"PTOP_CPUID={CPU}", f"XDG_DATA_HOME={home}/{data}", f"XDG_DATA_DIRS={home}",
                ptop, "--config", str(config), "--screen", "plain"]

    subprocess.run([ptop, "tables", "import", source], check=True, stdout=subprocess.DEVNULL,
                   env={"PTOP_CPUID": CPU, "XDG_DATA_HOME": f"{home}/tables"})
    commands = {"no tables": command("none", SCREENS),
                "tables in force": command("tables", SCREENS),
                "two columns from the tables": command("tables", SCREEN_OF_TABLES)}
    runs = [{name: start_ms(words, home) for name, words in commands.items()}
            for _ in range(STARTS)]
    print(f"| start | ms to the first screen | ratio | ms added (at most {MOST_ADDED_MS}) |")
    print("|---|--:|--:|--:|")
    plain = statistics.median(run["no tables"] for run in runs)
    for name in commands:
        own = statistics.median(run[name] for run in runs)
        added = statistics.median(run[name] - run["no tables"] for run in runs)
        print(f"| {name} | {own:.1f} | {own / plain:.2f} | {added:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], folder)
