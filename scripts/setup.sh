#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# setup.sh GROUP...: install the Debian packages that are missing.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

packages=() needs_chrony="" needs_postgres="" needs_servers="" needs_arm64="" needs_source=""
for group in "$@"; do
	case $group in
	build)
		packages+=(build-essential git flex bison bc ccache pkg-config procps python3
			xz-utils libelf-dev libdw-dev libtraceevent-dev libzstd-dev zlib1g-dev
			liblzma-dev libcap-dev libslang2-dev python3-dev python3-setuptools rsync
			libjson-c-dev libpcre2-dev libopencsd-dev clang llvm)
		if [ -z "${LINUX:-}" ] && [ ! -e "$BUILD/linux/.git/origin" ]; then
			[ "$BASE" = 6.12 ] && packages+=(linux-source-6.12) || needs_source=1
		fi
		;;
	vm) packages+=(qemu-system-x86 busybox-static cpio) ;;
	test)
		packages+=(python3-pytest sparse shellcheck flake8 mypy libclang-rt-dev
			"gcc-$(gcc -dumpversion)-multilib" iproute2 util-linux tzdata time libgnutls30 libseccomp2 strace
			libpq5 libxml2 libxslt1.1 libreadline-dev chromium chromium-driver python3-selenium trace-cmd
			default-jre-headless libapr1 libaprutil1 liblua5.3-0 libopentracing-c-wrapper0 libjemalloc2
			liblzf1 libatomic1 man-db systemd golang-go)
		needs_chrony=1 needs_postgres=1 needs_servers=1
		;;
	bench) packages+=(time lnav golang-go wrk libbpf-tools) needs_postgres=1 needs_servers=1 ;;
	npm) command -v npm >/dev/null || packages+=(npm) ;;
	arm64)
		packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-system-arm cpio)
		needs_arm64=1
		;;
	check) packages+=(gcc-s390x-linux-gnu sparse python3-sphinx python3-yaml graphviz librsvg2-bin) ;;
	man) packages+=(asciidoc xmlto docbook-xsl) ;;
	kernel-deb) packages+=(debhelper libssl-dev kmod cpio dwarves zstd lz4) ;;
	*) die "unknown package group '$group'" ;;
	esac
done

if ! command -v dpkg-query >/dev/null; then
	echo "This is not Debian. Make sure that you have: ${packages[*]}" >&2
	exit 0
fi

missing=()
for package in "${packages[@]}"; do
	[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
		missing+=("$package")
done
[ ! -e "$COMMON/chrony/usr/sbin/chronyd" ] || needs_chrony=""
[ ! -d "$COMMON/postgres/usr/lib/postgresql" ] || needs_postgres=""
[ ! -e "$COMMON/servers/usr/sbin/nginx" ] || needs_servers=""
[ ! -e "$BUILD/arm64/root/usr/include/pcre2.h" ] || needs_arm64=""
[ ! -e "$BUILD/linux-source-$BASE.tar.xz" ] || needs_source=""

sudo=()
((${#missing[@]} == 0)) || echo "Installing with apt-get: ${missing[*]}" >&2
if [ "$(id -u)" != 0 ] && ((${#missing[@]})); then
	echo "That takes root, so it runs through sudo." >&2
	sudo -v || die "sudo failed: install those packages as root, then try again"
	sudo=(sudo)
fi

install_packages() {
	"${sudo[@]}" apt-get update
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
		"${missing[@]}"
}

# The tests run chronyd only in the VM. Installing it would let it steer this
# machine's clock, so it is only unpacked.
unpack_chrony() {
	mkdir -p "$COMMON/chrony"
	cd "$COMMON/chrony"
	apt-get download chrony || { [ "$(id -u)" = 0 ] && apt-get update && apt-get download chrony; }
	dpkg-deb -x chrony_*.deb .
}

# Installing PostgreSQL would start a server. The tests start their own.
unpack_postgres() {
	local server

	mkdir -p "$COMMON/postgres"
	cd "$COMMON/postgres"
	[ "$(id -u)" != 0 ] || apt-get update
	server=$(apt-cache depends postgresql | sed -n 's/.*Depends: \(postgresql-[0-9]*\)$/\1/p')
	apt-get download "$server" "${server/-/-client-}"
	for package in ./*.deb; do
		dpkg-deb -x "$package" .
	done
}

# Likewise the servers whose logs the tests read.
unpack_servers() {
	mkdir -p "$COMMON/servers"
	cd "$COMMON/servers"
	[ "$(id -u)" != 0 ] || apt-get update
	apt-get download apache2-bin haproxy nginx python3-gunicorn redis-server redis-tools
	for package in ./*.deb; do
		dpkg-deb -x "$package" .
	done
}

# unpack_apart STATE PACKAGES APT_OPTION...: unpack those in STATE/root. apt gets a state of
# its own, so that this machine needs no second architecture and no other sources.
unpack_apart() {
	local state=$1 apt

	mkdir -p "$state"/{lists/partial,cache,debs}
	apt=(apt-get -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state/cache"
		-o Dir::State::status=/dev/null "${@:3}")
	cd "$state/debs"
	"${apt[@]}" update
	# shellcheck disable=SC2086
	"${apt[@]}" download $2 || return
	for package in ./*.deb; do
		dpkg-deb -x "$package" "$state/root"
	done
}

# The newer base is in the backports of Debian 13. They come from this machine's Debian mirror.
unpack_source() {
	local state=$BUILD/apt mirror

	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk '!found && $1 ~ /^(bookworm|trixie|stable|oldstable)$/ { print $2; found = 1 }')
	[ -n "$mirror" ] || die "apt knows no Debian mirror: name a tree of $BASE with LINUX="
	mkdir -p "$state"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie-backports main" \
		>"$state/sources.list"
	unpack_apart "$state" "linux-source-$BASE" -o Dir::Etc::SourceList="$state/sources.list" \
		-o Dir::Etc::SourceParts=/dev/null ||
		die "could not get linux-source-$BASE, which Debian keeps for some months only:" \
			"name a tree of $BASE with LINUX="
	mv "$state/root/usr/src/linux-source-$BASE.tar.xz" "$BUILD"
	rm -r "$state"
}

# The guest's shell, and the libraries of its static perf.
unpack_arm64() {
	local state=$BUILD/arm64/apt

	unpack_apart "$state" "libelf-dev libtraceevent-dev zlib1g-dev libzstd-dev libjson-c-dev
		libpcre2-dev busybox-static" -o APT::Architecture=arm64 -o APT::Architectures=arm64
	[ -e "$state/root/bin" ] || ln -s usr/bin "$state/root/bin"
	rm -rf "$BUILD/arm64/root"
	mv "$state/root" "$BUILD/arm64/root"
	rm -r "$state"
}

((${#missing[@]} == 0)) || step packages install_packages
[ -z "$needs_source" ] || step source unpack_source
[ -z "$needs_chrony" ] || step chrony unpack_chrony
[ -z "$needs_postgres" ] || step postgres unpack_postgres
[ -z "$needs_servers" ] || step servers unpack_servers
[ -z "$needs_arm64" ] || step arm64-packages unpack_arm64
[[ " $* " != *" test "* || $BASE != 6.12 ]] || "$TOP/scripts/debian-kernel.sh"
