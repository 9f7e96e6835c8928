// SPDX-License-Identifier: GPL-2.0
/*
 * Time every wait of every thread, and take stacks only for the waits that are kept.
 *
 * The length of a wait is known when it ends. The waker is current at sched_waking, and the
 * waiter's user stack is unchanged when it resumes, so both stacks can be taken that late.
 * A wait that is left out goes into the sums of its thread's next record.
 *
 * Only raw tracepoints are used: a program on a tracepoint's perf event would filter that
 * tracepoint for all of perf's users.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>
#include <bpf/bpf_core_read.h>

#include "waits.h"
#include "waits-budget.h"
#include "waits-threads.h"

/* A thread is busy once it has made 64 switches more than one in each SWITCH_NS. */
#define SWITCH_NS	(500 * US)
#define BUSY_NS		(64 * SWITCH_NS)
/* A CPU is busy once it has made 1024 switches more than one in each CPU_SWITCH_NS. */
#define CPU_SWITCH_NS	(100 * US)
#define CPU_BUSY_NS	(1024 * CPU_SWITCH_NS)
/* So many writes in a row are kept of a thread that has not written for a while. */
#define WRITES_IN_A_ROW	32
/* A waker is recorded for this long, if it is no more than so many threads from a target. */
#define FOLLOW_NS	(10 * SECOND)
#define MAX_DISTANCE	4
/* A shorter wait for a CPU gets no stack, and makes no rival. */
#define STARVED_NS	MS
/* A look in passing tells only of a thread that has had no record for this long. */
#define SILENT_NS	(250 * MS)
#define WAKE_FRAMES	64
#define TASK_WAKING	0x200

struct pt_regs___waits {
	unsigned long sp, orig_ax;
	int syscallno;
} __attribute__((preserve_access_index));

struct bpf_iter_meta___waits {
	void *seq;
} __attribute__((preserve_access_index));

struct bpf_iter__task___waits {
	struct bpf_iter_meta___waits *meta;
	struct task_struct *task;
} __attribute__((preserve_access_index));

struct cpu_state {
	/* The record of the thread that is being switched to. It is due if it has an end. */
	struct wait_record due;
	__u64 busy_until_ns, contended_until_ns, frames[WAKE_FRAMES];
	/* The task for which on_switch() has run, and resume() has not yet. */
	__u64 next;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, struct cpu_state);
} cpus SEC(".maps");

/* The events of each CPU in turn. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(int));
	__uint(value_size, sizeof(int));
} outputs SEC(".maps");

const volatile struct text_range interrupt_text[TEXT_NR];

/* on_return() was not attached before this time. The recorder sets it, from @stamped_ns. */
__u64 writes_since_ns, stamped_ns;
/* When a CPU was last busy, or the busy threads were beyond their budget. */
__u64 busy_ns;

/* The iterator is to tell of every thread, since a file ends. */
bool look_is_last;
struct wait_look look;

static __always_inline struct cpu_state *this_cpu(void)
{
	int zero = 0;

	return bpf_map_lookup_elem(&cpus, &zero);
}

static __always_inline long output(void *ctx, enum wait_output event, void *data, __u64 size)
{
	__u32 index = bpf_get_smp_processor_id() * OUTPUT_NR + event;

	return bpf_perf_event_output(ctx, &outputs, index, data, size);
}

/* Complete @record as if it ended now. */
static __always_inline void end_record(struct wait_record *record, const struct thread *thread,
				       __u64 now_ns)
{
	record->end_ns = now_ns;
	record->out_ns = record->out_ns ?: now_ns;
	if (!(record->flags & WAIT_IS_BLOCKED))
		record->woken_ns = record->out_ns;
	else if (record->woken_ns < record->out_ns)
		record->woken_ns = record->woken_ns ? record->out_ns : now_ns;
	record->flags |= (__u64)thread->cpu << WAIT_CPU_SHIFT |
			 (thread->is_target ? 0 : WAIT_IS_OUTSIDER) |
			 (record->since_ns < writes_since_ns ? WAIT_HIDES_WRITES : 0);
}

/* Move the thread's record to @record. The thread is running from now on. */
static __always_inline void take_record(struct thread *thread, struct wait_record *record,
					__u64 now_ns)
{
	*record = thread->now;
	end_record(record, thread, now_ns);
	thread->now = (struct wait_record) { .since_ns = now_ns, .in_ns = now_ns };
}

/* @thread must be current. A record that does not fit gets one more try, without its stack. */
static __noinline void send(void *ctx, struct thread *thread, struct wait_record *record,
			    enum wait_output event)
{
	if (thread->has_unsent) {
		thread->unsent.stamp_ns = bpf_ktime_get_ns();
		thread->has_unsent = output(ctx, OUTPUT_TOTALS, &thread->unsent, sizeof(*record));
	}
	record->stamp_ns = bpf_ktime_get_ns();
	if (output(ctx, event, record, sizeof(*record))) {
		thread->unsent = *record;
		thread->has_unsent = true;
	}
}

static __always_inline void send_totals(void *ctx, struct thread *thread, __u64 now_ns)
{
	struct wait_record record;

	thread->cpu = bpf_get_smp_processor_id();
	take_record(thread, &record, now_ns);
	send(ctx, thread, &record, OUTPUT_TOTALS);
}

/* Record the current thread for @ns, and tell what it has done since its last long wait. */
static __always_inline void follow(void *ctx, struct thread *thread, __u64 now_ns, __u64 ns,
				   __u8 distance)
{
	bool is_new = !is_followed(thread, now_ns);

	if (thread->is_target || !thread->tid || thread->pid == recorder_pid)
		return;
	if (is_new || distance < thread->distance)
		thread->distance = distance;
	if (thread->followed_until_ns < now_ns + ns)
		thread->followed_until_ns = now_ns + ns;
	if (is_new) {
		add_process(thread, bpf_get_current_task_btf(), false);
		if (!thread->has_exited)
			send_totals(ctx, thread, now_ns);
	}
}

/* Where thousands of threads all wait long, a wait that is like the one before is nothing new. */
static __always_inline bool is_news(struct thread *thread, struct task_struct *task, __u64 now_ns)
{
	struct pt_regs___waits *regs = (void *)bpf_task_pt_regs(task);
	__u64 site = 0, ns = now_ns - thread->now.out_ns;

	if (bpf_core_field_exists(regs->sp))
		site = BPF_CORE_READ(regs, sp);
	if (period_ns(BUDGET_LONG, now_ns) && site == thread->long_site && ns < 2 * thread->long_ns)
		return false;
	thread->long_site = site;
	thread->long_ns = ns;
	return true;
}

/* Is the wait that has lasted until now to be kept? Returns who pays for it. */
static __always_inline enum budget decide(struct thread *thread, struct task_struct *task,
					  __u64 now_ns, bool is_woken)
{
	bool is_busy = thread->busy_until_ns > now_ns + BUSY_NS;
	__u64 period = is_busy ? period_ns(BUDGET_BUSY, now_ns) : period_ns(BUDGET_QUIET, now_ns);
	enum budget budget = is_busy ? BUDGET_BUSY : BUDGET_QUIET;
	struct wait_record *record = &thread->now;
	__u64 ns = now_ns - record->out_ns;

	if (ns >= LONG_WAIT_NS && is_news(thread, task, now_ns))
		return BUDGET_LONG;
	/* The wait after a long one shows whether that was tried again. */
	if (ns >= period / 2 || thread->keeps_next)
		return budget;

	if (is_woken && thread->unsampled_ns + ns >= period / 2 + period * thread->dither / 256) {
		record->flags |= WAIT_IS_SAMPLED;
		thread->unsampled_ns = 0;
		thread->dither = bpf_get_prandom_u32();
		return budget;
	}
	/* A long run is kept with the wait after it, and no sum covers much time. */
	if (record->out_ns - record->in_ns >= period / 2 || now_ns - record->since_ns >= 2 * period)
		return budget;
	thread->unsampled_ns += is_woken ? ns : 0;
	return BUDGET_NONE;
}

/* No kernel lets a program read its context in the same way as the next, but the stack shows it. */
static __always_inline __u64 interrupt_flags(void *ctx)
{
	struct cpu_state *cpu = this_cpu();
	__u64 flags = 0;

	if (!cpu || bpf_get_stack(ctx, cpu->frames, sizeof(cpu->frames), 0) <= 0)
		return WAKE_IN_HARDIRQ;

	for (int i = 0; i < WAKE_FRAMES; i++) {
		for (int text = 0; text < TEXT_NR; text++) {
			/* A test without a branch spares the verifier most of its work. */
			__u64 offset = cpu->frames[i] - interrupt_text[text].start;
			__u64 before_end = offset - interrupt_text[text].size;

			barrier_var(offset);
			flags |= (~offset & before_end) >> 63 << (text >= TEXT_SOFTIRQ);
		}
	}
	return flags;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct task_struct *current = bpf_get_current_task_btf();
	struct thread *thread = living_thread_of(task), *waker;
	struct wake_record record;
	__u64 now_ns;
	bool is_long;

	if (!thread)
		return 0;
	now_ns = bpf_ktime_get_ns();
	thread->now.woken_ns = now_ns;
	if (!(thread->now.flags & WAIT_IS_BLOCKED) || !is_followed(thread, now_ns) ||
	    now_ns < thread->now.out_ns)
		return 0;
	thread->budget = decide(thread, task, now_ns, true);
	if (!thread->budget)
		return 0;

	record = (struct wake_record) { thread->tid, now_ns, interrupt_flags(ctx) };
	if (!current->pid)
		record.flags |= WAKE_IN_HARDIRQ;
	/* A softirq that a program runs by itself delivers what it has sent to this machine. */
	waker = record.flags & WAKE_IN_HARDIRQ || (record.flags && current->flags & PF_KTHREAD) ?
		NULL : thread_of(current);
	if (!waker) {
		output(ctx, OUTPUT_KERNEL_WAKES, &record, sizeof(record));
		return 0;
	}

	is_long = now_ns - thread->now.out_ns >= LONG_WAIT_NS;
	if (thread->distance < MAX_DISTANCE &&
	    (thread->is_target || thread->pid == waker->pid || is_long))
		follow(ctx, waker, now_ns, FOLLOW_NS, thread->distance + 1);
	add_process(waker, current, false);
	/* Only a sum that ends within the wait says for certain what the waker did meanwhile. */
	if (is_long && waker->now.in_ns > waker->now.since_ns && !waker->has_exited &&
	    is_followed(waker, now_ns))
		send_totals(ctx, waker, now_ns);
	output(ctx, OUTPUT_WAKES, &record, sizeof(record));
	return 0;
}

/*
 * @out leaves the CPU to a target that has waited @starved_ns, or to another thread. Whoever
 * has a long run on a CPU that targets are short of is recorded for as long as that lasts.
 */
static __always_inline void blame(void *ctx, struct cpu_state *cpu, struct thread *out,
				  __u64 now_ns, __u64 starved_ns, bool is_preempted)
{
	__u64 ns = out->is_target && is_preempted ? LONG_WAIT_NS : 0;

	if (starved_ns >= STARVED_NS)
		ns = starved_ns < SECOND / 2 ? 4 * starved_ns : 2 * SECOND;
	if (cpu->contended_until_ns < now_ns + ns)
		cpu->contended_until_ns = now_ns + ns;
	if (now_ns < cpu->contended_until_ns && now_ns - out->now.in_ns >= STARVED_NS)
		follow(ctx, out, now_ns, cpu->contended_until_ns - now_ns, MAX_DISTANCE);
}

/* The verifier of Linux 6.1 needs each budget as a constant. */
static __always_inline void pay(struct thread *thread, enum budget budget, __u64 now_ns)
{
	if (budget == BUDGET_LONG) {
		spend(BUDGET_LONG, now_ns);
		thread->writes_until_ns = 0;
	} else if (budget == BUDGET_BUSY) {
		spend(BUDGET_BUSY, now_ns);
		if (period_ns(BUDGET_BUSY, now_ns))
			busy_ns = now_ns;
	} else {
		spend(BUDGET_QUIET, now_ns);
	}
}

/* Returns how long the thread waited for a CPU. */
static __always_inline __u64 switch_in(struct cpu_state *cpu, struct thread *thread,
				       struct task_struct *task, __u64 now_ns)
{
	struct wait_record *record = &thread->now;
	__u64 out_ns = record->out_ns, woken_ns = out_ns;
	__u32 cpu_number = bpf_get_smp_processor_id();
	enum budget budget = thread->budget;

	if (record->flags & WAIT_IS_BLOCKED && (record->woken_ns > out_ns || !record->woken_ns))
		woken_ns = record->woken_ns ?: now_ns;
	check_cgroup(thread, task, false);
	run_ahead(&thread->busy_until_ns, now_ns, SWITCH_NS, 2 * BUSY_NS);
	if (!budget && out_ns && is_followed(thread, now_ns))
		budget = decide(thread, task, now_ns, false);

	if (!out_ns || now_ns < woken_ns) {
		/* Its switch away was missed, so the time up to now is not known. */
		*record = (struct wait_record) { .since_ns = now_ns, .in_ns = now_ns };
		woken_ns = now_ns;
	} else if (budget) {
		if (budget == BUDGET_LONG || record->flags & WAIT_IS_BLOCKED)
			thread->keeps_next = budget == BUDGET_LONG;
		take_record(thread, &cpu->due, now_ns);
		pay(thread, budget, now_ns);
	} else if (woken_ns - out_ns >= LONG_WAIT_NS && !is_followed(thread, now_ns)) {
		take_record(thread, &thread->unsent, now_ns);
		thread->has_unsent = true;
	} else {
		if (cpu_number != thread->cpu)
			record->flags |= WAIT_HAS_MOVED;
		record->flags &= ~WAIT_IS_BLOCKED;
		record->running_ns += out_ns - record->in_ns;
		record->runnable_ns += now_ns - woken_ns;
		record->in_ns = now_ns;
		record->out_ns = 0;
		record->woken_ns = 0;
	}
	thread->cpu = cpu_number;
	thread->budget = BUDGET_NONE;
	thread->is_told = false;
	return now_ns - woken_ns;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool is_preempted, struct task_struct *prev, struct task_struct *next)
{
	struct thread *in = living_thread_of(next), *out = living_thread_of(prev);
	__u64 now_ns = bpf_ktime_get_ns();
	bool is_blocked = !is_preempted && ((struct task_struct___waits *)prev)->__state;
	struct cpu_state *cpu = this_cpu();
	__u64 starved_ns;

	if (!cpu)
		return 0;
	cpu->next = (__u64)next;
	run_ahead(&cpu->busy_until_ns, now_ns, CPU_SWITCH_NS, 2 * CPU_BUSY_NS);
	/* All CPUs share this variable, so it is seldom written. */
	if (cpu->busy_until_ns > now_ns + CPU_BUSY_NS && now_ns > busy_ns + CPU_BUSY_NS)
		busy_ns = now_ns;
	starved_ns = in ? switch_in(cpu, in, next, now_ns) : 0;
	if (!out)
		return 0;
	if (out->now.out_ns)
		out->now = (struct wait_record) { .since_ns = now_ns, .in_ns = now_ns };
	blame(ctx, cpu, out, now_ns, in && in->is_target ? starved_ns : 0, !is_blocked);

	out->cpu = bpf_get_smp_processor_id();
	out->now.out_ns = now_ns;
	barrier();
	if (is_blocked)
		out->now.flags |= WAIT_IS_BLOCKED;
	return 0;
}

static __always_inline bool needs_stack(const struct wait_record *record)
{
	return record->flags & WAIT_IS_BLOCKED || record->end_ns - record->out_ns >= STARVED_NS;
}

static __always_inline int resume(void *ctx)
{
	struct cpu_state *cpu = this_cpu();
	struct task_struct *task;
	struct thread *thread;
	bool was_seen;

	if (!cpu)
		return 0;
	was_seen = cpu->next == bpf_get_current_task();
	cpu->next = 0;
	if (was_seen && !cpu->due.end_ns)
		return 0;

	task = bpf_get_current_task_btf();
	thread = living_thread_of(task);
	/* A kernel may fail to report a switch. That is not to cost a recorded thread its wait. */
	if (thread && !was_seen && is_followed(thread, bpf_ktime_get_ns()))
		switch_in(cpu, thread, task, bpf_ktime_get_ns());
	if (thread && thread->now.since_ns == cpu->due.end_ns)
		send(ctx, thread, &cpu->due, needs_stack(&cpu->due) ? OUTPUT_WAITS : OUTPUT_TOTALS);
	cpu->due.end_ns = 0;
	return 0;
}

/* This tracepoint came with Linux 6.16. */
SEC("tp_btf/sched_exit_tp")
int BPF_PROG(on_resume, bool is_switch)
{
	return is_switch ? resume(ctx) : 0;
}

/* Before that, finish_task_switch() is the first thing that a thread does with its own stack. */
SEC("kprobe")
int on_finish_switch(void *ctx)
{
	return resume(ctx);
}

SEC("perf_event")
int on_tick(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = living_thread_of(task);
	__u64 now_ns = bpf_ktime_get_ns();

	if (!thread)
		return 0;
	/* Its switch to this CPU was missed. */
	if (thread->now.out_ns)
		thread->now = (struct wait_record) { .since_ns = now_ns, .in_ns = now_ns };
	thread->cpu = bpf_get_smp_processor_id();
	check_cgroup(thread, task, false);
	return is_followed(thread, now_ns);
}

/* write() and writev(), on x86-64 and on arm64. */
static __always_inline bool is_write(struct pt_regs___waits *regs)
{
	if (bpf_core_field_exists(regs->orig_ax))
		return regs->orig_ax == 1 || regs->orig_ax == 20;
	if (bpf_core_field_exists(regs->syscallno))
		return regs->syscallno == 64 || regs->syscallno == 66;
	return false;
}

/* This takes every system call through its slow path, so the recorder detaches it at times. */
SEC("tp_btf/sys_exit")
int BPF_PROG(on_return, struct pt_regs___waits *regs, long result)
{
	__u64 now_ns, period, size = result;
	struct thread *thread;

	if (result <= 0 || !is_write(regs))
		return 0;
	thread = thread_of(bpf_get_current_task_btf());
	if (!thread || thread->pid == recorder_pid ||
	    (!thread->is_target && !thread->followed_until_ns))
		return 0;
	now_ns = bpf_ktime_get_ns();
	if (!is_followed(thread, now_ns))
		return 0;

	period = period_ns(BUDGET_WRITES, now_ns);
	if (period && thread->writes_until_ns > now_ns + WRITES_IN_A_ROW * period) {
		thread->now.flags |= WAIT_HIDES_WRITES;
		return 0;
	}
	run_ahead(&thread->writes_until_ns, now_ns, period, MAX_DEBT_NS * WRITES_IN_A_ROW);
	spend(BUDGET_WRITES, now_ns);
	if (output(ctx, OUTPUT_WRITES, &size, sizeof(size)))
		thread->now.flags |= WAIT_HIDES_WRITES;
	return 0;
}

SEC("tp_btf/task_newtask")
int BPF_PROG(on_fork, struct task_struct *task)
{
	struct thread *parent = thread_of(bpf_get_current_task_btf());
	struct thread *thread = pid_namespace ? new_thread(task) : NULL;
	bool is_known = parent && parent->is_target;

	if (!thread)
		return 0;
	/* The entry of an earlier process with that id. */
	if (thread->pid && thread->pid == thread->tid)
		bpf_map_delete_elem(&processes, &thread->pid);
	if (cgroup_id)
		check_cgroup(thread, task, is_known);
	else if (parent)
		set_target(thread, task, wants_all || (is_known && wants_children), is_known);
	else
		set_target(thread, task, is_asked_for(thread, (void *)task), false);
	thread->is_set = true;
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	struct thread *thread = thread_of(task);
	__u64 now_ns = bpf_ktime_get_ns();

	if (!thread)
		return 0;
	/* A thread that calls exec() takes over the id of its leader. */
	set_ids(thread, task);
	check_cgroup(thread, task, false);
	if (workload_pid && thread->pid == workload_pid) {
		workload_pid = 0;
		thread->now = (struct wait_record) { .since_ns = now_ns, .in_ns = now_ns };
		thread->has_unsent = false;
		set_target(thread, task, true, true);
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct thread *thread = thread_of(task);
	__u64 now_ns = bpf_ktime_get_ns();

	if (!thread)
		return 0;
	if (is_followed(thread, now_ns))
		send_totals(ctx, thread, now_ns);
	if (thread->is_target) {
		struct wait_news item = { };

		__sync_fetch_and_add(&nr_targets, -1);
		if (nr_targets <= 0)
			bpf_ringbuf_output(&news, &item, sizeof(item), 0);
	}
	/* It stays what it was, since it has yet to wake whoever waits for it. */
	thread->has_exited = true;
	return 0;
}

/* The recorder runs this. It ties the two clocks together where there is no other record. */
SEC("raw_tp")
int stamp(void *ctx)
{
	struct wait_record record = { .stamp_ns = bpf_ktime_get_ns() };

	stamped_ns = record.stamp_ns;
	return output(ctx, OUTPUT_TOTALS, &record, sizeof(record));
}

/* Start with the threads that exist. */
SEC("iter/task")
int seed(struct bpf_iter__task___waits *ctx)
{
	struct task_struct___waits *current = (void *)bpf_get_current_task(), *more;
	struct task_struct *task = ctx->task;
	struct thread *thread;

	if (!pid_namespace) {
		struct pid___waits *pid = BPF_CORE_READ(current, thread_pid);
		struct upid___waits *upid = upid_at(pid, BPF_CORE_READ(pid, level));

		pid_level = BPF_CORE_READ(pid, level);
		barrier();
		pid_namespace = BPF_CORE_READ(upid, ns);
	}
	thread = task && !(task->flags & PF_EXITING) ? new_thread(task) : NULL;
	if (!thread)
		return 0;

	more = (void *)task;
	if (cgroup_id)
		check_cgroup(thread, task, false);
	else
		set_target(thread, task, is_asked_for(thread, more), false);
	if (BPF_CORE_READ_BITFIELD_PROBED(more, on_cpu))
		thread->now.out_ns = 0;
	else if (BPF_CORE_READ(more, __state))
		thread->now.flags = WAIT_IS_BLOCKED;
	thread->is_told = thread->now.out_ns;
	thread->is_set = true;
	return 0;
}

/* Tell what each thread has done since its last record, and change nothing of that. */
SEC("iter/task")
int look_at(struct bpf_iter__task___waits *ctx)
{
	struct task_struct *task = ctx->task;
	struct thread *thread = task ? living_thread_of(task) : NULL;
	__u32 state = BPF_CORE_READ((struct task_struct___waits *)task, __state);
	__u32 size = bpf_core_type_size(struct pt_regs___waits);
	__u64 now_ns = bpf_ktime_get_ns();
	long got;

	if (!task || !thread || !is_followed(thread, now_ns) ||
	    (!look_is_last && (thread->is_told || now_ns < thread->now.since_ns + SILENT_NS)))
		return 0;

	look.pid = thread->pid;
	look.tid = thread->tid;
	look.time_ns = now_ns;
	look.nr_frames = 0;
	if (thread->has_unsent) {
		look.record = thread->unsent;
		bpf_seq_write(ctx->meta->seq, &look, sizeof(look));
	}

	/* A thread that switches just now may be read in pieces. Its own record will follow. */
	now_ns = bpf_ktime_get_ns();
	look.record = thread->now;
	barrier();
	if (look.record.in_ns != thread->now.in_ns || look.record.in_ns > now_ns ||
	    look.record.out_ns > now_ns || look.record.woken_ns > now_ns)
		return 0;
	/* A wake-up that came before it left its CPU may have been for an earlier wait. */
	if (look.record.woken_ns < look.record.out_ns && state & ~TASK_WAKING)
		look.record.woken_ns = 0;
	end_record(&look.record, thread, now_ns);
	look.record.flags = (look.record.flags & ~WAIT_IS_SAMPLED) | WAIT_IS_OPEN;
	if (now_ns - look.record.out_ns >= LONG_WAIT_NS && !(task->flags & PF_KTHREAD)) {
		got = bpf_get_task_stack(task, look.frames, sizeof(look.frames), 0);
		look.nr_frames = got > 0 ? got / sizeof(__u64) : 0;
		bpf_probe_read_kernel(look.registers,
				      size < sizeof(look.registers) ? size : sizeof(look.registers),
				      (void *)bpf_task_pt_regs(task));
	}
	if (!bpf_seq_write(ctx->meta->seq, &look, sizeof(look)))
		thread->is_told = thread->now.out_ns;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
