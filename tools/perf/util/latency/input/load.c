// SPDX-License-Identifier: GPL-2.0
/* The first phase: perf's records go to the builder of the schedule. */
#include <errno.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

#include "util/callchain.h"
#include "util/clocks/recording.h"
#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/perf_regs.h"
#include "util/session.h"
#include "util/latency/model/ids.h"
#include "kernel.h"
#include "load.h"
#include "notes.h"
#include "nspids.h"
#include "pass.h"
#include "quotas.h"
#include "schedule.h"
#include "stretches.h"
#include "wait-samples.h"

/* In common_flags; the kernel's enum trace_flag_type. */
#define FLAG_HARDIRQ	0x08
#define FLAG_SOFTIRQ	0x10
/* The bits of prev_state that a thread has if it was not just preempted. */
#define SLEEPING_STATES	0xff
/* Go keeps the running goroutine in r14 and in x28. These are perf's numbers for them. */
#define GO_REGISTER_X86		22
#define GO_REGISTER_ARM64	28

/* What the samples of an event say about a thread. */
enum role { ROLE_OTHER, ROLE_CPU, ROLE_SWITCH, ROLE_WAKING, ROLE_WRITE };

enum field { FIELD_CURRENT, FIELD_FLAGS, FIELD_PID, FIELD_COMM, FIELD_STATE, FIELD_RET, FIELD_NR };

struct event {
	enum role role;
	enum wait_output output;
	const char *name;
	/* A size of 0: the event has no such field. */
	struct { u32 offset, size; } fields[FIELD_NR];
};

struct loader {
	struct pass pass;
	struct model *model;
	struct schedule *schedule;
	/* NULL unless the kernel decided which waits to keep. */
	struct stretches *stretches;
	/* By the index of the evsel. */
	struct event *events;
	struct hashmap kernel_cache;
	bool wants_stacks, overwrites, ids_have_cpus;
	int sp_register, ip_register, go_register;
};

static enum role fitting_role(struct evsel *evsel)
{
	const char *name = evsel__name(evsel);

	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT)
		return strstarts(name, "sched:sched_switch") ? ROLE_SWITCH :
		       strstarts(name, "sched:sched_waking") ? ROLE_WAKING :
		       strstarts(name, "syscalls:sys_exit_write") ? ROLE_WRITE : ROLE_OTHER;
	if (evsel__match(evsel, SOFTWARE, SW_CONTEXT_SWITCHES))
		return ROLE_SWITCH;
	return evsel__is_clock(evsel) || strstr(name, "cycles") ? ROLE_CPU : ROLE_OTHER;
}

static void find_fields(struct event *event __maybe_unused, struct evsel *evsel __maybe_unused)
{
#ifdef HAVE_LIBTRACEEVENT
	static const char * const names[FIELD_NR] = {
		"common_pid", "common_flags", "pid", "comm", "prev_state", "ret",
	};

	for (int i = 0; evsel->tp_format && i < FIELD_NR; i++) {
		const struct tep_format_field *field = tep_find_any_field(evsel->tp_format,
									  names[i]);

		if (field && !(field->flags & TEP_FIELD_IS_DYNAMIC)) {
			event->fields[i].offset = field->offset;
			event->fields[i].size = field->size;
		}
	}
#endif
}

/* Of several events that sample CPU time or switches, only the first does so for the model. */
static int describe_events(struct loader *loader)
{
	struct evlist *evlist = loader->pass.session->evlist;
	struct model *model = loader->model;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		model->has_switches |= evsel->core.attr.context_switch;
		loader->overwrites |= evsel->core.attr.write_backward;
	}

	evlist__for_each_entry(evlist, evsel) {
		struct event *event = &loader->events[evsel->core.idx];
		enum role role = fitting_role(evsel);

		/* A hybrid CPU has one cycles event for each kind of core. */
		if ((role == ROLE_CPU && model->has_cpu_samples && !evsel__is_hybrid(evsel)) ||
		    (role == ROLE_SWITCH && model->has_wait_stacks) ||
		    (role != ROLE_CPU && !model->has_switches))
			role = ROLE_OTHER;

		event->role = role;
		event->output = evsel__wait_output(evsel);
		if (event->output == OUTPUT_TOTALS && !loader->stretches && !model->has_switches) {
			loader->stretches = stretches__new();
			if (!loader->stretches)
				return -ENOMEM;
		}
		event->name = model__name(model, evsel__name(evsel));
		if (!event->name)
			return -ENOMEM;
		find_fields(event, evsel);
		model->has_cpu_samples |= role == ROLE_CPU;
		model->excludes_kernel |= role == ROLE_CPU && evsel->core.attr.exclude_kernel;
		model->has_wait_stacks |= role == ROLE_SWITCH;
		model->has_wakes |= role == ROLE_WAKING;
	}
	return 0;
}

static const void *field_data(const struct event *event, const struct perf_sample *sample,
			      enum field field)
{
	u64 end = (u64)event->fields[field].offset + event->fields[field].size;

	if (!event->fields[field].size || !sample->raw_data || end > sample->raw_size)
		return NULL;
	return sample->raw_data + event->fields[field].offset;
}

/* 0 if the sample has no such field. */
static u64 field_value(const struct event *event, struct evsel *evsel,
		       const struct perf_sample *sample, enum field field)
{
	bool is_big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != evsel->needs_swap;
	const u8 *bytes = field_data(event, sample, field);
	u32 size = event->fields[field].size;
	u64 value = 0;

	for (u32 i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
	return value;
}

/* A record without a CPU is still from the ring that its id belongs to. */
static struct origin origin_of(struct loader *loader, const struct perf_sample *sample)
{
	bool has_time = !clock_time__is_special(sample->time) && sample->time <= CLOCK_TIME_MAX / 2;
	struct perf_sample_id *id = NULL;
	u32 cpu = sample->cpu;

	if (cpu >= NO_CPU && loader->ids_have_cpus && sample->id != UINT64_MAX)
		id = evlist__id2sid(loader->pass.session->evlist, sample->id);
	if (id)
		cpu = id->cpu.cpu;

	return (struct origin) {
		has_time ? sample->time : 0, sample->pid, sample->tid, min_t(u32, cpu, NO_CPU),
	};
}

static u64 user_register(struct perf_sample *sample, int number)
{
	u64 value = 0;

	if (sample->user_regs && sample->user_regs->abi && sample->user_regs->regs)
		perf_reg_value(&value, sample->user_regs, number);
	return value;
}

/* Two waits of a thread are at one site if they have the same callers and the same registers. */
static u32 site_of(const struct loader *loader, struct perf_sample *sample)
{
	u64 hash = user_register(sample, loader->sp_register) * 31 +
		   user_register(sample, loader->ip_register);

	for (u64 i = 0; sample->callchain && i < sample->callchain->nr; i++)
		hash = hash * 31 + sample->callchain->ips[i];
	return hash_64(hash, 32);
}

static u32 weight_ns(struct evsel *evsel, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->freq)
		return attr->sample_freq ? NSEC_PER_SEC / attr->sample_freq : 0;
	return evsel__is_clock(evsel) ? min_t(u64, sample->period, UINT32_MAX) : 0;
}

/* A stack that the recorder has unwound leaves only its size in the attributes. */
static bool has_user_stack(const struct evsel *evsel, const struct perf_sample *sample)
{
	return sample->user_stack.size ||
	       (evsel->core.attr.sample_stack_user && !evsel->core.attr.exclude_callchain_user);
}

static void add_wake(struct loader *loader, struct origin at, struct evsel *evsel,
		     struct perf_sample *sample, struct machine *machine)
{
	const struct event *event = &loader->events[evsel->core.idx];
	u64 flags = field_value(event, evsel, sample, FIELD_FLAGS);
	enum irq_context context = flags & FLAG_HARDIRQ ? CONTEXT_HARDIRQ :
				   flags & FLAG_SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_THREAD;
	const char *comm = field_data(event, sample, FIELD_COMM);
	struct wake wake = { .kind = context == CONTEXT_THREAD ? WAKE_THREAD : WAKE_INTERRUPT };
	char name[16] = "";

	if (loader->wants_stacks) {
		wake.kind = kernel__wake_kind(&loader->kernel_cache, machine, sample, context);
		wake.stack_ref = loader->pass.nr_samples;
	}
	/* The idle task does no work of its own. */
	if (wake.kind == WAKE_THREAD && !field_value(event, evsel, sample, FIELD_CURRENT))
		wake.kind = WAKE_INTERRUPT;
	if (comm)
		memcpy(name, comm, min_t(size_t, event->fields[FIELD_COMM].size, sizeof(name) - 1));

	schedule__wake(loader->schedule, at, field_value(event, evsel, sample, FIELD_PID),
		       *name ? name : NULL, wake, has_user_stack(evsel, sample));
}

static void add_kept_wake(struct loader *loader, struct origin at, struct evsel *evsel,
			  struct perf_sample *sample, struct machine *machine)
{
	bool has_waker = loader->events[evsel->core.idx].output == OUTPUT_WAKES;
	struct wake wake = { .kind = has_waker ? WAKE_THREAD : WAKE_INTERRUPT };
	struct wake_record record;

	if (!wait_sample__read(sample, evsel, &record, sizeof(record)))
		return;
	if (loader->wants_stacks) {
		wake.kind = kernel__wake_kind(&loader->kernel_cache, machine, sample,
					      record.flags & WAKE_IN_HARDIRQ ? CONTEXT_HARDIRQ :
					      record.flags ? CONTEXT_SOFTIRQ : CONTEXT_THREAD);
		wake.stack_ref = loader->pass.nr_samples;
	}
	at.tid = wake.kind <= WAKE_LOOPBACK ? at.tid : 0;
	wake.waker = schedule__meet(loader->schedule, at);
	stretches__wake(loader->stretches, &record, wake);
}

static void add_stretch(struct loader *loader, struct origin at, union perf_event *event,
			struct evsel *evsel, struct perf_sample *sample, struct machine *machine)
{
	struct wait_record record;
	struct slice place = { };

	if (!wait_sample__read(sample, evsel, &record, sizeof(record)))
		return;
	if (loader->wants_stacks && loader->events[evsel->core.idx].output == OUTPUT_WAITS) {
		place.stack_ref = loader->pass.nr_samples;
		place.site = site_of(loader, sample);
		place.wait = kernel__wait_kind(&loader->kernel_cache, machine, sample);
	}

	/* A bare stamp is the recorder's. What has no stamp is from no ring. */
	at.tid = record.end_ns ? at.tid : 0;
	at.cpu = record.stamp_ns ? at.cpu : NO_CPU;
	if (record.stamp_ns && evsel->core.attr.write_backward)
		schedule__overwritable(loader->schedule, at, event->header.size);
	if (record.stamp_ns && record.end_ns)
		schedule__sample(loader->schedule, at, SAMPLE_NOT_KEPT, (struct sample) { });
	stretches__add(loader->stretches, at.time, schedule__meet(loader->schedule, at), &record,
		       place);
}

static int process_sample(const struct perf_tool *tool, union perf_event *record,
			  struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct loader *loader = container_of(tool, struct loader, pass.tool);
	const struct event *event = &loader->events[evsel->core.idx];
	struct sample seen = { .stack_ref = ++loader->pass.nr_samples };
	struct schedule *schedule = loader->schedule;
	struct origin at = origin_of(loader, sample);

	if (!at.time)
		return 0;
	if (loader->stretches && event->output <= OUTPUT_TOTALS) {
		add_stretch(loader, at, record, evsel, sample, machine);
		return 0;
	}
	if (evsel->core.attr.write_backward)
		schedule__overwritable(schedule, at, record->header.size);
	if (field_data(event, sample, FIELD_CURRENT))
		schedule__traced_as(schedule, at, field_value(event, evsel, sample, FIELD_CURRENT));

	if (loader->stretches && event->output == OUTPUT_WRITES) {
		u64 size = 0;

		wait_sample__read(sample, evsel, &size, sizeof(size));
		seen.value = size;
		schedule__sample(schedule, at, SAMPLE_WRITE, seen);
	} else if (loader->stretches && event->output != OUTPUT_NR) {
		add_kept_wake(loader, at, evsel, sample, machine);
	} else if (event->role == ROLE_WAKING) {
		add_wake(loader, at, evsel, sample, machine);
	} else if (event->role == ROLE_SWITCH) {
		struct slice stop = { .state = STATE_UNKNOWN };

		if (field_value(event, evsel, sample, FIELD_STATE) & SLEEPING_STATES)
			stop.state = STATE_BLOCKED;
		if (loader->wants_stacks) {
			stop.stack_ref = seen.stack_ref;
			stop.site = site_of(loader, sample);
			stop.wait = kernel__wait_kind(&loader->kernel_cache, machine, sample);
		}
		schedule__stop(schedule, at, stop);
	} else if (event->role == ROLE_WRITE) {
		seen.value = field_value(event, evsel, sample, FIELD_RET);
		schedule__sample(schedule, at, SAMPLE_WRITE, seen);
	} else if (!loader->wants_stacks) {
		schedule__sample(schedule, at, SAMPLE_NOT_KEPT, seen);
	} else if (event->role == ROLE_CPU) {
		seen.value = weight_ns(evsel, sample);
		seen.goroutine = user_register(sample, loader->go_register);
		/* That is where the recorder leaves it when it takes the registers out. */
		if (!seen.goroutine && evsel__is_clock(evsel))
			seen.goroutine = sample->addr;
		schedule__sample(schedule, at, SAMPLE_CPU, seen);
	} else {
		seen.value = name__number(event->name);
		schedule__sample(schedule, at, SAMPLE_EVENT, seen);
	}
	return 0;
}

static void add_switch(struct loader *loader, struct origin at, union perf_event *record,
		       struct perf_sample *sample)
{
	struct evlist *evlist = loader->pass.session->evlist;
	struct evsel *evsel = loader->overwrites ? evlist__id2evsel(evlist, sample->id) : NULL;
	u16 misc = record->header.misc;

	if (evsel && evsel->core.attr.write_backward)
		schedule__overwritable(loader->schedule, at, record->header.size);
	loader->model->has_all_threads |= record->header.type == PERF_RECORD_SWITCH_CPU_WIDE;
	if (misc & PERF_RECORD_MISC_SWITCH_OUT)
		schedule__switch_out(loader->schedule, at,
				     misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	else
		schedule__switch_in(loader->schedule, at);
}

/* Every other kind of record that the schedule needs. */
static int process_other(const struct perf_tool *tool, union perf_event *record,
			 struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct loader *loader = container_of(tool, struct loader, pass.tool);
	struct schedule *schedule = loader->schedule;
	struct origin at = origin_of(loader, sample);
	u32 type = record->header.type;
	char name[sizeof(record->comm.comm)];

	if (type == PERF_RECORD_COMM) {
		at.pid = record->comm.pid;
		at.tid = record->comm.tid;
		scnprintf(name, sizeof(name), "%.*s", (int)sizeof(name) - 1, record->comm.comm);
		schedule__name(schedule, at, name);
	} else if (type == PERF_RECORD_LOST) {
		schedule__lost(schedule, at, record->lost.lost);
	} else if (type == PERF_RECORD_LOST_SAMPLES) {
		/* The recorder adds these at its end, with no time and an id that gives the CPU. */
		sample->cpu = NO_CPU;
		if (!at.time && !(record->header.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF))
			schedule__lost_in_all(schedule, origin_of(loader, sample).cpu,
					      record->lost_samples.lost);
	} else if (type == PERF_RECORD_FORK && at.time) {
		at.pid = record->fork.ppid;
		at.tid = record->fork.ptid;
		schedule__fork(schedule, at, record->fork.pid, record->fork.tid);
	} else if (type == PERF_RECORD_EXIT && at.time) {
		at.pid = record->fork.pid;
		at.tid = record->fork.tid;
		schedule__exit(schedule, at);
	} else if (at.time) {
		add_switch(loader, at, record, sample);
	}
	return 0;
}

static int process_id_index(struct perf_session *session, union perf_event *record)
{
	container_of(session->tool, struct loader, pass.tool)->ids_have_cpus = true;
	return perf_event__process_id_index(session, record);
}

/* Only the kernel's symbols are needed in this phase. */
static int process_mmap(const struct perf_tool *tool, union perf_event *record,
			struct perf_sample *sample, struct machine *machine)
{
	if (sample->cpumode != PERF_RECORD_MISC_KERNEL)
		return 0;
	if (record->header.type == PERF_RECORD_MMAP)
		return perf_event__process_mmap(tool, record, sample, machine);
	return perf_event__process_mmap2(tool, record, sample, machine);
}

/* An id that occurs again is that of the next thread with the same tid. */
static int add_inner_ids(struct model *model, const struct nspid *ids, size_t nr)
{
	for (size_t i = nr; i--;) {
		struct model_thread *thread = model__thread(model, ids[i].tid, CLOCK_TIME_MAX);

		while (thread && thread->pid_namespace)
			thread = thread->earlier;
		if (!thread)
			continue;
		thread->pid_namespace = ids[i].inode ?: 1;
		if (hashmap__append(&model->by_inner_tid, ids[i].inner_tid, thread))
			return -ENOMEM;
	}
	return 0;
}

static int read_schedule(struct loader *loader)
{
	struct perf_session *session = loader->pass.session;
	const char *arch = perf_env__arch(&session->header.env) ?: "";
	struct perf_tool *tool = &loader->pass.tool;
	bool has_failed;
	int err;

	tool->sample		= process_sample;
	tool->comm		= process_other;
	tool->fork		= process_other;
	tool->exit		= process_other;
	tool->context_switch	= process_other;
	tool->lost		= process_other;
	tool->lost_samples	= process_other;
	tool->id_index		= process_id_index;
	tool->mmap		= process_mmap;
	tool->mmap2		= process_mmap;

	loader->sp_register = perf_arch_reg_sp(arch);
	loader->ip_register = perf_arch_reg_ip(arch);
	loader->go_register = !strcmp(arch, "x86") ? GO_REGISTER_X86 :
			      !strcmp(arch, "arm64") ? GO_REGISTER_ARM64 : -1;
	loader->events = calloc(session->evlist->core.nr_entries, sizeof(*loader->events));
	if (loader->events && !describe_events(loader))
		loader->schedule = schedule__new(loader->model);
	if (!loader->schedule) {
		free(loader->stretches);
		return latency__out_of_memory();
	}

	err = pass__run(&loader->pass, "Reading the schedule");
	has_failed = schedule__finish(loader->schedule, loader->pass.nr_samples);
	has_failed |= loader->stretches && stretches__finish(loader->stretches, loader->model);
	return has_failed ? latency__out_of_memory() : err;
}

static bool has_switches(struct perf_session *session)
{
	struct evsel *evsel;

	evlist__for_each_entry(session->evlist, evsel) {
		if (evsel->core.attr.context_switch || evsel__wait_output(evsel) != OUTPUT_NR)
			return true;
	}
	return false;
}

static int load(struct perf_session *session, int stack_depth, bool only_for_logs,
		struct model **result)
{
	const char *host = session->header.env.hostname;
	struct loader loader = { .wants_stacks = stack_depth };
	struct nspid *ids;
	ssize_t nr_ids = nspids__read(session, &ids);
	int err = -1;

	*result = NULL;
	if (only_for_logs && !nr_ids && !has_switches(session))
		return 0;

	id_map__init(&loader.kernel_cache);
	loader.model = nr_ids < 0 ? NULL : model__new(stack_depth);
	if (!loader.model)
		latency__out_of_memory();
	else
		err = pass__open(&loader.pass, session->data->path, /*force=*/true) ?:
		      read_schedule(&loader);
	if (!err && (add_inner_ids(loader.model, ids, nr_ids) ||
		     (stack_depth && quotas__read(session, loader.model))))
		err = latency__out_of_memory();

	pass__close(&loader.pass);
	hashmap__clear(&loader.kernel_cache);
	free(loader.events);
	free(ids);
	if (err) {
		model__delete(loader.model);
		return -1;
	}
	loader.model->host = host ? model__name(loader.model, host) : NULL;
	*result = loader.model;
	return 0;
}

struct model *model__load(struct perf_session *session, int stack_depth)
{
	struct model *model;

	load(session, stack_depth, /*only_for_logs=*/false, &model);
	return model;
}

int model__load_for_logs(struct perf_session *session, struct model **model)
{
	int stack_depth = 0;

	/* The notes of --log are held against what each thread waited for. */
	stack_depth += log_notes__exist(session);
	return load(session, stack_depth, /*only_for_logs=*/true, model);
}
