#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Boot a kernel in QEMU and run a shell command in it, or give a shell.
#
#   vm.sh [-k ours|base] [-K KERNEL] [-c CPUS] [-a KERNEL_ARGS] [-d DIR] [-t SECONDS]
#         [-r PROGRAM]... [-q QEMU_ARG]... [-l LOG] [-x PATTERN] [-w] [-i] [COMMAND]
#
# The guest sees this machine's files read-only, and works in DIR (default: the
# current directory), which it can write. With -r it runs from RAM instead, as
# a suspend needs: it has busybox, the PROGRAMs and a copy of DIR, and what it
# leaves there is copied back.
#
# KERNEL is one of kbuild.sh. Those without 9p run only from RAM, and nothing
# is copied back. With ARCH=arm64 the guest always runs from RAM; it has our
# perf, and the PROGRAMs must be static.
#
# Under a kernel with jump labels, the vCPUs take turns on one thread.
#
# With -i, each instruction takes the guest exactly 1 ns, whatever the load of this
# machine. It has one CPU then: with two, QEMU 7.2 can hang.
#
# With -w, a guest that has been suspended for 10 s is woken, should it miss its alarm.
#
# QEMU= names another qemu-system-x86_64 than the one that is installed.
#
# The exit status is that of COMMAND; 125 if the kernel hung, warned or crashed.
# Console lines with PATTERN are left to the caller.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

MAX_COPY_MB=400

variant=ours cpus=2 append="" dir=$PWD limit=600 log="" programs=() qemu_args=()
threads=multi flavour=$DEFAULT_KERNEL excused='^$' wake="" icount=""
while getopts k:K:c:a:d:t:r:q:l:x:wi option; do
	case $option in
	k) variant=$OPTARG ;;
	K) flavour=$OPTARG ;;
	c) cpus=$OPTARG ;;
	a) append=$OPTARG ;;
	d) dir=$(realpath "$OPTARG") ;;
	t) limit=$OPTARG ;;
	r) programs+=("$OPTARG") ;;
	q) qemu_args+=("$OPTARG") ;;
	l) log=$OPTARG ;;
	x) excused=$OPTARG ;;
	w) wake=1 ;;
	i) threads=single cpus=1 icount=1 qemu_args+=(-icount "shift=0,sleep=off") ;;
	*) die "see the top of $0" ;;
	esac
done
command=${*:OPTIND}

kernel=$(kernel_dir "$variant" "$flavour")
# Parallel vCPUs of QEMU 7.2 can run stale code while the kernel patches a jump label.
grep -qs '^# CONFIG_JUMP_LABEL is not set' "$kernel/.config" || threads=single
if [ "$flavour" = arm64 ]; then
	kernel+=/arch/arm64/boot/Image
	busybox=$BUILD/arm64/root/bin/busybox
	programs+=("$BUILD/arm64/bin/perf")
	machine=(qemu-system-aarch64 -M "virt,gic-version=3" -cpu cortex-a57)
	append="console=ttyAMA0 irqchip.gicv3_pseudo_nmi=1 $append"
	output=(-device virtio-serial-pci -chardev "stdio,id=out" -device "virtconsole,chardev=out")
else
	kernel+=/arch/x86/boot/bzImage
	busybox=/bin/busybox
	machine=("${QEMU:-qemu-system-x86_64}" -cpu "qemu64,+rdtscp,vendor=GenuineIntel,family=6,model=15")
	append="console=ttyS0 tsc=reliable no_timer_check $append"
	output=(-serial stdio)
fi
[ -e "$kernel" ] || die "$kernel is missing: run 'make kernel'"

if ((${#programs[@]})) && (($(du -sm --apparent-size "$dir" | cut -f1) > MAX_COPY_MB)); then
	die "$dir has over $MAX_COPY_MB MB, too much to copy into the VM's RAM: name another with -d"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
log=${log:-$work/console}

# A guest that is held up while it times its TSC can get a third of the rate, and keeps that.
if [ "$flavour" != arm64 ] && [ -z "$icount" ]; then
	gcc -O2 -o "$work/tsc_khz" "$TOP/tests/programs/tsc_khz.c"
	append="tsc_early_khz=$("$work/tsc_khz") $append"
fi

add_program() {
	cp "$1" "$root/usr/bin/"
	{ ldd "$1" 2>/dev/null || true; } | { grep -o '/[^ ]*' || true; } |
		xargs -r cp -n -L --parents -t "$root"
}

make_initramfs() {
	mkdir -p "$root"/{bin,usr/bin,dev,proc,sys,tmp,host,work}
	cp "$busybox" "$root/bin/"
	cp "$TOP/scripts/vm-init.sh" "$root/init"
	printf '%s' "$command" >"$root/command"
	printf '%s' "$dir" >"$root/dir"
	printf '%s' "$BUILD/bin" >"$root/bindir"
	if ((${#programs[@]})); then
		touch "$root/in-ram"
		cp -a "$dir/." "$root/work"
		for program in "${programs[@]}"; do
			add_program "$program"
		done
	fi
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs"
}

# One console line marks a failure of the kernel.
check_console() {
	local trouble='WARNING:.* at |BUG:|Oops|Kernel panic|general protection|INFO: task .* blocked'

	trouble+='|detected stall|possible .* (deadlock|locking)|inconsistent lock state|suspicious RCU'
	if [ "$1" = 124 ]; then
		echo "the VM did not finish in $limit s"
	elif [ -n "$(grep -aE "^\[ *[0-9.]+\] .*($trouble)" "$log" | sed "/$excused/d")" ]; then
		echo "the kernel reported trouble"
	elif ! grep -aq '^vm: exit status' "$log"; then
		echo "the VM stopped before its command ended (QEMU gave $1)"
	fi
}

# This talks QMP. It must cut no sleep short: after one of under a second, the RTC core may add
# the time slept later, which is a second break.
wake_when_overdue() {
	local line asleep=""

	while [ -d "$work" ]; do
		read -r -t 10 line || line=silence
		case $line in
		*'"QMP"'*) echo '{"execute": "qmp_capabilities"}' ;;
		*'"SUSPEND"'*) asleep=1 ;;
		*'"WAKEUP"'*) asleep="" ;;
		silence) [ -z "$asleep" ] || echo '{"execute": "system_wakeup"}' ;;
		esac
	done
}

make_initramfs
qemu=(
	"${machine[@]}" -nodefaults -display none -no-reboot -m 1G -smp "$cpus"
	-accel "tcg,thread=$threads" -kernel "$kernel" -initrd "$work/initramfs"
	-append "loglevel=5 no_console_suspend panic=-1 kunit.enable=0 $append"
	-virtfs "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"
	-virtfs "local,path=${dir//,/,,},mount_tag=work,security_model=none"
	"${qemu_args[@]}"
)

if [ -n "$wake" ]; then
	mkfifo "$work"/monitor.{in,out}
	qemu+=(-qmp "pipe:$work/monitor")
	wake_when_overdue <>"$work/monitor.out" 1<>"$work/monitor.in" 2>/dev/null &
fi

if [ -z "$command" ]; then
	exec "${qemu[@]}" -chardev stdio,id=tty,signal=off -serial chardev:tty
fi

# The kernel has the first serial port, and the command a port of its own.
status=0
timeout --foreground "$limit" "${qemu[@]}" -serial "file:$log" "${output[@]}" </dev/null |
	tr -d '\r' || status=$?

trouble=$(check_console $status)
if [ -n "$trouble" ]; then
	cat "$log" >&2
	echo "error: $trouble; its console is above" >&2
	exit 125
fi
exit "$(sed -n 's/^vm: exit status \([0-9]*\).*/\1/p' "$log")"
