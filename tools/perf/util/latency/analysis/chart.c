// SPDX-License-Identifier: GPL-2.0
/* The chart's lanes, names and stacks. */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "util/intlist.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/latency/input/stack.h"
#include "util/latency/input/stream.h"
#include "util/clocks/recording.h"
#include "chart.h"

void chart__init(struct chart *chart, struct event_pass *pass)
{
	*chart = (struct chart) { .pass = pass };
	names__init(&chart->names);
	names__init(&chart->stack_keys);
	id_map__init(&chart->lane_by_id);
}

static void delete_lane(struct chart_lane *lane)
{
	free(lane->waits);
	free(lane->on_cpu.sample);
	free(lane->events.sample);
	free(lane->pieces);
	free(lane->entries);
	free(lane);
}

void chart__exit(struct chart *chart)
{
	for (size_t i = 0; i < chart->nr_lanes; i++)
		delete_lane(chart->lanes[i]);
	for (size_t i = 0; i < chart->nr_stacks; i++)
		free(chart->stacks[i].frames);
	free(chart->lanes);
	free(chart->stacks);
	free(chart->breaks);
	hashmap__clear(&chart->lane_by_id);
	names__exit(&chart->names);
	names__exit(&chart->stack_keys);
	wall_axis__exit(&chart->wall);
	timelines__delete(chart->timelines);
}

int chart__out_of_memory(void)
{
	pr_err("Out of memory. Show less with --time, --pid or --tid.\n");
	return -1;
}

void chart__note(struct chart *chart, const char *note)
{
	if (chart->nr_notes < CHART_MAX_NOTES)
		chart->notes[chart->nr_notes++] = note;
}

int chart__name(struct chart *chart, const char *text, u32 *number)
{
	return names__add(&chart->names, text, strlen(text), number);
}

static int add_stack(struct chart *chart, const struct stack *stack)
{
	struct chart_stack *new = array__grow(chart->stacks, chart->nr_stacks, sizeof(*new));
	const char *frame = stack->frames;
	u32 nr = 0;

	if (!new)
		return -ENOMEM;
	chart->stacks = new;
	new += chart->nr_stacks++;

	for (const char *c = frame; *c; c++)
		nr += *c == '\n';
	*new = (struct chart_stack) { .nr_frames = nr, .frames = calloc(nr + 1, sizeof(u32)) };
	if (!new->frames)
		return -ENOMEM;

	while (nr--) {
		size_t len = strcspn(frame, "\n");

		if (names__add(&chart->names, frame, len, &new->frames[nr]))
			return -ENOMEM;
		frame += len + 1;
	}
	return chart__name(chart, stack->function, &new->function);
}

int chart__stack(struct chart *chart, const struct stack *stack, u32 *index)
{
	if (names__add(&chart->stack_keys, stack->frames, strlen(stack->frames), index))
		return -ENOMEM;
	return *index < chart->nr_stacks ? 0 : add_stack(chart, stack);
}

bool chart__wants(s32 pid, s32 tid)
{
	struct intlist *pids = symbol_conf.pid_list, *tids = symbol_conf.tid_list;

	return (!pids || pid < 0 || intlist__has_entry(pids, pid)) &&
	       (!tids || tid < 0 || intlist__has_entry(tids, tid));
}

struct chart_lane *chart__lane(struct chart *chart, s32 pid, s32 tid, u32 name)
{
	long id = tid > 0 ? tid : pid > 0 ? -pid : 0;
	const struct timeline *thread;
	struct chart_lane *lane, **lanes;

	if (id && hashmap__find(&chart->lane_by_id, id, &lane))
		return lane;

	lanes = array__grow(chart->lanes, chart->nr_lanes, sizeof(*lanes));
	if (!lanes)
		return NULL;
	chart->lanes = lanes;
	lane = malloc(sizeof(*lane));
	if (!lane)
		return NULL;
	lanes[chart->nr_lanes++] = lane;

	thread = timelines__find(chart->timelines, labs(id));
	*lane = (struct chart_lane) {
		.pid = pid > 0 ? pid : -1,
		.tid = tid > 0 ? tid : -1,
		.name = name,
		.thread = tid > 0 ? thread : NULL,
	};
	if (thread && thread->comm[0] && chart__name(chart, thread->comm, &lane->name))
		return NULL;
	if (lane->thread) {
		lane->waits = calloc(thread->nr_turns + 1, sizeof(*lane->waits));
		if (!lane->waits)
			return NULL;
	}
	return id && hashmap__add(&chart->lane_by_id, id, lane) ? NULL : lane;
}

int chart__load_threads(struct chart *chart)
{
	struct perf_session *session = chart->pass->session;
	char nothing[] = "";
	const struct stack no_stack = { nothing, nothing, false };
	struct hashmap_entry *entry;
	struct hashmap *by_tid;
	size_t bucket;
	u32 none;

	if (!event_stream__check_session(session))
		return -1;
	chart->recording = perf_session__clocks(session);
	chart->timelines = timelines__load(session);
	if (!chart->timelines)
		return -1;
	chart->first = chart->timelines->first ?: CLOCK_TIME_MAX;
	chart->last = chart->timelines->last;

	/* This takes number 0 of both the names and the stacks. */
	if (chart__stack(chart, &no_stack, &none))
		return chart__out_of_memory();

	by_tid = &chart->timelines->by_tid;
	hashmap__for_each_entry(by_tid, entry, bucket) {
		struct timeline *thread = entry->pvalue;

		if (!chart__wants(thread->pid, thread->tid))
			continue;
		thread->priv = chart__lane(chart, thread->pid, thread->tid, 0);
		if (!thread->priv)
			return chart__out_of_memory();
	}

	if (!chart->timelines->has_switches)
		chart__note(chart,
			    "The recording has no context switches, so blocked time is not shown. 'perf clocks record' records them.");
	return 0;
}

static int by_ids(const void *left, const void *right)
{
	const struct chart_lane *a = *(struct chart_lane * const *)left;
	const struct chart_lane *b = *(struct chart_lane * const *)right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return (a->name > b->name) - (a->name < b->name);
}

int chart__finish(struct chart *chart)
{
	size_t kept = 0;

	for (size_t i = 0; i < chart->nr_lanes; i++) {
		struct chart_lane *lane = chart->lanes[i];

		if (lane->nr_pieces || lane->events.nr || lane->nr_entries)
			chart->lanes[kept++] = lane;
		else
			delete_lane(lane);
	}
	chart->nr_lanes = kept;

	if (!kept) {
		pr_err("%s: it has nothing to show%s.\n", chart->pass->data.path,
		       chart->is_cut || symbol_conf.pid_list || symbol_conf.tid_list ?
		       " within --time, --pid and --tid" : ": no samples, switches or markers");
		return -1;
	}
	qsort(chart->lanes, kept, sizeof(*chart->lanes), by_ids);
	return 0;
}
