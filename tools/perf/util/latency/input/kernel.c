// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "util/event.h"
#include "util/hashmap.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/latency/model/stack.h"
#include "kernel.h"

enum clue {
	CLUE_NONE,
	CLUE_FUTEX,
	CLUE_EPOLL,
	CLUE_TIMER,
	CLUE_DISK,
	CLUE_RECEIVE,
	CLUE_SEND,
	CLUE_KILL,
	/* The frames beyond this one belong to whatever was interrupted. */
	CLUE_INTERRUPT,
	CLUE_NR,
};

/* The starts of the names of functions. */
static const char * const functions[CLUE_NR][12] = {
	[CLUE_FUTEX] = { "futex_", "__futex_", "do_futex" },
	[CLUE_EPOLL] = { "ep_poll.", "do_epoll_", "__x64_sys_epoll_", "__arm64_sys_epoll_" },
	[CLUE_TIMER] = {
		"hrtimer_wakeup", "process_timeout", "__hrtimer_run_queues", "call_timer_fn",
		"run_timer_softirq", "timerfd_tmrproc", "posix_timer_fn", "it_real_fn",
	},
	[CLUE_DISK] = {
		"blk_update_request", "blk_mq_end_request", "__blk_mq_end_request", "bio_endio",
		"blk_mq_complete_request", "blk_complete_reqs", "blk_done_softirq", "virtblk_done",
		"nvme_irq", "iomap_finish_ioend", "ext4_end_io_rsv_work",
	},
	[CLUE_RECEIVE] = { "net_rx_action", "__napi_poll", "process_backlog" },
	[CLUE_SEND] = { "__dev_queue_xmit", "loopback_xmit" },
	[CLUE_KILL] = { "kill_pid_info", "kill_proc_info", "kill_something_info" },
	[CLUE_INTERRUPT] = {
		"__irq_exit_rcu", "irq_exit", "run_ksoftirqd", "asm_sysvec_",
		"asm_common_interrupt", "do_interrupt_handler", "el0_interrupt", "el1_interrupt",
	},
};

static enum clue clue_at(struct hashmap *cache, struct machine *machine, u64 address)
{
	const struct symbol *symbol;
	long clue;

	if (address >= PERF_CONTEXT_MAX || !machine__kernel_ip(machine, address))
		return CLUE_NONE;
	if (hashmap__find(cache, address, &clue))
		return clue;

	symbol = machine__find_kernel_symbol(machine, address, NULL);
	for (clue = CLUE_NR - 1; clue > CLUE_NONE; clue--) {
		if (symbol && starts_with_any(symbol->name, functions[clue]))
			break;
	}
	/* If this fails, the address is just looked up again. */
	hashmap__add(cache, address, clue);
	return clue;
}

static u64 nr_frames(const struct perf_sample *sample)
{
	return sample->callchain ? sample->callchain->nr : 0;
}

enum wait_kind kernel__wait_kind(struct hashmap *cache, struct machine *machine,
				 const struct perf_sample *sample)
{
	for (u64 i = 0; i < nr_frames(sample); i++) {
		enum clue clue = clue_at(cache, machine, sample->callchain->ips[i]);

		if (clue == CLUE_FUTEX || clue == CLUE_EPOLL)
			return clue == CLUE_FUTEX ? WAIT_FUTEX : WAIT_EVENTS;
	}
	return WAIT_OTHER;
}

/*
 * An interrupt runs on the stack of whichever thread it hits, and that thread has no part in it.
 * The one exception is a packet on the loopback device, which its sender delivers on the spot.
 */
enum wake_kind kernel__wake_kind(struct hashmap *cache, struct machine *machine,
				 const struct perf_sample *sample, enum irq_context context)
{
	enum wake_kind kind = context == CONTEXT_THREAD ? WAKE_THREAD : WAKE_INTERRUPT;

	for (u64 i = 0; i < nr_frames(sample); i++) {
		enum clue clue = clue_at(cache, machine, sample->callchain->ips[i]);

		if (clue == CLUE_TIMER)
			return WAKE_TIMER;
		if (clue == CLUE_DISK)
			return WAKE_DISK;
		if (clue == CLUE_INTERRUPT)
			return kind == WAKE_LOOPBACK ? WAKE_NETWORK : kind;
		if (clue == CLUE_RECEIVE && kind != WAKE_LOOPBACK)
			kind = WAKE_NETWORK;
		if (clue == CLUE_SEND && kind == WAKE_NETWORK && context == CONTEXT_SOFTIRQ)
			kind = WAKE_LOOPBACK;
		if (clue == CLUE_KILL && kind == WAKE_THREAD)
			kind = WAKE_SIGNAL;
	}
	return kind;
}
