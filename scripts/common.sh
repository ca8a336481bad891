# shellcheck shell=bash
# Shared by the other scripts: where things are, installing packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's own interpreter sees the python3-* packages; another on the PATH may not.
python=/usr/bin/python3
[[ -x $python ]] || python=python3

build_packages=(gcc libc6-dev meson ninja-build pkg-config libncurses-dev libpfm4-dev libinih-dev
	uthash-dev zlib1g-dev libbpf-dev clang libdw-dev libiberty-dev libzstd-dev libevent-dev lowdown
	libcapstone-dev libjansson-dev libarchive-dev)
test_packages=(libcmocka-dev python3-pytest python3-pytest-timeout python3-pytest-xdist python3-pyte
	ncurses-base util-linux procps g++ locales dwz patchelf strace)
# shellcheck disable=SC2034 # Other scripts use it.
lint_packages=(git clang-format clang-tidy shellcheck flake8 mypy)

# The sanitizer of gcc 12 and clang 14 guesses where a loaded library's thread-local data lies, such
# as libdw's, and its leak check crashes when the guess is wrong.
export ASAN_OPTIONS=${ASAN_OPTIONS:-intercept_tls_get_addr=0}

say() { echo "${0##*/}: $*" >&2; }

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs whichever of the packages are missing, and says so first.
need_packages() {
	local missing=() sudo=() package
	if ! command -v apt-get >/dev/null; then
		command -v meson >/dev/null && return
		say "there is no apt here; install the packages that docs/building.md lists"
		return 1
	fi
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "installing missing packages: ${missing[*]}"
	((EUID == 0)) || sudo=(sudo)
	if ! { "${sudo[@]}" apt-get update -qq &&
		"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
			--no-install-recommends "${missing[@]}"; } </dev/null >&2; then
		say "could not install them; as root, run: apt-get install ${missing[*]}"
		return 1
	fi
}

# build/, unless another user owns it or the source is read-only.
default_build_directory() {
	local cache=${XDG_CACHE_HOME:-${HOME:-/}/.cache} name
	name=ptop-$EUID-$(cksum <<<"$root" | cut -d' ' -f1)
	if [[ -O $root/build || (! -e $root/build && -w $root) ]]; then
		echo "$root/build"
	elif mkdir -p "$cache/$name" 2>/dev/null && [[ -O $cache/$name ]]; then
		echo "$cache/$name"
	else
		mktemp -d
	fi
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2 && return 1; }
}

# configure DIRECTORY [MESON OPTION...]
configure() {
	if [[ ! -e $1/build.ninja ]]; then
		say "building in $1"
		quietly meson setup "$1" "$root" "${@:2}"
	elif (($# > 1)); then
		quietly meson configure "$@"
	fi
}

# Builds the program and the tests' workloads, in $PTOP_BUILD.
build_with_tests() {
	need_packages "${build_packages[@]}" "${test_packages[@]}" "$@"
	export PTOP_BUILD=${PTOP_BUILD:-$(default_build_directory)}
	configure "$PTOP_BUILD" -Dtests=enabled
	quietly ninja -C "$PTOP_BUILD"
}

# Sets up the Arm lab, and cross-builds for it in $PTOP_LAB_BUILD.
build_for_arm_lab() {
	local cross_file
	need_packages "${build_packages[@]}" "${test_packages[@]}" qemu-system-arm gcc-aarch64-linux-gnu \
		libc6-dev-arm64-cross cpio xz-utils
	cross_file=$("$root/tests/lab/arm-lab" setup)
	export PTOP_LAB_BUILD=${PTOP_LAB_BUILD:-$(default_build_directory)-lab}
	[[ -e $PTOP_LAB_BUILD/build.ninja ]] ||
		configure "$PTOP_LAB_BUILD" --cross-file "$cross_file" -Dtests=enabled -Dwerror=true
	quietly ninja -C "$PTOP_LAB_BUILD"
}

# Sets up the x86 lab, whose guests run the host's own programs and so need an amd64 host.
set_up_x86_lab() {
	need_packages build-essential dpkg-dev meson ninja-build pkg-config python3 cpio xz-utils zstd \
		libglib2.0-dev libpixman-1-dev libcap-ng-dev libattr1-dev libfdt-dev zlib1g-dev linux-perf systemd
	"$root/tests/lab/x86-lab" setup
}

# Unpacks perf's tables from Debian's Linux source, once for each version of it, and names their
# folder in $PTOP_LINUX_TABLES. They are GPL, so the project holds no copy.
need_linux_tables() {
	local tarball=/usr/src/linux-source-6.12.tar.xz cache work
	[[ -z ${PTOP_LINUX_TABLES-} ]] || return 0
	need_packages linux-source-6.12 xz-utils
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/ptop-tables/$(stat -c %s-%Y "$tarball")
	if [[ ! -d $cache ]]; then
		say "unpacking perf's tables in $cache"
		mkdir -p "${cache%/*}"
		work=$(mktemp -d "$cache.XXXXXX")
		tar xf "$tarball" -C "$work" --strip-components 3 --wildcards '*/tools/perf/pmu-events/*'
		mv -T "$work" "$cache" 2>/dev/null || rm -rf "$work" # Another run may have been first.
	fi
	export PTOP_LINUX_TABLES=$cache/pmu-events
}

host_is_amd64() {
	[[ $(uname -m) == x86_64 ]] || { say "skipping the x86 lab, which needs an amd64 host" && false; }
}

# Runs a command in a PID namespace of its own, where it sees no other process.
isolated() {
	local how=(unshare --pid --fork --kill-child --mount-proc)
	((EUID == 0)) || how+=(--map-current-user)
	if "${how[@]}" true 2>/dev/null; then
		# The shell stays as the namespace's init, to reap orphans.
		PTOP_ISOLATED=1 "${how[@]}" bash -c '"$@"; exit' init "$@"
	else
		"$@"
	fi
}

run_pytest() {
	PYTHONDONTWRITEBYTECODE=1 isolated "$python" -m pytest -q -rsfE -p no:cacheprovider "$@"
}
