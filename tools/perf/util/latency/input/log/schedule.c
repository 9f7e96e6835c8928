// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "schedule.h"

#define QUARTER_NS	(15 * LOG_MINUTE_NS)
/* A reading is tested on this many entries, and is not rejected on fewer misses. */
#define TRIALS_MAX	128
#define MISSES_MIN	8
/* A program reads the clock for a stamp and for a duration up to this far apart. */
#define SLACK_NS	(50 * (s64)NSEC_PER_USEC)

/* Was the entry's thread on a CPU at its stamp moved by @shift_ns? 1, 0, or -1 if unknown. */
static int ran(const struct log_context *context, const struct log_entry *entry, s64 shift_ns,
	       s64 slack_ns)
{
	const struct log_span *span = &context->span[entry->clock];
	s64 at_ns = entry->time_ns + shift_ns;

	slack_ns += entry->resolution_ns;
	if (at_ns < span->start_ns + slack_ns || at_ns > span->end_ns - slack_ns)
		return -1;
	return context->ran(context->ran_data, entry,
			    at_ns - slack_ns + (entry->truncates ? entry->resolution_ns : 0),
			    at_ns + slack_ns);
}

static void count(struct log_trial *trial, int result)
{
	trial->nr += result >= 0;
	trial->misses += !result;
}

static bool fits(const struct log_trial *trial)
{
	return trial->nr && 10 * trial->misses <= trial->nr;
}

static bool is_rejected(const struct log_trial *trial)
{
	return trial->misses >= MISSES_MIN && 2 * trial->misses >= trial->nr;
}

static void test_ends(struct log_schedule *schedule, const struct log_context *context,
		      const struct log_entry *entry, bool has_ids)
{
	s64 slack_ns = SLACK_NS + entry->duration_resolution_ns + entry->duration_ns / 1000;
	int before, after;

	/* In a span this short, both readings put the other end at the stamp. */
	if (schedule->as_end.nr == TRIALS_MAX ||
	    entry->duration_ns / 2 <= slack_ns + entry->resolution_ns ||
	    (schedule->as_end.nr &&
	     (entry->stamped != schedule->claim || has_ids != schedule->has_ids)))
		return;
	before = ran(context, entry, -entry->duration_ns, slack_ns);
	after = before < 0 ? -1 : ran(context, entry, entry->duration_ns, slack_ns);
	if (after < 0)
		return;
	schedule->claim = entry->stamped;
	schedule->has_ids = has_ids;
	count(&schedule->as_end, before);
	count(&schedule->as_start, after);
}

/* Try each other zone that would put the entry inside the recording. */
static void test_zones(struct log_schedule *schedule, const struct log_context *context,
		       const struct log_entry *entry)
{
	const struct log_span *span = &context->span[entry->clock];
	const struct log_trial *assumed = &schedule->shifted[LOG_QUARTERS_MAX];
	s64 first = -div_floor(entry->time_ns - span->start_ns, QUARTER_NS);
	s64 last = div_floor(span->end_ns - entry->time_ns, QUARTER_NS);

	if (assumed->nr == TRIALS_MAX && !is_rejected(assumed))
		return;
	first = max_t(s64, first, -LOG_QUARTERS_MAX);
	for (s64 i = first; i <= last && i <= LOG_QUARTERS_MAX; i++) {
		struct log_trial *trial = &schedule->shifted[LOG_QUARTERS_MAX + i];

		if (trial->nr < TRIALS_MAX)
			count(trial, ran(context, entry, i * QUARTER_NS, SLACK_NS));
	}
}

void log_schedule__test(struct log_schedule *schedule, const struct log_settler *s,
			const struct log_entry *entry)
{
	bool has_ids = entry->pid > 0 || entry->tid > 0;

	if (!s->context->ran || !s->context->span[entry->clock].known || entry->unbounded ||
	    entry->resolution_ns > LOG_SECOND_NS)
		return;
	/* A line with no ids may be of a program that was not recorded, so it refutes nothing. */
	if (entry->has_duration && (has_ids || entry->stamped == LOG_STAMPED_EITHER))
		test_ends(schedule, s->context, entry, has_ids);
	if (s->guessed_zone && has_ids)
		test_zones(schedule, s->context, entry);
}

/* Where one of the two must be right, a few entries decide. To overturn a reading takes many. */
static bool wins(const struct log_schedule *schedule, const struct log_trial *winner,
		 const struct log_trial *loser)
{
	if (schedule->claim != LOG_STAMPED_EITHER)
		return fits(winner) && is_rejected(loser);
	return fits(winner) && loser->misses >= 4 * winner->misses + (schedule->has_ids ? 1 : 4);
}

enum log_stamped log_schedule__end(const struct log_schedule *schedule)
{
	if (wins(schedule, &schedule->as_start, &schedule->as_end))
		return LOG_STAMPED_START;
	return wins(schedule, &schedule->as_end, &schedule->as_start) ? LOG_STAMPED_END :
									LOG_STAMPED_AUTO;
}

int log_schedule__check(const struct log_schedule *schedule, const struct log_settler *s,
			enum log_stamped taken)
{
	const struct log_trial *assumed = &schedule->shifted[LOG_QUARTERS_MAX], *best = NULL;
	enum log_stamped shown = log_schedule__end(schedule);
	char zone[LOG_ZONE_CHARS], better[LOG_ZONE_CHARS];
	bool starts = shown == LOG_STAMPED_START;

	s->err->line = 0;
	for (size_t i = 0; i < ARRAY_SIZE(schedule->shifted) && is_rejected(assumed); i++) {
		const struct log_trial *trial = &schedule->shifted[i];

		if (fits(trial) && trial->nr >= (best ? best->nr : MISSES_MIN))
			best = trial;
	}
	if (best)
		return log_fail(s->err, EINVAL,
				"it was read at UTC%s, but then %u of %u lines were stamped while their thread was not on a CPU; the recording fits --%s=%s",
				log_zone__format(zone, s->offset_s), assumed->misses, assumed->nr,
				LOG_OPT_ZONE, log_zone__format(better, s->offset_s -
							       (best - assumed) * 15 * 60));
	if (!shown || shown == taken || taken == LOG_STAMPED_EITHER)
		return 0;
	return log_fail(s->err, EINVAL,
			"its stamps were taken to mark %ss, but then %u of %u spans %s while their thread was not on a CPU; the recording fits --%s=%s",
			starts ? "end" : "start",
			(starts ? &schedule->as_end : &schedule->as_start)->misses,
			schedule->as_end.nr, starts ? "start" : "end", LOG_OPT_STAMPED,
			starts ? "start" : "end");
}
