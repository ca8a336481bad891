/* The limits of the recording format, which docs/recording-format.md repeats. */
#pragma once

#define MAX_RECORD_BYTES (64U << 20)
#define MAX_RECORDED_TEXT 16384U
#define MAX_RECORDED_NAME 511U
#define MAX_RECORDED_NAMES 65536U /* distinct ones: of users, engines and core types */
#define MAX_RECORDED_INPUTS 64U
#define MAX_RECORDED_COUNTERS 1024U
#define MAX_RECORDED_METRICS 4096U
#define MAX_RECORDED_COLUMNS 8192U
#define MAX_RECORDED_TASKS 524288U
#define MAX_RECORDED_CGROUPS 65536U
#define MAX_RECORDED_CPU 65535U
#define MAX_RECORDED_FIGURES 8388608U /* a frame's rows, times its inputs, counters and metrics */
