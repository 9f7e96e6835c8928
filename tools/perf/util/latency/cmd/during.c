// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/sample.h"
#include "during.h"
#include "util/latency/input/stream.h"
#include "util/latency/input/timeline.h"
#include "util/latency/model/units.h"

/* Whose span it is: a tid, minus a pid, or this. */
#define ANY_THREAD	0

struct during_span {
	s64 start, end;
	s32 owner;
};

struct tally {
	u64 nr_spans, nr_without_duration, nr_without_ids;
	u64 total_ns, worst_bound;
	bool has_lines;
};

#define VERDICT_BITS	6

struct verdict {
	const char *text;
	bool matches;
};

static int compare(const void *left, const void *right)
{
	const struct during_span *a = left, *b = right;

	if (a->owner != b->owner)
		return a->owner < b->owner ? -1 : 1;
	return (a->start > b->start) - (a->start < b->start);
}

/* Sort, and join those of one owner that overlap. */
static void compact(struct event_during *during)
{
	struct during_span *last = during->spans;

	if (!during->nr)
		return;

	qsort(during->spans, during->nr, sizeof(*last), compare);
	for (size_t i = 1; i < during->nr; i++) {
		const struct during_span *span = &during->spans[i];

		if (span->owner == last->owner && span->start <= last->end)
			last->end = max(last->end, span->end);
		else
			*++last = *span;
	}
	during->nr = last + 1 - during->spans;
}

static int add_span(struct event_during *during, struct during_span span)
{
	if (during->nr == during->allocated) {
		struct during_span *spans;

		compact(during);
		during->allocated = 2 * during->nr + 1024;
		spans = realloc(during->spans, during->allocated * sizeof(span));
		if (!spans) {
			pr_err("--during: out of memory. Match fewer lines.\n");
			return -1;
		}
		during->spans = spans;
	}
	during->spans[during->nr++] = span;
	return 0;
}

/* A marker's name is in one place for many spans, and a regex takes far longer than a marker. */
static bool matches(const regex_t *regex, const struct log_event *event, struct verdict *cache)
{
	const char *text = event->entry.text;
	struct verdict *verdict = &cache[hash_ptr(text, VERDICT_BITS)];

	if (event->role == MARKER_NONE || verdict->text != text)
		*verdict = (struct verdict) { text, !regexec(regex, text, 0, NULL, 0) };
	return verdict->matches;
}

static int read_spans(struct event_during *during, struct event_stream *stream,
		      const regex_t *regex, struct tally *tally)
{
	struct verdict cache[1 << VERDICT_BITS] = { };
	struct log_event event;
	int ret;

	while ((ret = event_stream__next(stream, &event)) > 0) {
		s32 owner = event.tid > 0 ? event.tid : event.pid > 0 ? -event.pid : ANY_THREAD;

		if (!matches(regex, &event, cache))
			continue;
		if (!event.entry.has_duration) {
			tally->nr_without_duration++;
			continue;
		}
		if (add_span(during, (struct during_span) { event.start, event.end, owner }))
			return -1;

		tally->nr_spans++;
		tally->has_lines |= event.role == MARKER_NONE;
		tally->nr_without_ids += owner == ANY_THREAD && !event.is_global;
		tally->total_ns = clock_bound__add(tally->total_ns, event.end - event.start);
		tally->worst_bound = max(tally->worst_bound, event.span_bound);
	}
	return ret;
}

static int summarise(const struct event_during *during, const struct tally *tally)
{
	char total[DURATION_TEXT_MAX], bound[DURATION_TEXT_MAX];

	if (!tally->nr_spans && tally->nr_without_duration && during->logs.nr == 1 &&
	    during->logs.log[0].markers) {
		pr_err("The markers that were chosen make no span. That takes a begin, and an end of the same name.\n");
		return -1;
	}
	if (!tally->nr_spans && tally->nr_without_duration) {
		pr_err("--events: none of the %llu lines that were chosen has a duration. Log one, or show where it is with --%s.\n",
		       (unsigned long long)tally->nr_without_duration, LOG_OPT_PATTERN);
		return -1;
	}
	if (!tally->nr_spans) {
		pr_err("--during '%s': no line inside the recording matches. See the lines with 'perf script --events'.\n",
		       during->pattern ?: "");
		return -1;
	}

	pr_info("Spans: %" PRIu64 ", %s in all; their ends may be off by %s.\n", tally->nr_spans,
		duration_text(total, tally->total_ns), duration_text(bound, tally->worst_bound));
	if (span_is_coarse(tally->total_ns / tally->nr_spans, tally->worst_bound))
		pr_warning("That is much for spans of this length.%s\n",
			   tally->has_lines ? " Log times with more digits." : "");
	if (tally->nr_without_ids)
		pr_warning("Spans that name no thread, and so take the samples of all: %llu. Log the tid.\n",
			   (unsigned long long)tally->nr_without_ids);
	return 0;
}

static int read_logs(struct event_during *during, struct perf_session *session,
		     const regex_t *regex)
{
	struct timelines *timelines;
	struct tally tally = { };
	int err = timelines__load_for_ids(session, &timelines);

	for (size_t i = 0; !err && i < during->logs.nr; i++) {
		struct event_stream *stream = event_stream__open(&during->logs.log[i], session,
								 timelines);

		err = stream ? read_spans(during, stream, regex, &tally) : -1;
		event_stream__close(stream);
	}
	timelines__delete(timelines);
	compact(during);
	return err ?: summarise(during, &tally);
}

int event_during__compile(regex_t *regex, const char *pattern)
{
	int err = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char message[128];

	if (!err)
		return 0;

	regerror(err, regex, message, sizeof(message));
	pr_err("--during '%s': %s. It takes an extended regular expression.\n", pattern, message);
	return -1;
}

int event_during__open(struct event_during *during, struct perf_session *session)
{
	regex_t regex;
	int err;

	during->nr = 0;
	if (!during->logs.nr && during->pattern &&
	    (!event_logs__check(&during->logs) || event_logs__add_markers(&during->logs, session)))
		return -1;
	if (!during->logs.nr && during->pattern) {
		pr_err("--during chooses markers, and the recording has none; or lines of a log. Name it with --events.\n");
		return -1;
	}
	if (!during->logs.nr)
		return event_logs__check(&during->logs) ? 0 : -1;
	if (!event_stream__check_session(session) ||
	    event_logs__find_markers(&during->logs, session) ||
	    event_during__compile(&regex, during->pattern ?: "^"))
		return -1;

	err = read_logs(during, session, &regex);
	regfree(&regex);
	return err;
}

void event_during__close(struct event_during *during)
{
	zfree(&during->spans);
	event_logs__exit(&during->logs);
}

static bool owner_has(const struct event_during *during, s32 owner, s64 time)
{
	struct during_span key = { .start = time, .owner = owner };
	size_t low = 0, high = during->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(&during->spans[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && during->spans[low - 1].owner == owner && during->spans[low - 1].end >= time;
}

bool __event_during__has(const struct event_during *during, const struct perf_sample *sample)
{
	s32 pid = sample->pid, tid = sample->tid;

	/* What looks like a pid in a log may be the id of a thread. */
	return (tid > 0 && owner_has(during, tid, sample->time)) ||
	       (tid > 0 && owner_has(during, -tid, sample->time)) ||
	       (pid > 0 && owner_has(during, -pid, sample->time)) ||
	       owner_has(during, ANY_THREAD, sample->time);
}
