# shellcheck shell=sh
# Boots systemd in a PID namespace of the lab's guest, with ptop's units and nothing else.
units=/etc/systemd/system

inside() { /usr/bin/nsenter -t "$systemd" -p -m "$@"; }
property() { inside systemctl show --value -p "$2" "$1"; }
frames() { ptop replay /var/lib/ptop --format json 2>/dev/null | wc -l; }
has_frames() { [ "$(frames)" -ge "$1" ]; }

eventually() {
	for _ in $(seq 100); do
		"$@" >/dev/null 2>&1 && return
		sleep 1
	done
	echo "never true: $*" >&2
	cat /tmp/log /tmp/services.log >&2
	exit 1
}

more_frames() { eventually has_frames $(($(frames) + 2)); }

boot_systemd() {
	SYSTEMD_UNIT_PATH=$units container=lab /usr/bin/unshare -pf --mount-proc \
		/usr/lib/systemd/systemd --unit=multi-user.target --log-target=console \
		--default-standard-output=null >>/tmp/log 2>&1 &
	eventually grep -q . "/proc/$!/task/$!/children"
	read -r systemd <"/proc/$!/task/$!/children" || true
	eventually inside systemctl is-active multi-user.target
}

cut_systemd() {
	kill -KILL "$systemd"
	wait
	rm -rf /run/systemd
}

mkdir -p $units/multi-user.target.wants $units/service.d /run /var/lib /var/tmp /home
mount -t tmpfs tmpfs /usr/local/bin
cp /bin/ptop /usr/local/bin
for target in sysinit basic multi-user; do
	printf '[Unit]\nDefaultDependencies=no\n' >$units/$target.target
done
printf '[Service]\nStandardError=append:/tmp/services.log\n' >$units/service.d/log.conf
for unit in ptop.service ptop-record.service; do
	cp /mnt/$unit $units
	ln -s ../$unit $units/multi-user.target.wants
done
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
echo 2 >/proc/sys/kernel/perf_event_paranoid
