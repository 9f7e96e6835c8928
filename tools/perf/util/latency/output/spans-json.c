// SPDX-License-Identifier: GPL-2.0
/* Spans by name, and what got slower, for programs. */
#include <math.h>
#include <linux/bits.h>

#include "json.h"
#include "spans.h"

static void add_summary(struct json_object *json, const struct span_summary *summary)
{
	json__int(json, "count", summary->nr);
	json__int(json, "median_ns", summary->median_ns);
	json__int(json, "p99_ns", summary->p99_ns);
	json__int(json, "max_ns", summary->max_ns);
	json__bound(json, "total_ns", summary->total_ns);
}

int span_summaries__print_json(const struct span_summary *summaries, size_t nr)
{
	struct json_object *root = json__object(NULL, NULL), *list = json__array(root, "spans");

	for (size_t i = 0; i < nr; i++) {
		struct json_object *json = json__object(list, NULL);

		json__text(json, "name", summaries[i].name);
		add_summary(json, &summaries[i]);
	}
	return json__print(stdout, root, /*is_indented=*/true);
}

static void add_side(struct json_object *parent, const char *key, const struct change *change,
		     enum diff_side side)
{
	const struct change_side *spans = &change->side[side];
	bool is_split = change->is_split && change__is_compared(change);
	struct json_object *json;
	u64 ns[STATE_UNKNOWN];

	if (!spans->summary.nr) {
		json__null(parent, key);
		return;
	}

	json = json__object(parent, key);
	add_summary(json, &spans->summary);
	for (enum thread_state state = 0; state < STATE_UNKNOWN; state++)
		ns[state] = is_split ? (u64)llround(spans->ns[state]) : CLOCK_BOUND_UNKNOWN;
	json__split(json, ns, STATE_UNKNOWN);
}

static void add_growth(struct json_object *json, const struct growth *growth)
{
	json__text(json, "state", text__state(growth->state));
	json__text(json, "function", growth->function);
	json__frames(json, "frames", growth__stack(growth));
	json__int(json, "a_ns", llround(growth->ns[SIDE_A]));
	json__int(json, "b_ns", llround(growth->ns[SIDE_B]));
	json__int(json, "a_count", growth->nr[SIDE_A]);
	json__int(json, "b_count", growth->nr[SIDE_B]);
}

static void add_growths(struct json_object *json, const struct change *change)
{
	struct json_object *list = json__array(json, "functions");

	for (size_t i = 0; i < change->nr_growths; i++) {
		if (change->growths[i].is_sure)
			add_growth(json__object(list, NULL), &change->growths[i]);
	}
	if (change->notes & BIT(DIFF_NOTE_FEW_SAMPLES) && change__suspect(change))
		add_growth(json__object(json, "suspect"), change__suspect(change));
	else
		json__null(json, "suspect");
}

static void add_change(struct json_object *json, const struct change *change)
{
	const struct shift *shift = change__shift(change);

	json__text(json, "name", change->name);
	json__text(json, "verdict", diff_verdicts[change->verdict]);
	if (change__is_compared(change)) {
		json__text(json, "measure", change->measure == MEASURE_MEAN ? "mean" : "typical");
		json__int(json, "before_ns", llround(shift->before));
		json__int(json, "change_ns", llround(shift->change));
		json__int(json, "noise_ns", llround(change->noise_ns));
	}
	add_side(json, "a", change, SIDE_A);
	add_side(json, "b", change, SIDE_B);
	if (change->verdict == VERDICT_SLOWER)
		add_growths(json, change);
	notes__add_json(diff_notes, change->notes, json);
}

int diff__print_json(const struct diff *diff)
{
	struct json_object *root = json__object(NULL, NULL), *slower, *others;

	json__int(root, "pairs", diff->nr_runs / SIDE_NR);
	json__int(root, "compared", diff->nr_compared);
	notes__add_json(diff_notes, diff->notes, root);
	slower = json__array(root, "slower");
	others = json__array(root, "others");
	for (const struct change *change = diff->changes; change < diff->changes + diff->nr_changes;
	     change++)
		add_change(json__object(change->verdict == VERDICT_SLOWER ? slower : others, NULL),
			   change);
	return json__print(stdout, root, /*is_indented=*/true);
}
