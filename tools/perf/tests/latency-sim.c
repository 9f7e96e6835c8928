// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <clocks/array.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/latency/input/schedule.h"
#include "latency-sim.h"

/* At one time, they come in this order. */
enum record_kind { NAME, FORK, SAMPLE, WRITE, STOP, OUT, WAKE, IN, LOST };

struct record {
	struct origin at;
	enum record_kind kind;
	const struct act *act;
	const char *name;
};

struct records {
	struct record *at;
	size_t nr;
};

/* Only a lack of memory makes these calls fail. */
static void must(bool succeeded)
{
	if (!succeeded)
		abort();
}

u64 sim__ns(double ms)
{
	return llround(ms * NSEC_PER_MSEC);
}

s64 sim__time(double ms)
{
	return sim__ns(SIM_ORIGIN_MS + ms);
}

int sim__cpu(const struct act *act)
{
	return act->cpu ?: act->tid;
}

static void add(struct records *records, enum record_kind kind, double ms, int tid, int cpu,
		const struct act *act)
{
	struct record *record = array__push(records->at, records->nr);

	must(record);
	*record = (struct record) { { sim__time(ms), tid / 100 * 100, tid, cpu }, kind, act, NULL };
}

static int cpu_at(const struct sim *sim, int tid, double ms)
{
	for (const struct act *act = sim->acts; act->tid; act++) {
		if (act->tid == tid && act->start <= ms && ms <= act->end)
			return sim__cpu(act);
	}
	return 0;
}

static void add_act(const struct sim *sim, struct records *records, const struct act *act)
{
	double woken = act->start - act->delay;
	int cpu = sim__cpu(act);

	if (act->by || act->wake)
		add(records, WAKE, woken, act->by, cpu_at(sim, act->by, woken), act);
	add(records, IN, act->start, act->tid, cpu, act);
	for (double ms = floor(act->start - 0.5) + 1.5; act->stack && ms < act->end; ms++)
		add(records, SAMPLE, ms, act->tid, cpu, act);
	if (act->writes)
		add(records, WRITE, act->end, act->tid, cpu, act);
	if (act->waits)
		add(records, STOP, act->end, act->tid, cpu, act);
	add(records, OUT, act->end, act->tid, cpu, act);
}

static int in_order(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return earliest_first(a, b) ?: (int)a->kind - (int)b->kind ?: a->at.tid - b->at.tid;
}

static u32 new_ref(struct sim *sim, const char *stack)
{
	must(array__push(sim->stacks, sim->nr_stacks));
	sim->stacks[sim->nr_stacks - 1] = stack;
	return sim->nr_stacks;
}

static void feed(struct sim *sim, struct schedule *schedule, const struct record *record)
{
	const struct act *act = record->act;
	struct origin at = record->at;

	if (record->kind == NAME)
		schedule__name(schedule, at, record->name);
	else if (record->kind == FORK)
		schedule__fork(schedule, at, at.cpu / 100 * 100, at.cpu);
	else if (record->kind == SAMPLE)
		schedule__sample(schedule, at, SAMPLE_CPU, (struct sample) {
			.stack_ref = new_ref(sim, act->stack), .value = NSEC_PER_MSEC,
			.goroutine = str_hash(act->stack),
		});
	else if (record->kind == WRITE)
		schedule__sample(schedule, at, SAMPLE_WRITE,
				 (struct sample){ .value = act->writes });
	else if (record->kind == STOP)
		schedule__stop(schedule, at, (struct slice) {
			.stack_ref = new_ref(sim, act->waits), .site = str_hash(act->waits),
			.state = STATE_BLOCKED, .wait = act->wait,
		});
	else if (record->kind == OUT)
		schedule__switch_out(schedule, at, !act->waits);
	else if (record->kind == WAKE)
		schedule__wake(schedule, at, act->tid, NULL, (struct wake) {
			.stack_ref = new_ref(sim, "wake"), .kind = act->wake,
		}, false);
	else if (record->kind == IN)
		schedule__switch_in(schedule, at);
	else
		schedule__lost(schedule, at, 1);
}

/* Tell the schedule what the kernel and the recorder would, and return whether it is missing. */
static bool is_lost(const struct sim *sim, struct schedule *schedule, const struct record *record)
{
	for (const struct sim_loss *loss = sim->losses; loss->kind; loss++) {
		if (loss->cpu != record->at.cpu || record->kind == LOST || record->kind <= FORK)
			continue;
		if (record->at.time >= sim__time(loss->start) &&
		    record->at.time <= sim__time(loss->end))
			return true;
		if (loss->kind == LOSS_OVERWRITTEN)
			schedule__overwritable(schedule, record->at, 64);
	}
	return false;
}

static void build_model(struct sim *sim)
{
	struct model *model = model__new(10);
	struct records records = { };
	struct schedule *schedule;

	must(model);
	model->has_switches = true;
	model->has_wakes = true;
	model->has_wait_stacks = true;
	model->has_cpu_samples = true;
	model->excludes_kernel = sim->excludes_kernel;
	schedule = schedule__new(model);
	must(schedule);

	for (const struct act *act = sim->acts; act->tid; act++)
		add_act(sim, &records, act);
	for (typeof(*sim->names) *name = sim->names; name->tid; name++) {
		/* A fork has its child in place of a CPU. */
		add(&records, name->parent ? FORK : NAME, name->at, name->parent ?: name->tid,
		    name->tid, NULL);
		records.at[records.nr - 1].name = name->name;
	}
	for (const struct sim_loss *loss = sim->losses; loss->kind; loss++) {
		if (loss->kind == LOSS_REPORTED)
			add(&records, LOST, loss->end, 0, loss->cpu, NULL);
		if (loss->kind != LOSS_OVERWRITTEN)
			schedule__lost_in_all(schedule, loss->cpu, 1);
	}

	qsort(records.at, records.nr, sizeof(*records.at), in_order);
	for (size_t i = 0; i < records.nr; i++) {
		if (!is_lost(sim, schedule, &records.at[i]))
			feed(sim, schedule, &records.at[i]);
	}
	free(records.at);
	must(!schedule__finish(schedule, sim->nr_stacks));
	sim->model = model;
}

static void load_stack(struct sim *sim, u32 ref)
{
	struct frame frames[STACK_MAX_FRAMES];
	u32 nr = 0;

	for (const char *text = sim->stacks[ref - 1]; *text; nr++) {
		size_t len = strcspn(text, "<");

		frames[nr].name = names__add(sim->model->names, text, len);
		frames[nr].kind = strstr(frames[nr].name, " [k]") ? FRAME_KERNEL :
				  *text == '[' ? FRAME_NAMELESS :
				  !strncmp(text, "pthread_", 8) ? FRAME_LIBC : FRAME_OWN;
		text += len + !!text[len];
	}
	must(!stacks__set(sim->model->stacks, ref, frames, nr));
	sim->nr_loaded++;
}

static void read_lines(struct sim *sim)
{
	sim->requests = requests__new(0);
	must(sim->requests);

	for (const struct sim_line *line = sim->lines; line->end; line++) {
		struct span span = {
			.start = sim__time(line->start), .end = sim__time(line->end),
			.bound = sim__ns(line->bound), .stamp.value = sim__time(line->end),
			.has_duration = true, .ids = { -1, line->tid ?: -1 }, .source = "log",
			.line = line - sim->lines + 1, .text = line->text ?: "GET /",
		};

		span.text_len = strlen(span.text);
		scnprintf(span.ids.thread_name, sizeof(span.ids.thread_name), "%s",
			  line->thread_name ?: "");
		must(!requests__add(sim->requests, &span, strncmp(span.text, "GET /other", 10)));
	}
	must(!requests__finish(sim->requests, sim->model));
}

const struct verdict *sim__run(struct sim *sim)
{
	build_model(sim);
	if (sim->prepare)
		sim->prepare(sim->model);
	if (sim->lines->end)
		read_lines(sim);

	sim->options.nr_wanted = sim->options.nr_wanted ?: 5;
	sim->slowest = slowest__new(sim->model, sim->requests, sim->options);
	for (;; sim->nr_passes++) {
		must(sim->slowest && !slowest__analyse(sim->slowest));
		if (!stacks__nr_wanted(sim->model->stacks))
			break;
		for (u32 ref = 1; ref <= sim->nr_stacks; ref++) {
			if (stacks__is_wanted(sim->model->stacks, ref))
				load_stack(sim, ref);
		}
	}
	return sim->slowest->nr_findings ? &sim->slowest->findings->verdict : NULL;
}

void sim__exit(struct sim *sim)
{
	slowest__delete(sim->slowest);
	requests__delete(sim->requests);
	model__delete(sim->model);
	free(sim->stacks);
	memset(&sim->model, 0, sizeof(*sim) - offsetof(struct sim, model));
}
