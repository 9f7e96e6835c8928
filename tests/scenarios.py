# SPDX-License-Identifier: GPL-2.0
"""Runs of the VM. Each is a fixture of the same name, which gives its directory."""
import os
import re
import shutil
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import (ARM64, BASE, BASE_PERF, COMMON, KERNEL, PERF, SELFTESTS, SHARED,
                     SHARED_CLOCKSOURCE, TOP, outside_witness, program, vm)

ALL = {}
copy_lock = threading.Lock()
# Those that make test ARCH=arm64 runs, and those that only it runs.
ON_ARM64 = {"vm_modes", "vm_features", "vm_four_cpus", "vm_one_cpu", "vm_selftests", "vm_sabotage",
            "vm_cycles", "vm_markers"}
ONLY_ARM64 = {"vm_cycles"}
# Likewise for make test BASE=7.3.
ON_7_3 = {"vm_modes", "vm_features", "vm_four_cpus", "vm_one_cpu", "vm_unstable", "vm_jiffies",
          "vm_selftests", "vm_sabotage", "vm_traces", "vm_abi", "vm_aux", "vm_bases"}
ONLY_7_3 = {"vm_aux", "vm_bases"}
OLD_PERF = COMMON / "bin/perf"
ABI_CLIENT = SHARED / "faults/kernel/abi-client.c"
CLOCKSOURCES = [SHARED_CLOCKSOURCE] + ([] if ARM64 else ["hpet", "acpi_pm"])
OUR_SELFTESTS = ["sample_clocks", "sample_fields", "clock_sync", "clock_marker", "group_hotplug"]
if BASE == "7.3":
    OUR_SELFTESTS.append("aux_clocks")
BASE_SELFTESTS = ["sigtrap_threads", "remove_on_exec", "watermark_signal", "mmap"]
# acpi_pm wraps after 4.69 s. One stop is for more than half of that, and one for more than all.
STOPS_MS = [3000, 5500]
KUNIT = "kunit.enable=1 kunit.filter_glob=clock_snapshot* clock_snapshot_test.disturb=1 loglevel=7"

# The first seven are those of the outside witness.
MODES = ["quiet", "step", "back", "slew", "leap", "switch", "suspend",
         "jump", "repeat", "adjtime", "tick", "tai", "wobble"]
if ARM64:
    # It has no second clocksource.
    MODES.remove("switch")
AUX_ACTIONS = ["quiet", "on", "step", "slew", "back", "realtime", "tick", "off", "on"]


def scenario(function):
    ALL[function.__name__] = function
    return function


def tools():
    return [PERF, program("witness"), outside_witness(), program("clockctl")]


def selftest(name, *flags, suffix=""):
    return program(name + suffix, "-isystem", KERNEL / "usr/include", "-pthread", *flags,
                   source=SELFTESTS / f"{name}.c")


def renamed(path, name):
    copy = program("witness").with_name(name)
    with copy_lock:
        return copy if copy.exists() else shutil.copy(path, copy)


def stock_perf():
    """The unpatched perf, under a name of its own."""
    return renamed(BASE_PERF, "stock-perf")


def mock_sources():
    return program("mock_sources.so", "-shared", "-fPIC",
                   source=TOP / "tests/programs/mock_sources.c")


@scenario
def vm_modes(directory):
    vm(directory, "modes.sh " + " ".join(MODES), tools())


@scenario
def vm_stock_modes(directory):
    vm(directory, "modes.sh " + " ".join(MODES), tools(), "-k", "base")


@scenario
def vm_features(directory):
    vm(directory, "paced.sh", tools(), "-i")
    vm(directory, "features.sh", tools() + [program("ptp_witness")] +
       ([] if ARM64 else [stock_perf(), mock_sources()]))


@scenario
def vm_aux(directory):
    vm(directory, "aux.sh " + " ".join(AUX_ACTIONS),
       tools() + [program("aux_witness"), renamed(OLD_PERF, "perf-6.12")], "-w", "-i")


@scenario
def vm_bases(directory):
    vm(directory, "bases.sh", tools() + [renamed(OLD_PERF, "perf-6.12")], "-i")


@scenario
def vm_abi(directory):
    if ABI_CLIENT.exists():
        vm(directory, "abi.sh", [program("abi-client", source=ABI_CLIENT)], "-w")


@scenario
def vm_four_cpus(directory):
    vm(directory, "clocksources.sh " + " ".join(CLOCKSOURCES), tools(), "-c", "4")


@scenario
def vm_one_cpu(directory):
    vm(directory, "clocksources.sh " + " ".join(CLOCKSOURCES), tools(), "-c", "1")


@scenario
def vm_unstable(directory):
    vm(directory, "unstable.sh", tools(), "-a", "tsc=unstable")


@scenario
def vm_jiffies(directory):
    vm(directory, "jiffies.sh", tools(), "-c", "1", "-a", "nohz=off highres=off")


@scenario
def vm_stops(directory):
    """Stop QEMU whenever the guest asks for that on its console."""
    console, pid_file = directory / "console", directory.with_suffix(".pid")
    programs = [PERF, program("clockctl"), program("stopped_witness")]
    with ThreadPoolExecutor(1) as pool:
        guest = pool.submit(vm, directory, "stops.sh " + " ".join(map(str, STOPS_MS)), programs,
                            "-q", "-pidfile", "-q", pid_file)
        served = 0
        while not guest.done():
            time.sleep(0.05)
            text = console.read_text(errors="replace") if console.exists() else ""
            for ms in re.findall(r"stop the VM for (\d+) ms", text)[served:]:
                qemu = int(pid_file.read_text())
                os.kill(qemu, signal.SIGSTOP)
                try:
                    time.sleep(int(ms) / 1000)
                finally:
                    os.kill(qemu, signal.SIGCONT)
                served += 1
        guest.result()


@scenario
def vm_selftests(directory):
    programs = [selftest(name) for name in OUR_SELFTESTS + ["pebs_clocks"]]
    if not ARM64:
        programs += [selftest(name, "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu",
                              suffix="_32") for name in OUR_SELFTESTS]
    # They are only compared with the unpatched kernel, which the tests of 7.3 do without.
    if not ARM64 and BASE == "6.12":
        programs += [selftest(name) for name in BASE_SELFTESTS]
    latch = next(line.split()[0] for line in (KERNEL / "System.map").open()
                 if line.endswith(" clock_latch\n"))
    vm(directory, f"selftests.sh 0x{latch} " + " ".join(path.name for path in programs),
       tools() + programs, "-w", "-t", "1500", "-a", KUNIT, timeout=1600)


@scenario
def vm_cycles(directory):
    vm(directory, "cycles.sh", tools(), "-a", "loglevel=7")


@scenario
def vm_stock_selftests(directory):
    vm(directory, "selftests.sh none " + " ".join(BASE_SELFTESTS),
       tools() + [selftest(name) for name in BASE_SELFTESTS], "-k", "base")


@scenario
def vm_sabotage(directory):
    vm(directory, "lib.sh", [program("clockctl")], "-a",
       KUNIT.replace("*", "") + " clock_snapshot_test.sabotage=1")


@scenario
def vm_pair(directory):
    """Two VMs on one link: a pair of UDP ports on the loopback interface."""
    programs = tools() + [program("exchange"), COMMON / "chrony/usr/sbin/chronyd",
                          COMMON / "chrony/usr/bin/chronyc"]
    with socket.socket(type=socket.SOCK_DGRAM) as a, socket.socket(type=socket.SOCK_DGRAM) as b:
        a.bind(("127.0.0.1", 0))
        b.bind(("127.0.0.1", 0))
        ports = [a.getsockname()[1], b.getsockname()[1]]

    def boot(index, role):
        link = f"socket,id=link,localaddr=127.0.0.1:{ports[index]},udp=127.0.0.1:{ports[1 - index]}"
        vm(directory / role, f"pair.sh {role}", programs, "-c", "1", "-t", "300",
           "-q", "-netdev", "-q", link, "-q", "-device",
           "-q", f"virtio-net-pci,netdev=link,romfile=,mac=52:54:00:00:00:0{index + 1}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(boot, (0, 1), ("server", "client")))


@scenario
def vm_logs(directory):
    """Time is counted in instructions, so the load of this machine does not matter."""
    vm(directory, "logs.sh", [PERF, program("clockctl"), program("log_witness"),
                              program("slow_server", "-pthread")], "-i")
