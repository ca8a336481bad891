"""Unwinding on arm64, whose registers, signal frames and vDSO differ from x86-64's."""

import json
import re

CALLERS = {
    "seventy": "_start;.*;main;paths",
    "compare": "_start;.*;main;frames;qsort.*",
    "read_clock": "_start;.*;main;in_signal;interrupted;.*;__kernel_rt_sigreturn;handler;repeat",
    "__kernel_clock_gettime": "_start;.*;(read_clock|cpu_time);clock_gettime",
    "call_kernel": "_start;.*;main;calls;repeat",
    "[anonymous]": "_start;.*;main;jit;run_generated",
}


def test_stacks_are_whole_on_arm(lab):
    steps = "paths=0.1 frames=0.1 signal=0.1 calls=0.1 jit=0.1"
    outputs = lab.outputs({
        "folded": f"ptop profile --format folded stacks {steps} 2>/dev/null",
        "user": "echo 2 >/proc/sys/kernel/perf_event_paranoid; su nobody -s /bin/sh -c "
                "'ptop profile -g --format json stacks thread=0.2 signal=0.1'"})
    for function, callers in CALLERS.items():
        name = re.escape(function)
        lines = re.findall(f"^stacks;(.*?);{name}(?:;.*)? (\\d+)$", outputs["folded"], re.M)
        assert sum(int(count) for _, count in lines) >= 20, function
        for found, _ in lines:
            assert re.fullmatch(callers, found), (function, found)
    assert json.loads(outputs["user"])["whole_stacks"] >= 0.98
