# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# pair.sh server|client: one of two VMs, which exchange requests before and
# after chrony has brought their clocks together.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

# The link has these two VMs on it and nothing else.
SERVER=192.0.2.1
CLIENT=192.0.2.2
# Until chrony knows the clock's rate this well, it tells the kernel of an error of up to 1 s.
SKEW_PPM=10000
role=$1

exchange_as() {
	local words="serve"

	[ "$role" = server ] || words="$SERVER 40"
	# shellcheck disable=SC2086
	perf record -q -B -N --no-bpf-event --clocks -o "$1.data" -e syscalls:sys_enter_getpgid -- \
		exchange $words
}

hostname "$role"
mkdir -p /etc /run/chrony
chmod 700 /run/chrony
echo root:x:0:0::/:/bin/sh >/etc/passwd
if [ "$role" = server ]; then
	ip address add $SERVER/24 dev eth0
	# The time source. It leaves the clock to the other chronyd, as on the client.
	chronyd -x -u root "local stratum 1" "allow" "port 1123" "cmdport 0" "bindcmdaddress /" \
		"pidfile /run/source.pid"
	clockctl step 3000
else
	ip address add $CLIENT/24 dev eth0
fi
ip link set eth0 up

exchange_as apart

chronyd -u root "server $SERVER port 1123 minpoll -2 maxpoll -2" "makestep 0.1 3" "rtcsync" \
	"maxupdateskew $SKEW_PPM" "cmdport 0" "port 0" "pidfile /run/chronyd.pid"
chronyc waitsync 240 0.002 $SKEW_PPM 0.25 >waitsync.out
sleep 1
exchange_as synced
chronyc tracking >tracking.out
# The client needs the time source until it has finished.
[ "$role" = client ] || sleep 1
