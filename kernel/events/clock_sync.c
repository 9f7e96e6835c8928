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
 *
 * The parent is otherwise just one of the family. Context switches swap it
 * between the tasks that inherited it, so it can exit with any of them while
 * the others run on.
 */
#include <linux/cred.h>
#include <linux/device.h>
#include <linux/jiffies.h>
#include <linux/sched/task.h>
#include <linux/wait.h>

#include "clock_sync.h"
#include "clocks.h"
#include "internal.h"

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
static_assert(CLOCK_BREAK_SLIP == PERF_CLOCKS_CAUSE_SLIP);

static struct pmu clock_sync_pmu;
static DEFINE_PER_CPU(struct hlist_head, running_events);

static struct perf_event *owner_of(struct perf_event *event)
{
	return event->parent ?: event;
}

/* Read the clocks of @event into @point, with clock_snapshot_take() or its like as @take. */
void perf_clock_sync_take(struct perf_event *event, struct perf_clock_point *point,
			  void (*take)(struct clock_snapshot *snap))
{
	point->cpu = smp_processor_id();
	if (perf_clocks_aux_mask(event)) {
		clock_snapshot_take_aux(take, &point->snap, perf_clocks_aux_mask(event),
					&point->aux);
		return;
	}
	take(&point->snap);
}

/**
 * perf_clock_sync_output - write one sample, as the only writer of the ring
 * @event:	a clock_sync event that is no child
 * @point:	what the sample holds
 *
 * Return: 0, or -ENOSPC if there is no ring or no room in it.
 */
int perf_clock_sync_output(struct perf_event *event, const struct perf_clock_point *point)
{
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE };
	struct perf_clocks_payload payload;
	struct perf_output_handle handle;
	struct perf_sample_data data;
	int err;

	local64_inc(&event->count);
	perf_sample_data_init(&data, 0, READ_ONCE(event->attr.sample_period));
	if (point->raw)
		perf_sample_save_raw_data(&data, event, point->raw);
	perf_sample_save_clocks(&data, event, &point->snap, &payload);
	perf_clocks_put_aux(&payload, event, &point->aux);
	payload.info |= point->info;

	data.type = event->attr.sample_type;
	data.tid_entry.pid = task_tgid_nr_ns(point->task, event->ns);
	data.tid_entry.tid = task_pid_nr_ns(point->task, event->ns);
	data.id = event->id;
	data.stream_id = event->id;
	data.cpu_entry.cpu = point->cpu;
	data.cpu_entry.reserved = 0;

	header.size = perf_sample_data_size(&data, event);
	err = perf_output_begin(&handle, &data, event, header.size);
	if (err)
		return err;

	perf_output_sample(&handle, &header, &data, event);
	perf_output_end(&handle);
	return 0;
}

static int output_point(struct perf_event *event, struct perf_clock_point *point,
			enum perf_clocks_reason reason, unsigned int causes)
{
	int err;

	point->info = (u64)reason << PERF_CLOCKS_REASON_SHIFT |
		      (u64)causes << PERF_CLOCKS_CAUSES_SHIFT;
	if (event->hw.sync_overrun)
		point->info |= PERF_CLOCKS_FLAG_OVERRUN << PERF_CLOCKS_FLAGS_SHIFT;

	err = perf_clock_sync_output(event, point);
	if (!err)
		event->hw.sync_overrun = false;
	return err;
}

static noinline void replay_breaks(struct perf_event *event, struct task_struct *task,
				   u32 generation)
{
	struct perf_clock_point side = { .task = task };
	struct hw_perf_event *hwc = &event->hw;
	struct clock_break brk;

	while ((s32)(generation - hwc->sync_generation) > 0) {
		if (!clock_snapshot_find_break(&hwc->sync_generation, &brk)) {
			hwc->sync_overrun = true;
			continue;
		}
		side.cpu = brk.cpu;
		side.snap = brk.before;
		output_point(event, &side, PERF_CLOCKS_REASON_BEFORE, brk.causes);
		side.snap = brk.after;
		output_point(event, &side, PERF_CLOCKS_REASON_AFTER, brk.causes);
	}
}

/* Each of them lies within one generation of the other clocks, whose start goes first. */
static noinline void replay_aux_breaks(struct perf_event *event, struct task_struct *task, u32 last)
{
	struct clock_aux_break brk;

	while (clock_snapshot_next_aux_break(&event->hw.sync_aux_breaks, last,
					     perf_clocks_aux_mask(event), &brk)) {
		struct perf_clock_point side = { .task = task, .cpu = brk.cpu };

		replay_breaks(event, task, brk.before.snap.generation);
		side.snap = brk.before.snap;
		side.aux.clock[brk.index] = brk.before.aux;
		output_point(event, &side, PERF_CLOCKS_REASON_AUX_BEFORE, 0);
		side.snap = brk.after.snap;
		side.aux.clock[brk.index] = brk.after.aux;
		output_point(event, &side, PERF_CLOCKS_REASON_AUX_AFTER, 0);
	}
}

/* Write the breaks that @event has not seen, then the present. Return the error of the latter. */
static int sync_now(struct perf_event *event, struct task_struct *task,
		    enum perf_clocks_reason reason)
{
	struct perf_clock_point point = { .task = task };
	struct hw_perf_event *hwc = &event->hw;

	lockdep_assert_irqs_disabled();

	perf_clock_sync_take(event, &point, clock_snapshot_take_checked);
	if (perf_clocks_aux_mask(event))
		replay_aux_breaks(event, task, point.aux.last_break);
	replay_breaks(event, task, point.snap.generation);

	hwc->sync_jiffies = get_jiffies_64();
	hwc->sync_reason = reason;
	hwc->sync_unstable = point.snap.flags & CLOCK_SNAPSHOT_UNSTABLE;
	return output_point(event, &point, reason, 0);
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
	u64 ticks = get_jiffies_64() - event->hw.sync_jiffies;

	/* If the next tick would be too late, so that a busy CPU has a point in every period. */
	if (ticks && (ticks + 1) * TICK_NSEC > READ_ONCE(event->attr.sample_period))
		return true;

	if (perf_clocks_aux_mask(event) &&
	    event->hw.sync_aux_breaks != clock_snapshot_last_aux_break(perf_clocks_aux_mask(event)))
		return true;

	return event->hw.sync_generation != clock_snapshot_generation();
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
	int			err;
};

/* A record that is nested in another becomes visible only when that one is complete. */
static bool ring_is_being_written(struct perf_event *event)
{
	struct perf_buffer *rb;

	guard(rcu)();
	rb = READ_ONCE(event->rb);
	return rb && READ_ONCE(rb->nest);
}

static void run_call(struct writer_call *call)
{
	if (!ring_is_being_written(call->event))
		call->err = call->fn(call->event, call->arg);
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

/* Run @fn where it is the only writer of the ring. Return its result, or -ENXIO. */
int perf_clock_sync_call(struct perf_event *event, perf_clock_sync_fn fn, void *arg)
{
	struct writer_call call = { .event = event, .fn = fn, .arg = arg, .err = -EAGAIN };
	struct task_struct *task = event->hw.target;

	for (;;) {
		if (event->cpu < 0) {
			smp_call_function_single(task_cpu(task), run_call_on_cpu, &call, 1);
			if (call.err == -EAGAIN)
				task_call_func(task, run_call_if_off_cpu, &call);
		} else if (smp_call_function_single(event->cpu, run_call_on_cpu, &call, 1)) {
			return -ENXIO;
		}

		if (call.err != -EAGAIN)
			return call.err;
		cond_resched();
	}
}

/* The liveliest state of @event and its children, as far as enabled, disabled or exited. */
static enum perf_event_state family_state(struct perf_event *event)
{
	enum perf_event_state state = READ_ONCE(event->state);
	struct perf_event *child;

	guard(mutex)(&event->child_mutex);
	list_for_each_entry(child, &event->child_list, child_list) {
		if (state >= PERF_EVENT_STATE_INACTIVE)
			break;
		state = max(state, READ_ONCE(child->state));
	}
	return state;
}

static bool writes(struct perf_event *event, enum perf_clock_sync_config what)
{
	return event->pmu == &clock_sync_pmu && event->attr.config == what;
}

bool perf_clock_sync_is_for_markers(struct perf_event *event)
{
	return writes(event, PERF_CLOCK_SYNC_MARKERS);
}

/* Return 0 if @event is a clock_sync event of that kind and can write, else the ioctl's error. */
int perf_clock_sync_check(struct perf_event *event, enum perf_clock_sync_config what)
{
	if (!writes(event, what))
		return -EINVAL;
	/* Hot-unplug also disables a CPU-wide event, so this has to come first. */
	if (event->cpu >= 0 && !cpu_online(event->cpu))
		return -ENXIO;

	return family_state(event) >= PERF_EVENT_STATE_INACTIVE ? 0 : -EINVAL;
}

/* The opener of a task's event must not learn which other task a call interrupted. */
static struct task_struct *task_of(struct perf_event *event)
{
	return event->hw.target ?: current;
}

static int write_request(struct perf_event *event, void *unused)
{
	set_started(event, task_of(event), true);
	return sync_now(event, task_of(event), PERF_CLOCKS_REASON_REQUEST);
}

/* PERF_EVENT_IOC_CLOCK_SYNC: if this returns 0, the point is in the ring. */
int perf_clock_sync_request(struct perf_event *event, unsigned long arg)
{
	if (arg)
		return -EINVAL;

	return perf_clock_sync_check(event, PERF_CLOCK_SYNC_POINTS) ?:
	       perf_clock_sync_call(event, write_request, NULL);
}

static int write_toggle(struct perf_event *event, void *arg)
{
	enum perf_event_state *state = arg;

	/* The exit of the last task has closed the stream, unless it was on another CPU. */
	if (*state > PERF_EVENT_STATE_EXIT || event->hw.sync_reason != PERF_CLOCKS_REASON_DISABLE)
		set_started(event, task_of(event), *state >= PERF_EVENT_STATE_INACTIVE);
	return 0;
}

/* @event and its children may have been enabled or disabled while off the CPU. */
void perf_clock_sync_toggled(struct perf_event *event)
{
	enum perf_event_state state;

	if (!writes(event, PERF_CLOCK_SYNC_POINTS))
		return;

	state = family_state(event);
	perf_clock_sync_call(event, write_toggle, &state);
}

/* The children go by the period of @event, which the core leaves alone once it has exited. */
void perf_clock_sync_set_period(struct perf_event *event, u64 period_ns)
{
	if (event->pmu == &clock_sync_pmu)
		WRITE_ONCE(event->attr.sample_period, period_ns);
}

/*
 * Whichever event writes next also writes the PERF_RECORD_LOST of a ring, in its
 * own format. A reader can parse that only if all agree on sample_id_all.
 */
bool perf_clock_sync_may_share(struct perf_event *event, struct perf_event *other)
{
	return event->attr.sample_id_all == other->attr.sample_id_all ||
	       (event->pmu != &clock_sync_pmu && other->pmu != &clock_sync_pmu);
}

void __perf_clock_sync_exit(struct perf_event_context *ctx)
{
	struct perf_event *event;

	list_for_each_entry(event, &ctx->event_list, event_entry) {
		if (writes(event, PERF_CLOCK_SYNC_POINTS) &&
		    event->state == PERF_EVENT_STATE_INACTIVE &&
		    (event->cpu < 0 || event->cpu == smp_processor_id()))
			sync_now(owner_of(event), current, PERF_CLOCKS_REASON_DISABLE);
	}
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

	/*
	 * Hot-unplug disables a CPU-wide event. And an unstable clock cannot be
	 * tied to the others later, from another CPU.
	 */
	if (!event->hw.target && !cpu_active(smp_processor_id()))
		set_started(owner, current, false);
	else if (owner->hw.sync_unstable)
		sync_now(owner, current, PERF_CLOCKS_REASON_SWITCH);
}

static void clock_sync_start_stop(struct perf_event *event, int flags)
{
}

static void clock_sync_read(struct perf_event *event)
{
}

static bool config_fits_sample_type(const struct perf_event_attr *attr)
{
	u64 others = attr->sample_type & ~ALLOWED_SAMPLE_TYPES;

	if (attr->config == PERF_CLOCK_SYNC_MARKERS)
		return others == PERF_SAMPLE_RAW;

	return attr->config == PERF_CLOCK_SYNC_POINTS && !others;
}

static int clock_sync_event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->type != clock_sync_pmu.type)
		return -ENOENT;

	if (!has_sample_clocks(event) || !config_fits_sample_type(attr) || attr->freq ||
	    attr->sigtrap)
		return -EINVAL;

	/* Children on several CPUs would share the state, and cannot have a ring. */
	if (attr->inherit && event->cpu < 0)
		return -EINVAL;

	/* Disabling a leader would stop this event too, and write no DISABLE point. */
	if (event->group_leader != event)
		return -EINVAL;

	if (!attr->sample_period) {
		attr->sample_period = DEFAULT_PERIOD_NS;
		event->hw.sample_period = DEFAULT_PERIOD_NS;
	}
	event->hw.sync_generation = clock_snapshot_generation();
	event->hw.sync_aux_breaks = clock_snapshot_last_aux_break(perf_clocks_aux_mask(event));
	event->hw.sync_opener = current_euid();

	return 0;
}

static ssize_t sample_bit_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", ilog2(PERF_SAMPLE_CLOCKS));
}
static DEVICE_ATTR_RO(sample_bit);

static ssize_t clocks_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#x\n", perf_clocks_known());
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
