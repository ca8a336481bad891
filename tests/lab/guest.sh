# shellcheck shell=sh
# Functions for the x86 tests' scripts. They run in the guest, whose time is counted in instructions.

as_root() { "$@"; }
as_nobody() { /usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
as_capable() { as_nobody --inh-caps +perfmon,+bpf --ambient-caps +perfmon,+bpf "$@"; }

online() { echo "$2" >"/sys/devices/system/cpu/cpu$1/online"; }

# rotate_every MS: how long a group keeps its counters when they are multiplexed. Debian's is 4.
rotate_every() {
	for file in /sys/bus/event_source/devices/cpu*/perf_event_mux_interval_ms; do
		echo "$1" >"$file"
	done
}

await() { until "$@"; do sleep 0.05; done; }

# start CPU NAME KIND PHASE: a load of nobody's, in a cgroup of its name. Its id is left in $!.
start() {
	mkdir "/sys/fs/cgroup/$2"
	(
		echo 0 >"/sys/fs/cgroup/$2/cgroup.procs"
		exec taskset -c "$1" /usr/bin/nice -n 20 \
			/usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups lab-load "$2" "$3" "$4"
	) &
	await grep -qxE "$2|parent" "/proc/$!/comm"
}

# with_tables: puts this model's part of Linux's tables in force, for any user.
with_tables() {
	cp -r "/mnt/tables-$(sed -n '/^model name/{s/.* //p;q}' /proc/cpuinfo)" tables
	chmod -R a+rX tables
	export XDG_DATA_HOME="$PWD/tables"
}

# Another perf, which wants every counter of every CPU.
start_rival() {
	perf stat -a -o /dev/null -e branches,branch-misses,cache-references,cache-misses \
		-e cycles,instructions,dTLB-load-misses,iTLB-load-misses -- \
		sh -c 'touch rival; while [ -e rival ]; do sleep 0.1; done' &
	await test -e rival
}

# accesses MONITOR...: PMU register accesses for each context switch, while the monitor runs.
# The word PIDS in its command stands for the two processes that switch.
accesses() {
	taskset -c 0 /usr/bin/nice -n 20 lab-load pair switches 0 10000 &
	pair=$!
	await grep -q . "/proc/$pair/task/$pair/children"
	read -r child <"/proc/$pair/task/$pair/children" || true
	: >monitor
	# shellcheck disable=SC2046,SC2091
	$(echo "$*" | sed "s/PIDS/$pair,$child/") >monitor 2>&1 &
	await test -s monitor
	# The task engine attaches after its first frame.
	sleep 1
	kill -USR1 "$pair"
	wait "$pair"
	kill $! 2>/dev/null || true
	wait $! 2>/dev/null || true
}

# usage: a line of JSON with the time and each cgroup's CPU time so far, in microseconds.
usage() {
	{ read -r _ && read -r _ && read -r _ _ now _; } </proc/timer_list
	line="{\"now\": $((now / 1000))"
	for file in /sys/fs/cgroup/*/cpu.stat; do
		read -r _ used <"$file"
		folder=${file%/*}
		line="$line, \"${folder##*/}\": $used"
	done
	echo "$line}"
}

# screen USER COMMAND...: starts it on a terminal, for `press` and `look`.
screen() {
	user=$1
	shift
	mkfifo keys
	: >drawn
	"as_$user" on-terminal 130 40 "$@" <keys >drawn &
	exec 3>keys
}

press() { printf %b "$1" >&3; }

# look N: waits for N redraws, each followed by a quiet spell, and prints all that has been drawn.
# The file `used` gets the usage at each redraw.
look() {
	for _ in $(seq "$1"); do
		size=$(wc -c <drawn)
		while [ "$(wc -c <drawn)" = "$size" ]; do sleep 0.1; done
		usage >>used
		until [ "$(wc -c <drawn)" = "$size" ]; do
			size=$(wc -c <drawn)
			sleep 0.3
		done
	done
	head -c "$size" drawn | base64 -w 0
	echo
}

# run_case SCRIPT: runs it with a deadline, prints its output, and puts the machine back as it was.
# The script runs at nice -20 and its loads at 0. With an equal share of a CPU that is already slow,
# ptop would take tens of seconds to start, and many frames to attach to the pool.
run_case() {
	echo 0 >/proc/sys/kernel/sched_autogroup_enabled
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	mkdir /sys/fs/cgroup/case
	mkdir -m 777 /tmp/case
	(
		echo 0 >/sys/fs/cgroup/case/cgroup.procs
		cd /tmp/case && exec /usr/bin/nice -n -20 timeout -s KILL 150 sh -ec ". /tmp/guest.sh; $1"
	) >/tmp/out 2>/tmp/err || { echo "The case failed with status $?:" && cat /tmp/err; }
	for cgroup in /sys/fs/cgroup/*/; do
		echo 1 >"$cgroup/cgroup.kill"
		await rmdir "$cgroup" 2>/dev/null
	done
	for switch in /sys/devices/system/cpu/cpu*/online; do echo 1 >"$switch"; done
	rotate_every 4
	rm -r /tmp/case
	cat /tmp/out
}
