/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What waits.bpf.c tells user space. The records are the raw data of bpf-output samples, and so
 * are part of the file format. All their members have 64 bits, in the recorder's byte order.
 */
#ifndef __PERF_BPF_SKEL_WAITS_H
#define __PERF_BPF_SKEL_WAITS_H

/* The bpf-output events. */
enum wait_output {
	/* A wait_record, with the stack of the wait. */
	OUTPUT_WAITS,
	/* A wait_record without a stack. */
	OUTPUT_TOTALS,
	/* A wake_record, with the stack of the waker. */
	OUTPUT_WAKES,
	/* A wake_record with the kernel's frames only, since an interrupt did it. */
	OUTPUT_KERNEL_WAKES,
	/* The number of bytes that write() or writev() took. */
	OUTPUT_WRITES,
	OUTPUT_NR,
};

#define WAIT_OUTPUT_NAMES	{ "waits", "totals", "wakes", "kernel-wakes", "writes" }

/* The wait was picked by time, so it is a fair sample of the thread's waits that were left out. */
#define WAIT_IS_SAMPLED		0x01
/* The thread went to sleep, and was not just preempted. */
#define WAIT_IS_BLOCKED		0x02
/* The thread was only looked at. A later record with the same @since_ns replaces this one. */
#define WAIT_IS_OPEN		0x04
/* The summed runs were not all on one CPU. */
#define WAIT_HAS_MOVED		0x08
/* Some of the thread's writes in this time were left out. */
#define WAIT_HIDES_WRITES	0x10
/* The thread is recorded only because it held up another. */
#define WAIT_IS_OUTSIDER	0x20
/* The upper half of the flags is the CPU of the exact run. */
#define WAIT_CPU_SHIFT		32

/**
 * struct wait_record - all that a thread did since its last record
 * @stamp_ns: when the sample was taken. This ties CLOCK_MONOTONIC, which all times are on, to
 *	the clock of the samples. It is 0 in a sample that the recorder made.
 * @since_ns: from here, the thread's runs and waits are known only in sum
 * @running_ns: the sum of those runs
 * @runnable_ns: the sum of those waits for a CPU; it was blocked for the rest
 * @in_ns: from here it ran
 * @out_ns: from here it was blocked
 * @woken_ns: from here it waited for a CPU
 * @end_ns: the @since_ns of its next record
 * @flags: WAIT_*
 *
 * Any of the four parts can be empty. A record with no @end_ns has only its stamp.
 */
struct wait_record {
	__u64 stamp_ns, since_ns, running_ns, runnable_ns;
	__u64 in_ns, out_ns, woken_ns, end_ns;
	__u64 flags;
};

#define WAKE_IN_HARDIRQ		0x01
#define WAKE_IN_SOFTIRQ		0x02

/* @tid is the thread that is woken, as samples number it. Its wait has the same @woken_ns. */
struct wake_record {
	__u64 tid, woken_ns, flags;
};

/* The rest is not in the file. */

/* A wait this long is kept however busy its thread is. */
#define LONG_WAIT_NS		10000000ULL

#define LOOK_FRAMES		32
#define LOOK_REGISTERS		34

/* A thread as the iterator found it. The frames and the pt_regs are those of a long open wait. */
struct wait_look {
	struct wait_record record;
	__u32 pid, tid;
	__u64 time_ns, nr_frames, frames[LOOK_FRAMES];
	__u64 registers[LOOK_REGISTERS];
};

/* This bit in a key of the map of processes means one thread alone. */
#define PROCESS_KEY_THREAD	0x80000000U

/* A process that has records. */
struct wait_process {
	/* It was asked for, or else it held up one that was. */
	__u8 is_target;
	/* These two are the recorder's: perf record describes it anyway; it was found dead. */
	__u8 is_given, is_gone;
};

/*
 * The file lacks the names and maps of process @pid, whose thread @tid is called @name.
 * A @pid of 0 says that the last target has exited.
 */
struct wait_news {
	__u32 pid, tid;
	char name[16];
};

/* Where the kernel's code is that only an interrupt runs. */
enum { TEXT_HARDIRQ, TEXT_FRED, TEXT_SOFTIRQ, TEXT_HANDLE_SOFTIRQS, TEXT_NR };

struct text_range {
	__u64 start, size;
};

#endif /* __PERF_BPF_SKEL_WAITS_H */
