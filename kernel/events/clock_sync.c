// SPDX-License-Identifier: GPL-2.0
/*
 * The clock_sync PMU: its samples are sync points, which tie the perf clock to
 * the other clocks.
 *
 * It has no timer. The scheduler tick and sched-in check whether a point is
 * due, so it never wakes a CPU. They also replay the breaks that happened
 * since, which timekeeping could only log: a ring has one writer, and
 * timekeeping runs elsewhere, under its own lock.
 *
 * Inherited events keep their state in the parent, so a ring gets each break
 * once. The state is used with interrupts off on the CPU of the event or, if it
 * has none, while its task is current or pinned off the CPUs.
 */
#include <linux/device.h>
#include <linux/jiffies.h>
#include <linux/sched/task.h>
#include <linux/wait.h>

#include "clock_sync.h"
#include "clocks.h"

#define DEFAULT_PERIOD_NS	(10 * NSEC_PER_MSEC)

/* Nothing here tells what the kernel was doing, so exclude_* need not apply. */
#define ALLOWED_SAMPLE_TYPES	(PERF_SAMPLE_CLOCKS | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
				 PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER | \
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

static_assert(CLOCK_BREAK_STEP == PERF_CLOCKS_CAUSE_STEP);
static_assert(CLOCK_BREAK_LEAP == PERF_CLOCKS_CAUSE_LEAP);
static_assert(CLOCK_BREAK_TAI == PERF_CLOCKS_CAUSE_TAI);
static_assert(CLOCK_BREAK_FREQUENCY == PERF_CLOCKS_CAUSE_FREQUENCY);
static_assert(CLOCK_BREAK_SUSPEND == PERF_CLOCKS_CAUSE_SUSPEND);
static_assert(CLOCK_BREAK_CLOCKSOURCE == PERF_CLOCKS_CAUSE_CLOCKSOURCE);
static_assert(CLOCK_BREAK_LOCAL_CLOCK == PERF_CLOCKS_CAUSE_PERF_CLOCK);

static struct pmu clock_sync_pmu;
static DEFINE_PER_CPU(struct hlist_head, running_events);

static struct perf_event *owner_of(struct perf_event *event)
{
	return event->parent ?: event;
}

static u64 info_of(enum perf_clocks_reason reason, unsigned int causes)
{
	return (u64)reason << PERF_CLOCKS_REASON_SHIFT | (u64)causes << PERF_CLOCKS_CAUSES_SHIFT;
}

/**
 * perf_clock_sync_output - write one sample, as the only writer of the ring
 * @event:	a clock_sync event that is no child
 * @task:	whose IDs the sample gets
 * @snap:	its clocks
 * @cpu:	where those were read
 * @info:	its part of the payload's info word
 * @raw:	its raw data, or NULL
 *
 * Return: 0, or -ENOSPC if there is no ring or no room in it.
 */
int perf_clock_sync_output(struct perf_event *event, struct task_struct *task,
			   const struct clock_snapshot *snap, unsigned int cpu, u64 info,
			   struct perf_raw_record *raw)
{
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE };
	struct perf_output_handle handle;
	struct perf_sample_data data;
	int err;

	local64_inc(&event->count);
	perf_sample_data_init(&data, 0, event->attr.sample_period);
	if (raw)
		perf_sample_save_raw_data(&data, event, raw);
	perf_sample_save_clocks(&data, event, snap);
	data.clocks_info = info;

	header.size = perf_sample_data_size(&data, event);
	err = perf_output_begin(&handle, &data, event, header.size);
	if (err)
		return err;

	data.type = event->attr.sample_type;
	data.tid_entry.pid = task_tgid_nr_ns(task, event->ns);
	data.tid_entry.tid = task_pid_nr_ns(task, event->ns);
	data.id = event->id;
	data.stream_id = event->id;
	data.cpu_entry.cpu = cpu;
	data.cpu_entry.reserved = 0;

	perf_output_sample(&handle, &header, &data, event);
	perf_output_end(&handle);
	return 0;
}

static void output_point(struct perf_event *event, struct task_struct *task,
			 const struct clock_snapshot *snap, unsigned int cpu, u64 info)
{
	if (event->hw.sync_overrun)
		info |= PERF_CLOCKS_FLAG_OVERRUN << PERF_CLOCKS_FLAGS_SHIFT;
	if (!perf_clock_sync_output(event, task, snap, cpu, info, NULL))
		event->hw.sync_overrun = false;
}

static void replay_breaks(struct perf_event *event, struct task_struct *task, u32 generation)
{
	struct hw_perf_event *hwc = &event->hw;
	struct clock_break brk;

	while ((s32)(generation - hwc->sync_generation) > 0) {
		if (!clock_snapshot_find_break(&hwc->sync_generation, &brk)) {
			hwc->sync_overrun = true;
			continue;
		}
		output_point(event, task, &brk.before, brk.cpu,
			     info_of(PERF_CLOCKS_REASON_BEFORE, brk.causes));
		output_point(event, task, &brk.after, brk.cpu,
			     info_of(PERF_CLOCKS_REASON_AFTER, brk.causes));
	}
}

/* Write the breaks that @event has not seen, then the present. */
static void sync_now(struct perf_event *event, struct task_struct *task,
		     enum perf_clocks_reason reason)
{
	struct hw_perf_event *hwc = &event->hw;
	struct clock_snapshot snap;

	lockdep_assert_irqs_disabled();

	clock_snapshot_take_narrowest(&snap);
	replay_breaks(event, task, snap.generation);
	output_point(event, task, &snap, smp_processor_id(), info_of(reason, 0));

	hwc->sync_unstable = snap.flags & CLOCK_SNAPSHOT_UNSTABLE;
	/* Rounded down, so that a busy CPU has a point in every period. */
	hwc->sync_due = get_jiffies_64() + max(div_u64(hwc->sample_period, TICK_NSEC), 1ULL);
}

static void set_started(struct perf_event *event, struct task_struct *task, bool started)
{
	if (event->hw.sync_started == started)
		return;

	event->hw.sync_started = started;
	sync_now(event, task, started ? PERF_CLOCKS_REASON_ENABLE : PERF_CLOCKS_REASON_DISABLE);
}

static bool sync_is_due(struct perf_event *event)
{
	return time_after_eq64(get_jiffies_64(), event->hw.sync_due) ||
	       event->hw.sync_generation != clock_snapshot_generation();
}

void __perf_clock_sync_tick(void)
{
	struct perf_event *event;

	hlist_for_each_entry(event, this_cpu_ptr(&running_events), hlist_entry) {
		if (sync_is_due(owner_of(event)))
			sync_now(owner_of(event), current, PERF_CLOCKS_REASON_PERIODIC);
	}
}

struct writer_call {
	struct perf_event	*event;
	perf_clock_sync_fn	fn;
	void			*arg;
	bool			done;
};

static void run_call(struct writer_call *call)
{
	call->fn(call->event, call->arg);
	call->done = true;
}

static void run_call_on_cpu(void *arg)
{
	struct writer_call *call = arg;

	if (call->event->cpu >= 0 || call->event->hw.target == current)
		run_call(call);
}

static int run_call_if_off_cpu(struct task_struct *task, void *arg)
{
	if (!task_curr(task))
		run_call(arg);
	return 0;
}

/* Run @fn where it is the only writer of the ring. Return 0, or -ENXIO for an offline CPU. */
int perf_clock_sync_call(struct perf_event *event, perf_clock_sync_fn fn, void *arg)
{
	struct writer_call call = { .event = event, .fn = fn, .arg = arg };

	if (event->cpu >= 0)
		return smp_call_function_single(event->cpu, run_call_on_cpu, &call, 1);

	for (;;) {
		smp_call_function_single(task_cpu(event->hw.target), run_call_on_cpu, &call, 1);
		if (!call.done)
			task_call_func(event->hw.target, run_call_if_off_cpu, &call);
		if (call.done)
			return 0;
		cond_resched();
	}
}

static bool is_enabled(struct perf_event *event)
{
	return READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE;
}

static bool writes(struct perf_event *event, enum perf_clock_sync_config what)
{
	return event->pmu == &clock_sync_pmu && event->attr.config == what;
}

/* Is @event an enabled clock_sync event of that kind? */
bool perf_clock_sync_accepts(struct perf_event *event, enum perf_clock_sync_config what)
{
	return writes(event, what) && is_enabled(event);
}

/* Whoever was interrupted for a call is none of the opener's business. */
static struct task_struct *task_of(struct perf_event *event)
{
	return event->hw.target ?: current;
}

static void write_request(struct perf_event *event, void *unused)
{
	set_started(event, task_of(event), true);
	sync_now(event, task_of(event), PERF_CLOCKS_REASON_REQUEST);
}

/* PERF_EVENT_IOC_CLOCK_SYNC: the point is in the ring on return. */
int perf_clock_sync_request(struct perf_event *event, unsigned long arg)
{
	if (arg || !perf_clock_sync_accepts(event, PERF_CLOCK_SYNC_POINTS))
		return -EINVAL;

	return perf_clock_sync_call(event, write_request, NULL);
}

static void write_toggle(struct perf_event *event, void *unused)
{
	set_started(event, task_of(event), is_enabled(event));
}

/* @event and its children may have been enabled or disabled while off the CPU. */
void perf_clock_sync_toggled(struct perf_event *event)
{
	if (writes(event, PERF_CLOCK_SYNC_POINTS))
		perf_clock_sync_call(event, write_toggle, NULL);
}

static int clock_sync_add(struct perf_event *event, int flags)
{
	struct perf_event *owner = owner_of(event);

	if (!writes(event, PERF_CLOCK_SYNC_POINTS))
		return 0;

	hlist_add_head(&event->hlist_entry, this_cpu_ptr(&running_events));

	if (!owner->hw.sync_started)
		set_started(owner, current, true);
	else if (sync_is_due(owner))
		sync_now(owner, current, PERF_CLOCKS_REASON_PERIODIC);
	else if (owner->hw.sync_unstable)
		sync_now(owner, current, PERF_CLOCKS_REASON_SWITCH);

	return 0;
}

static void clock_sync_del(struct perf_event *event, int flags)
{
	struct perf_event *owner = owner_of(event);

	if (!writes(event, PERF_CLOCK_SYNC_POINTS))
		return;

	hlist_del_init(&event->hlist_entry);

	/* An unstable clock cannot be tied to the others from another CPU. */
	if (current->flags & PF_EXITING && event->hw.target)
		sync_now(owner, current, PERF_CLOCKS_REASON_DISABLE);
	else if (owner->hw.sync_unstable)
		sync_now(owner, current, PERF_CLOCKS_REASON_SWITCH);
}

static void clock_sync_start_stop(struct perf_event *event, int flags)
{
	/* PERF_EVENT_IOC_PERIOD comes through here. */
	owner_of(event)->hw.sync_due = get_jiffies_64();
}

static void clock_sync_read(struct perf_event *event)
{
}

static int clock_sync_event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->type != clock_sync_pmu.type)
		return -ENOENT;

	if (attr->config > PERF_CLOCK_SYNC_MARKERS || attr->freq || attr->sample_id_all ||
	    attr->sigtrap || !has_sample_clocks(event))
		return -EINVAL;

	if ((attr->sample_type & ~ALLOWED_SAMPLE_TYPES) !=
	    (attr->config == PERF_CLOCK_SYNC_MARKERS ? PERF_SAMPLE_RAW : 0))
		return -EINVAL;

	/* Children on several CPUs would share the state, and cannot have a ring. */
	if (attr->inherit && event->cpu < 0)
		return -EINVAL;

	/* A leader could stop it without the last point. */
	if (event->group_leader != event)
		return -EINVAL;

	if (!attr->sample_period) {
		attr->sample_period = DEFAULT_PERIOD_NS;
		event->hw.sample_period = DEFAULT_PERIOD_NS;
	}
	event->hw.sync_generation = clock_snapshot_generation();

	return 0;
}

static ssize_t sample_bit_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", ilog2(PERF_SAMPLE_CLOCKS));
}
static DEVICE_ATTR_RO(sample_bit);

static ssize_t clocks_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#lx\n", PERF_CLOCKS_ALL);
}
static DEVICE_ATTR_RO(clocks);

static ssize_t marker_size_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", PERF_MARKER_SIZE_MAX);
}
static DEVICE_ATTR_RO(marker_size);

static struct attribute *caps_attrs[] = {
	&dev_attr_sample_bit.attr,
	&dev_attr_clocks.attr,
	&dev_attr_marker_size.attr,
	NULL,
};

static const struct attribute_group caps_group = {
	.name	= "caps",
	.attrs	= caps_attrs,
};

static const struct attribute_group *clock_sync_groups[] = {
	&caps_group,
	NULL,
};

static struct pmu clock_sync_pmu = {
	.task_ctx_nr	= perf_sw_context,
	.capabilities	= PERF_PMU_CAP_NO_NMI,
	.attr_groups	= clock_sync_groups,

	.event_init	= clock_sync_event_init,
	.add		= clock_sync_add,
	.del		= clock_sync_del,
	.start		= clock_sync_start_stop,
	.stop		= clock_sync_start_stop,
	.read		= clock_sync_read,
};

static int __init clock_sync_init(void)
{
	return perf_pmu_register(&clock_sync_pmu, "clock_sync", -1);
}
late_initcall(clock_sync_init);
