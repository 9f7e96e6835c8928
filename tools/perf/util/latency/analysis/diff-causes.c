// SPDX-License-Identifier: GPL-2.0
/* The functions that spans run and block in, and which of them grew. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include <clocks/scan.h>
#include "diff.h"

#define STACK_DEPTH	10
/* A function is named for this much of a change or more, with this many samples or waits. */
#define LEAST_PART	0.2
#define LEAST_SEEN	5
/* The chance of naming one that has not grown, given that the span has. */
#define RISK		0.05
/* The sides cannot be compared if their shares without symbols differ by this. */
#define SYMBOLS_GAP	0.3

/* The spans of a thread: those not yet begun, and those that the last sample was in. */
struct cursor {
	const struct span *next, *end;
	const struct span **open;
	size_t nr_open, room;
};

struct collector {
	struct perf_tool tool;
	struct diff *diff;
	struct span_run *run;
	enum diff_side side;
	struct cursor *threadless;

	/* The sample at hand, and its stack once that is needed. */
	struct perf_sample *sample;
	struct evsel *evsel;
	struct machine *machine;
	struct stack stack;
};

static size_t hash_cause(long key, void *context __maybe_unused)
{
	return str_hash(((const struct cause *)key)->function);
}

static bool same_cause(long left, long right, void *context __maybe_unused)
{
	const struct cause *a = (const struct cause *)left, *b = (const struct cause *)right;

	return a->state == b->state && !strcmp(a->function, b->function);
}

static void delete_cause(struct cause *cause)
{
	stack_tally__exit(&cause->stacks);
	free(cause->function);
	free(cause);
}

void change__free_causes(struct change *change)
{
	for (size_t i = 0; i < change->nr_causes; i++)
		delete_cause(change->causes[i]);
	free(change->causes);
	hashmap__clear(&change->cause_by_function);
}

static struct cause *findnew_cause(struct change *change, char *function, enum run_state state)
{
	struct cause key, *cause, **causes;

	key.function = function;
	key.state = state;
	if (hashmap__find(&change->cause_by_function, &key, &cause))
		return cause;

	causes = array__grow(change->causes, change->nr_causes, sizeof(*causes));
	if (!causes)
		return NULL;
	change->causes = causes;

	cause = calloc(1, sizeof(*cause));
	if (!cause)
		return NULL;
	stack_tally__init(&cause->stacks);
	cause->state = state;
	cause->function = strdup(function);
	if (!cause->function || hashmap__add(&change->cause_by_function, cause, cause)) {
		delete_cause(cause);
		return NULL;
	}
	causes[change->nr_causes++] = cause;
	return cause;
}

/* Two builds of a program need not have the same copies of a function. */
static void drop_clone_suffix(char *function)
{
	static const char * const suffixes[] = {
		".constprop.", ".isra.", ".part.", ".cold", ".llvm.", ".lto_priv.",
	};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strstr(function, suffixes[i]);

		if (suffix && !is_letter(suffix[strlen(suffixes[i])]))
			*suffix = '\0';
	}
}

static int move_to(struct cursor *cursor, s64 time)
{
	size_t kept = 0;

	for (size_t i = 0; i < cursor->nr_open; i++) {
		if (cursor->open[i]->end >= time)
			cursor->open[kept++] = cursor->open[i];
	}
	cursor->nr_open = kept;

	for (; cursor->next < cursor->end && cursor->next->start <= time; cursor->next++) {
		if (cursor->next->end < time)
			continue;
		if (cursor->nr_open == cursor->room) {
			const struct span **open = array__grow(cursor->open, cursor->room,
							       sizeof(*open));

			if (!open)
				return -ENOMEM;
			cursor->open = open;
			cursor->room++;
		}
		cursor->open[cursor->nr_open++] = cursor->next;
	}
	return 0;
}

/* The CPU time that a sample stands for; 0 if it cannot be told. */
static u64 running_ns(struct evsel *evsel, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->freq)
		return attr->sample_freq ? NSEC_PER_SEC / attr->sample_freq : 0;
	return evsel__is_clock(evsel) ? sample->period : 0;
}

/* The sample comes just before the record that starts the wait. */
static u64 blocked_ns(const struct span *span, s64 time)
{
	const struct timeline *thread = span->thread;
	size_t index = timeline__turns_before(thread, time);

	/* A thread's first turn starts at its first sample, which may be this one. */
	index += !index;
	if (index >= thread->nr_turns || thread->turns[index].state != STATE_BLOCKED)
		return 0;
	return timeline__overlap(thread, index, span->start, span->end);
}

static int add_sample(const struct collector *collector, const struct span *span,
		      enum run_state state, u64 weight)
{
	const struct stack *stack = &collector->stack;
	struct change *change = &collector->diff->changes[span->name];
	struct cause *cause = findnew_cause(change, stack->function, state);

	if (!cause ||
	    (collector->side == SIDE_B && !stack_tally__add(&cause->stacks, stack, weight)))
		return -ENOMEM;
	cause->weight[collector->side][span->batch] += weight;
	cause->nr[collector->side]++;
	return 0;
}

static bool has_functions(const struct change *change)
{
	return change__is_compared(change) &&
	       !(change->notes & (BIT(DIFF_NOTE_COARSE) | BIT(DIFF_NOTE_NO_THREAD)));
}

/* NULL: out of memory. */
static const struct stack *stack_of(struct collector *collector)
{
	struct stack *stack = &collector->stack;

	if (stack->frames)
		return stack;
	if (stack__of_sample(stack, collector->sample, collector->evsel, collector->machine,
			     STACK_DEPTH))
		return NULL;
	drop_clone_suffix(stack->function);
	return stack;
}

static int add_to_spans(struct collector *collector, struct cursor *cursor, enum run_state state)
{
	const struct perf_sample *sample = collector->sample;
	int err = move_to(cursor, sample->time);

	for (size_t i = 0; !err && i < cursor->nr_open; i++) {
		const struct span *span = cursor->open[i];
		const struct change *change = &collector->diff->changes[span->name];
		u64 weight;

		if (span->batch < 0 || !has_functions(change) || !(span->thread || span->is_global))
			continue;

		/* Where time is split, any weight will do. */
		weight = state == STATE_BLOCKED ? blocked_ns(span, sample->time) :
			 running_ns(collector->evsel, sample) ?: change->is_split;
		if (weight)
			err = stack_of(collector) ? add_sample(collector, span, state, weight) :
						    -ENOMEM;
	}
	return err;
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct collector *collector = container_of(tool, struct collector, tool);
	struct timeline *thread = timelines__find(collector->run->timelines, sample->tid);
	enum event_role role = event_role__of(evsel);
	int err = 0;

	if (!thread || (role != ROLE_CPU && role != ROLE_SWITCH))
		return 0;

	collector->sample = sample;
	collector->evsel = evsel;
	collector->machine = machine;
	if (thread->priv)
		err = add_to_spans(collector, thread->priv,
				   role == ROLE_CPU ? STATE_RUNNING : STATE_BLOCKED);
	if (!err && role == ROLE_CPU)
		err = add_to_spans(collector, collector->threadless, STATE_RUNNING);
	stack__exit(&collector->stack);
	return err;
}

/* The spans are in order of thread, and those without one come first. */
static int collect(struct diff *diff, int index)
{
	struct span_run *run = &diff->runs[index];
	size_t nr_threads = hashmap__size(&run->timelines->by_tid), nr = 1;
	struct cursor *cursors = calloc(nr_threads + 1, sizeof(*cursors));
	struct collector collector = {
		.tool = run->pass.tool, .diff = diff, .run = run, .side = index % SIDE_NR,
		.threadless = cursors,
	};
	int err;

	if (!cursors) {
		pr_err("%s: out of memory.\n", run->path);
		return -1;
	}
	for (const struct span *span = run->spans; span < run->spans + run->nr; span++) {
		if (span->thread && !span->thread->priv)
			span->thread->priv = &cursors[nr++];
		cursors[nr - 1].next = cursors[nr - 1].next ?: span;
		cursors[nr - 1].end = span + 1;
	}

	collector.tool.sample = process_sample;
	err = event_pass__read_stacks(&run->pass, &collector.tool);
	while (nr--)
		free(cursors[nr].open);
	free(cursors);
	return err;
}

/*
 * Set the time of @cause in a span of @side, and return the variance of that.
 * Where the time in its state is known, samples only have to say how it divides.
 * @all is the weight of all causes in that state, by batch.
 */
static double estimate(const struct change *change, struct cause *cause, enum diff_side side,
		       const double *all)
{
	const struct change_side *spans = &change->side[side];
	double scale = change->is_split ? spans->ns[cause->state] : 1;
	double part = 0, whole = 0, squares = 0, base[SERIES_MAX];
	int nr = spans->nr_batches;

	for (int i = 0; i < nr; i++) {
		base[i] = change->is_split ? all[i] : spans->batch_size[i];
		part += cause->weight[side][i];
		whole += base[i];
	}
	/* Any of that time may have been its own. */
	if (!whole)
		return scale * scale;

	cause->ns[side] = scale * part / whole;
	for (int i = 0; i < nr; i++)
		squares += pow(cause->weight[side][i] - part / whole * base[i], 2);
	return pow(scale / whole, 2) * squares * nr / (nr - 1);
}

static int most_grown_first(const void *left, const void *right)
{
	const struct cause *a = *(void * const *)left, *b = *(void * const *)right;

	if (cause__growth_ns(a) != cause__growth_ns(b))
		return cause__growth_ns(a) > cause__growth_ns(b) ? -1 : 1;
	return strcmp(a->function, b->function);
}

/* A program that was rebuilt in place has lost its symbols for the earlier run. */
static bool lacks_symbols(const struct change *change)
{
	double nameless[SIDE_NR] = { }, all[SIDE_NR] = { };

	for (size_t i = 0; i < change->nr_causes; i++) {
		for (enum diff_side side = 0; side < SIDE_NR; side++) {
			const struct cause *cause = change->causes[i];

			all[side] += cause->ns[side];
			nameless[side] += cause->function[0] == '[' ? cause->ns[side] : 0;
		}
	}
	return all[SIDE_A] && all[SIDE_B] &&
	       fabs(nameless[SIDE_A] / all[SIDE_A] - nameless[SIDE_B] / all[SIDE_B]) > SYMBOLS_GAP;
}

static void weigh_causes(struct change *change)
{
	double least_ns = LEAST_PART * change__shift(change)->change;
	double all[SIDE_NR][STATE_UNKNOWN][SERIES_MAX] = { }, limit;
	int nr_batches = change->side[SIDE_A].nr_batches + change->side[SIDE_B].nr_batches;
	size_t nr_large = 0;

	for (size_t i = 0; i < change->nr_causes; i++) {
		const struct cause *cause = change->causes[i];

		for (enum diff_side side = 0; side < SIDE_NR; side++) {
			for (int j = 0; j < change->side[side].nr_batches; j++)
				all[side][cause->state][j] += cause->weight[side][j];
		}
	}
	for (size_t i = 0; i < change->nr_causes; i++) {
		struct cause *cause = change->causes[i];

		for (enum diff_side side = 0; side < SIDE_NR; side++)
			cause->variance += estimate(change, cause, side, all[side][cause->state]);
		nr_large += cause->ns[SIDE_B] >= least_ns;
		stack_tally__sort(&cause->stacks);
	}
	qsort(change->causes, change->nr_causes, sizeof(*change->causes), most_grown_first);

	if (lacks_symbols(change)) {
		change->notes |= BIT(DIFF_NOTE_NO_SYMBOLS);
		return;
	}

	change->notes |= BIT(DIFF_NOTE_FEW_SAMPLES);
	limit = student__limit(RISK / (nr_large ?: 1), nr_batches - 2);
	for (size_t i = 0; i < change->nr_causes; i++) {
		struct cause *cause = change->causes[i];
		double needed_ns = fmax(limit * sqrt(cause->variance), least_ns);

		cause->is_sure = cause->nr[SIDE_B] >= LEAST_SEEN &&
				 cause__growth_ns(cause) > needed_ns;
		if (cause->is_sure)
			change->notes &= ~BIT(DIFF_NOTE_FEW_SAMPLES);
	}
}

int diff__find_causes(struct diff *diff)
{
	if (symbol__init(&diff->runs[0].pass.session->header.env) < 0)
		return -1;

	for (size_t i = 0; i < diff->names.seen.nr; i++)
		hashmap__init(&diff->changes[i].cause_by_function, hash_cause, same_cause, NULL);
	for (int i = 0; i < diff->nr_runs; i++) {
		if (collect(diff, i))
			return -1;
	}

	for (struct change *change = diff->changes; change < diff->changes + diff->names.seen.nr;
	     change++) {
		if (change->nr_causes)
			weigh_causes(change);
		else if (has_functions(change) && !(diff->notes & BIT(DIFF_NOTE_NO_CPU_SAMPLES)))
			change->notes |= BIT(DIFF_NOTE_FEW_SAMPLES);
	}
	return 0;
}
