// SPDX-License-Identifier: GPL-2.0
/* The slowest requests and some ordinary ones, from one reading of the logs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "../../debug.h"
#include "study.h"

#define SAMPLE_SIZE	256
/* With fewer requests, none is ordinary. */
#define MIN_SAMPLE_SIZE	4

static int slowest_first(const void *left, const void *right)
{
	const struct request *a = left, *b = right;

	if (request__duration_ns(a) != request__duration_ns(b))
		return request__duration_ns(a) > request__duration_ns(b) ? -1 : 1;
	return (a->event.end > b->event.end) - (a->event.end < b->event.end);
}

static void drop_text(struct request *request)
{
	free((char *)request->event.entry.text);
}

static int consider_slow(struct study *study, struct request request)
{
	const struct log_entry *entry = &request.event.entry;
	size_t at;

	if (study->nr_slow == study->nr_wanted) {
		if (slowest_first(&request, &study->slow[study->nr_slow - 1]) >= 0)
			return 0;
		drop_text(&study->slow[--study->nr_slow]);
	}

	request.event.entry.text = memdup(entry->text, entry->text_len + 1);
	if (!entry->text)
		return -ENOMEM;

	for (at = study->nr_slow++; at && slowest_first(&request, &study->slow[at - 1]) < 0; at--)
		study->slow[at] = study->slow[at - 1];
	study->slow[at] = request;
	return 0;
}

/* Reservoir sampling. The seed is fixed, so the same input gives the same answer. */
static void consider_ordinary(struct study *study, struct request request, unsigned short seed[3])
{
	u64 slot = study->nr_ordinary;

	if (slot < SAMPLE_SIZE)
		study->nr_ordinary++;
	else
		slot = ((u64)nrand48(seed) << 31 | nrand48(seed)) % study->nr_requests;

	request.event.entry.text = NULL;
	if (slot < SAMPLE_SIZE)
		study->ordinary[slot] = request;
}

static void keep_middle_half(struct study *study)
{
	size_t nr = study->nr_ordinary, quarter = (nr + 2) / 4;

	qsort(study->ordinary, nr, sizeof(*study->ordinary), slowest_first);
	study->nr_ordinary = nr < MIN_SAMPLE_SIZE ? 0 : nr - 2 * quarter;
	memmove(study->ordinary, study->ordinary + quarter,
		study->nr_ordinary * sizeof(*study->ordinary));
}

static int read_log(struct study *study, const struct event_log *log, unsigned short seed[3])
{
	struct event_stream *stream = event_stream__open(log, study->pass->session,
							 study->timelines);
	struct request request = { .path = log->path };
	int ret = -1;

	while (stream && (ret = event_stream__next(stream, &request.event)) > 0) {
		if (!request.event.entry.has_duration)
			continue;

		study->nr_requests++;
		consider_ordinary(study, request, seed);
		if (consider_slow(study, request)) {
			pr_err("%s: out of memory.\n", log->path);
			ret = -1;
			break;
		}
	}
	event_stream__close(stream);
	return ret;
}

int study__choose(struct study *study, const struct event_logs *logs)
{
	unsigned short seed[3] = { 1, 2, 3 };

	stack_tally__init(&study->ordinary_profile.running);
	stack_tally__init(&study->ordinary_profile.blocked);
	if (!event_stream__check_session(study->pass->session))
		return -1;

	study->slow = calloc(study->nr_wanted, sizeof(*study->slow));
	study->ordinary = calloc(SAMPLE_SIZE, sizeof(*study->ordinary));
	if (!study->slow || !study->ordinary) {
		pr_err("Out of memory for %u requests. Try a smaller -n.\n", study->nr_wanted);
		return -1;
	}

	study->timelines = timelines__load(study->pass->session);
	if (!study->timelines)
		return -1;

	for (size_t i = 0; i < logs->nr; i++) {
		if (read_log(study, &logs->log[i], seed))
			return -1;
	}
	keep_middle_half(study);
	if (study->nr_requests)
		return 0;

	pr_err("No line inside the recording has a duration. Log one, or show where it is with --%s.\n",
	       LOG_OPT_PATTERN);
	return -1;
}

static void exit_profile(struct request_profile *profile)
{
	stack_tally__exit(&profile->running);
	stack_tally__exit(&profile->blocked);
}

void study__exit(struct study *study)
{
	for (size_t i = 0; i < study->nr_slow; i++) {
		if (study->slow[i].profile)
			exit_profile(study->slow[i].profile);
		free(study->slow[i].profile);
		drop_text(&study->slow[i]);
	}
	exit_profile(&study->ordinary_profile);
	free(study->slow);
	free(study->ordinary);
	timelines__delete(study->timelines);
}
