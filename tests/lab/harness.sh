# shellcheck shell=bash
# What the labs share: fetching Debian's packages, and booting a guest that runs one command.
# A lab sets `architecture` before it sources this file. It defines setup and run, and calls main.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
lab=$(realpath -m "${PTOP_LABS:-${XDG_CACHE_HOME:-$HOME/.cache}/ptop-labs}/${architecture:?}")

die() { echo "${0##*/}: $*" >&2 && exit 125; }
usage() { sed -n '2,/^set /s/^# \?//p' "$0" >&2 && exit 125; }

# apt with private state: the host's sources, but not its dpkg database or its hooks.
lab_apt() { "apt-$1" -c "$lab/apt/conf" "${@:2}"; }

# Fetches the lists of binary and source packages, at most once in a run.
update_apt() {
	local apt=$lab/apt file
	[[ -z ${apt_is_updated-} ]] || return 0
	rm -rf "$apt/parts" "$apt/cache"
	mkdir -p "$apt"/{lists,cache/archives}/partial "$apt/parts"
	: >"$apt/status"
	for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
		[[ -f $file ]] || continue
		sed -e 's/^Types:.*/Types: deb deb-src/' -e '/^deb-src /d' -e '/^deb /{p;s/^deb/deb-src/}' \
			"$file" >"$apt/parts/${file##*/}"
	done
	cat >"$apt/conf" <<-END
		#clear APT::Architectures;
		#clear APT::Update;
		#clear DPkg;
		APT { Architecture "$architecture"; Architectures { "$architecture"; }; };
		APT::Sandbox::User "$(id -un)";
		Dir { State::Lists "$apt/lists"; State::status "$apt/status"; Cache "$apt/cache"; };
		Dir::Etc { SourceList "/dev/null"; SourceParts "$apt/parts"; };
		Dir::State::extended_states "$apt/extended_states";
		Debug::NoLocking "true";
	END
	lab_apt get -qq update
	apt_is_updated=1
}

# extract DIRECTORY DEB...: replaces the directory with the packages' files, and deletes the packages.
extract() {
	local deb
	rm -rf "$1" "$1.new"
	mkdir -p "$1.new"
	for deb in "${@:2}"; do
		dpkg -x "$deb" "$1.new"
		rm "$deb"
	done
	mv "$1.new" "$1"
}

# unpack DIRECTORY PACKAGE...: the packages' files, without their dependencies.
unpack() {
	update_apt
	(cd "$lab/apt/cache/archives" && lab_apt get -qq download "${@:2}")
	extract "$1" "$lab"/apt/cache/archives/*.deb
}

# The image that a kernel's meta-package stands for.
image_of() { lab_apt cache depends "$1" | awk '/Depends: linux-image/ { print $2 }'; }

# fetch_kernel DIRECTORY IMAGE MODULE...: the kernel, and those of the modules that are not built in.
# Name a generic image, since the cloud ones lack 9p. The guest loads the modules in this order.
fetch_kernel() {
	local files=$lab/download number=10 module
	unpack "$files" "$2"
	rm -rf "$1"
	mkdir -p "$1/modules"
	for module in "${@:3}"; do
		find "$files" -name "$module.ko.xz" -exec xz -d {} +
		find "$files" -name "$module.ko" -exec cp {} "$1/modules/$number-$module.ko" \;
		((++number))
	done
	mv "$files"/boot/vmlinuz-* "$1/kernel"
	rm -rf "$files"
}

# share DIRECTORY PATH [MOUNT OPTIONS]: shows a host folder in the guest, by default read-only.
share() {
	local tag=share${#devices[@]} access=,readonly=on
	(($# < 3)) || access=
	devices+=(-fsdev "local,id=$tag,path=${1//,/,,},security_model=none,multidevs=remap$access"
		-device "$share_device,fsdev=$tag,mount_tag=$tag")
	echo "$tag ${3:-ro,cache=loose} $2" >>"$guest/lab/shares"
}

# prepare_guest BUSYBOX KERNEL_DIRECTORY 9P_DEVICE DIR COMMAND: lays out the guest's root in $guest.
# It is made for each run, so it is never older than `init`.
prepare_guest() {
	[[ -d $4 ]] || die "not a directory: $4"
	[[ -e $1 && -e $2/kernel ]] || die "there is no $2/kernel; run '${0##*/} setup', or check --kernel"
	kernel_file=$2/kernel share_device=$3 devices=() qemu=
	job=$(mktemp -d)
	guest=$job/root
	trap '[[ -z $qemu ]] || kill "$qemu"; wait; rm -rf "$job"' EXIT
	mkdir -p "$guest"/{bin,etc,lab}
	cp "$here/init" "$guest"
	cp "$1" "$guest/bin"
	cp -r "$2/modules" "$guest/lab"
	printf '%s\n' "$5" >"$guest/lab/command"
	touch "$job"/{out,err,console}
	share "$job" /lab/job rw
	share "$(realpath "$4")" /mnt cache=mmap
}

# boot SECONDS KERNEL_ARGUMENTS QEMU...: runs the guest, and exits with its command's status.
boot() {
	local status=0
	(cd "$guest" && find . | cpio --quiet -o -H newc -R 0:0) >"$job/initrd"
	timeout -k 5 "$1" "${@:3}" -accel tcg -m 1G -nodefaults -nic none -display none -no-reboot \
		"${devices[@]}" -serial "file:$job/console" -kernel "$kernel_file" -initrd "$job/initrd" \
		-append "quiet panic=-1 cryptomgr.notests $2 ${PTOP_LAB_APPEND-}" \
		</dev/null >"$job/qemu" 2>&1 &
	qemu=$!
	tail -s 0.1 -c +1 -f --pid "$qemu" "$job/out" &
	tail -s 0.1 -c +1 -f --pid "$qemu" "$job/err" >&2 &
	wait "$qemu" || status=$?
	qemu=
	wait
	[[ ! -s $job/status ]] || exit "$(<"$job/status")"
	# A backtrace marks its guesses with a question mark.
	{ sed '/ ? /d' "$job/console" | tail -n 40 && cat "$job/qemu"; } >&2
	((status != 124)) || { echo "${0##*/}: timed out after $1 s" >&2 && exit 124; }
	die "the guest stopped before the command finished"
}

main() {
	case ${1-} in
	setup)
		mkdir -p "$lab"
		# Several checkouts may share the cache.
		exec 9>"$lab/lock"
		flock 9
		setup "${@:2}"
		;;
	run) run "${@:2}" ;;
	*) usage ;;
	esac
}
