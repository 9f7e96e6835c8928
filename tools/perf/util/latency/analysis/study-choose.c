// SPDX-License-Identifier: GPL-2.0
/* The slowest requests and some ordinary ones, from one reading of the logs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "study-pool.h"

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
	size_t at;

	if (study->nr_slow == study->nr_wanted) {
		if (slowest_first(&request, &study->slow[study->nr_slow - 1]) >= 0)
			return 0;
		drop_text(&study->slow[--study->nr_slow]);
	}

	if (log_entry__keep(&request.event.entry))
		return -ENOMEM;

	for (at = study->nr_slow++; at && slowest_first(&request, &study->slow[at - 1]) < 0; at--)
		study->slow[at] = study->slow[at - 1];
	study->slow[at] = request;
	return 0;
}

/* Spans of other names are other work, so compare the slowest with its like where it has some. */
static void choose_ordinary(struct study *study, struct request_pools *pools)
{
	struct request_pool *pool = NULL;

	for (size_t i = 0; i < study->nr_slow && !pool; i++) {
		pool = request_pools__find(pools, &study->slow[i].event.entry);
		if (pool && pool->nr < MIN_SAMPLE_SIZE)
			pool = NULL;
	}

	for (size_t i = 0; i < study->nr_slow && pool; i++) {
		if (request_pools__find(pools, &study->slow[i].event.entry) != pool)
			study->slow[i].notes |= BIT(NOTE_OTHER_NAME);
	}

	pool = pool ?: &pools->all;
	study->ordinary = pool->sample;
	study->nr_ordinary = pool->nr;
	study->ordinary_name = pool->name;
	*pool = (struct request_pool) { };
}

static void keep_middle_half(struct study *study)
{
	size_t nr = study->nr_ordinary, quarter = (nr + 2) / 4;

	qsort(study->ordinary, nr, sizeof(*study->ordinary), slowest_first);
	study->nr_ordinary = nr < MIN_SAMPLE_SIZE ? 0 : nr - 2 * quarter;
	memmove(study->ordinary, study->ordinary + quarter,
		study->nr_ordinary * sizeof(*study->ordinary));
}

static int read_log(struct study *study, const struct event_log *log, struct request_pools *pools)
{
	struct event_stream *stream = event_stream__open(log, study->pass->session,
							 study->timelines);
	struct request request = { .path = log->path };
	int ret = -1;

	while (stream && (ret = event_stream__next(stream, &request.event)) > 0) {
		if (!request.event.entry.has_duration ||
		    (study->regex && regexec(study->regex, request.event.entry.text, 0, NULL, 0)))
			continue;

		study->nr_requests++;
		if (request_pools__add(pools, &request) || consider_slow(study, request)) {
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
	struct request_pools pools;
	int err = 0;

	stack_tally__init(&study->ordinary_profile.running);
	stack_tally__init(&study->ordinary_profile.blocked);
	if (!event_stream__check_session(study->pass->session))
		return -1;

	study->slow = calloc(study->nr_wanted, sizeof(*study->slow));
	if (!study->slow) {
		pr_err("Out of memory for %u requests. Try a smaller -n.\n", study->nr_wanted);
		return -1;
	}

	study->timelines = timelines__load(study->pass->session);
	if (!study->timelines)
		return -1;

	request_pools__init(&pools);
	for (size_t i = 0; i < logs->nr && !err; i++)
		err = read_log(study, &logs->log[i], &pools);
	if (!err && study->nr_requests) {
		choose_ordinary(study, &pools);
		keep_middle_half(study);
	}
	request_pools__exit(&pools);
	if (err || study->nr_requests)
		return err;

	if (study->regex)
		pr_err("--during: no span inside the recording matches. See them with 'perf script --events'.\n");
	else if (logs->nr == 1 && logs->log[0].markers)
		pr_err("The markers make no span. That takes a begin, and an end of the same name.\n");
	else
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
	free(study->ordinary_name);
	timelines__delete(study->timelines);
}
