/* SPDX-License-Identifier: GPL-2.0 */
/* Why each span of a timeline took as long as it did, as perf clocks slowest would say it. */
#ifndef __PERF_LATENCY_ANALYSIS_TIMELINE_EXPLAIN_H
#define __PERF_LATENCY_ANALYSIS_TIMELINE_EXPLAIN_H

#include "flame.h"
#include "timeline.h"

/**
 * struct explanation - the answer for one span
 * @rank: the place of the span in the timeline's requests, where the slowest is 0
 * @finding: what perf clocks slowest says of it
 * @path: its critical path, which is empty if the span cannot be judged
 * @is_shared: its thread also serves others, so the path may have their work
 */
struct explanation {
	size_t rank;
	struct finding finding;
	struct flame_path path;
	bool is_shared;
};

/*
 * Call @visit for the spans of a finished timeline, slowest first, and want their stacks. If
 * their paths are too long in all, the shortest spans are left out, and the timeline gets a note.
 * Returns 0, -ENOMEM, or the first result of @visit that is not 0.
 */
int timeline__explain(struct timeline *timeline,
		      int (*visit)(void *context, struct explanation *explanation), void *context);

/* Add the path to the empty @flame, and finish that. Returns 0 or -ENOMEM. */
int explanation__fill_flame(struct explanation *explanation, struct flame *flame);

/*
 * Put the steps earliest first, and join those that one thread takes in a row. A kind then says
 * only whether it is STEP_UNKNOWN, so no flame can be filled afterwards. Summed steps are joined
 * only with each other.
 */
const struct path *explanation__join_steps(struct explanation *explanation);

enum handover {
	/* The path stays on one thread, or the order of its steps is made up. */
	HANDOVER_NONE,
	/* The path goes on to a thread that is waited for. */
	HANDOVER_WAIT,
	HANDOVER_WAKE,
};

/* How the joined @path gets from @step to the next, if there is one. */
enum handover step__handover(const struct step *step, const struct path *path);

#endif /* __PERF_LATENCY_ANALYSIS_TIMELINE_EXPLAIN_H */
