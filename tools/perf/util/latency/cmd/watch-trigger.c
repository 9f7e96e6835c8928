// SPDX-License-Identifier: GPL-2.0
/* Which triggers share a dump, and which are skipped because of a limit. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "watch.h"

/* The other requests that a stall has held up end within this time after the first. */
#define AFTER_NS	(250 * (s64)NSEC_PER_MSEC)
#define HOUR_NS		(3600 * (s64)NSEC_PER_SEC)
/* The least time between two messages about skipped triggers. */
#define SKIPPED_NS	(60 * (s64)NSEC_PER_SEC)
/* With so many dumps waiting for their jobs, no more are made. */
#define MAX_WAITING	100

void watch__tell_skipped(struct watch *watch)
{
	if (watch->nr_skipped == watch->nr_skipped_told ||
	    watch__now() - watch->skipped_told_ns < SKIPPED_NS)
		return;

	watch_info("skipped %" PRIu64 " more trigger%s", watch->nr_skipped - watch->nr_skipped_told,
		   watch->nr_skipped - watch->nr_skipped_told == 1 ? "" : "s");
	watch->nr_skipped_told = watch->nr_skipped;
	watch->skipped_told_ns = watch__now();
}

static struct dump *skip(struct watch *watch, const char *why)
{
	if (watch->nr_skipped++ == watch->nr_skipped_told &&
	    (!watch->skipped_told_ns || watch__now() - watch->skipped_told_ns >= SKIPPED_NS)) {
		watch_info("skipped a trigger, because %s", why);
		watch->nr_skipped_told++;
		watch->skipped_told_ns = watch__now();
	}
	return NULL;
}

/* A dump that may not be made yet waits, for up to half of the time that is held. */
static struct dump *open_dump(struct watch *watch, const struct trigger *trigger)
{
	const struct watch_options *options = &watch->options;
	s64 latest_ns = watch__now() + options->hold_ns / 2, due_ns = 0;
	size_t nr_waiting = 0;
	struct dump *dump;

	list_for_each_entry(dump, &watch->dumps, node) {
		if (dump->stage == STAGE_OPEN)
			return dump;
		nr_waiting++;
	}

	if (watch->nr_closed >= options->per_hour)
		due_ns = watch->closed_ns[watch->nr_closed % options->per_hour] + HOUR_NS;
	if (due_ns > latest_ns)
		return skip(watch, "--per-hour allows no more dumps");
	if (watch->nr_closed)
		due_ns = max(due_ns, watch->closed_ns[(watch->nr_closed - 1) % options->per_hour] +
				     options->interval_ns);
	if (due_ns > latest_ns)
		return skip(watch, "--interval has not passed since the last dump");

	dump = nr_waiting < MAX_WAITING ? calloc(1, sizeof(*dump)) : NULL;
	if (!dump)
		return skip(watch, "too many dumps wait for their explanation or for --exec");
	dump->due_ns = max(due_ns, trigger->end_ns + AFTER_NS);
	dump->first_ns = INT64_MAX;
	dump->earlier_ns = watch->triggered_ns;
	dump->worst = *trigger;
	list_add_tail(&dump->node, &watch->dumps);
	return dump;
}

bool watch__trigger(struct watch *watch, const struct trigger *trigger)
{
	struct dump *dump = open_dump(watch, trigger);

	watch->nr_triggers++;
	watch->triggered_ns = max(watch->triggered_ns, trigger->end_ns);
	if (!dump)
		return false;

	dump->last_number = watch->nr_triggers;
	dump->nr_apart += !dump->nr_triggers++ || trigger->start_ns > dump->last_ns;
	dump->first_ns = min(dump->first_ns, trigger->start_ns);
	dump->last_ns = max(dump->last_ns, trigger->end_ns);
	dump->kinds |= BIT(trigger->kind);
	if (trigger->duration_ns >= 0)
		dump->sources |= BIT(trigger->source);
	if (trigger->duration_ns > dump->worst.duration_ns)
		dump->worst = *trigger;
	if (strlen(dump->stall_lines) + strlen(trigger->stall_line) < sizeof(dump->stall_lines))
		strcat(dump->stall_lines, trigger->stall_line);
	return true;
}

void watch__close_dump(struct watch *watch, struct dump *dump)
{
	dump->stage = STAGE_CLOSED;
	dump->due_ns = watch__now();
	watch->closed_ns[watch->nr_closed++ % watch->options.per_hour] = dump->due_ns;
}
