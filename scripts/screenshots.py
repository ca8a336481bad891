#!/usr/bin/python3
"""Pictures of ptop watching the demonstration workloads.

The hardware ratios come from the tests' simulated PMU, and the README's caption must say so.
"""

import os
import subprocess
import sys
import tempfile

from support import picture
from support.terminal import Terminal

WORKLOADS = {
    "tight-loop": "repeat=9999:spin=0.03+sleep=0.03",
    "pointer-chase": "chase=60",
    "coin-toss": "repeat=9999:branches=0.02+sleep=0.05",
    "fault-storm": "repeat=9999:faults=3000+sleep=0.05",
    "waker": "repeat=4:thread=wake=50 pause",
    "sleeper": "pause",
}
SCENARIO = """
counters 12
rate tight-loop branch-misses 0.0001
rate tight-loop cache-references 0.0001
rate tight-loop cache-misses 0.000002
rate pointer-chase instructions 0.6
rate pointer-chase branches 0.15
rate pointer-chase branch-misses 0.0004
rate pointer-chase cache-misses 0.036
rate coin-toss instructions 2.5
rate coin-toss branch-misses 0.24
rate coin-toss cache-misses 0.0005
rate fault-storm instructions 3.4
rate fault-storm cache-misses 0.008
rate cpu1 instructions 0.7
rate cpu1 cache-misses 0.03
"""


def main(build: str, directory: str) -> None:
    if not os.environ.get("PTOP_ISOLATED"):
        sys.exit("screenshots: cannot make a PID namespace; run it as root")
    workloads = [subprocess.Popen([name, f"name={name}", *steps.split()],
                                  executable=f"{build}/tests/workload")
                 for name, steps in WORKLOADS.items()]
    pids = ",".join(str(workload.pid) for workload in workloads)
    with tempfile.TemporaryDirectory() as home:
        with open(f"{home}/scenario", "w") as scenario:
            scenario.write(SCENARIO)
        environment = {"XDG_CONFIG_HOME": home, "PTOP_SIM": f"{home}/scenario"}
        for name, program, options in (("overview", "tests/ptop-sim", []),
                                       ("software", "ptop", ["--screen", "software"])):
            terminal = Terminal([f"{build}/{program}", "-d", "0.3", "-p", pids, *options],
                                100, 20, environment)
            terminal.read(12)
            picture.save(terminal.screen, f"{directory}/{name}.png")
            terminal.close()
    for workload in workloads:
        workload.kill()
        workload.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
