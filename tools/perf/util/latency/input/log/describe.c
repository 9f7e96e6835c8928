// SPDX-License-Identifier: GPL-2.0
/* Tell the user how a log was read, and what was left out. */
#include <string.h>
#include <linux/kernel.h>
#include "reader.h"

static const char * const ends[] = {
	[LOG_STAMPED_AUTO] = "end", [LOG_STAMPED_END] = "end", [LOG_STAMPED_START] = "start",
	[LOG_STAMPED_EITHER] = "start or the end",
};

const char *log_reader__describe(struct log_reader *r)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	const struct log_settler *s = &r->settler;
	char *out = r->message, zone[LOG_ZONE_CHARS];
	s64 step = r->resolution_ns;
	size_t unit = 0;

	out[0] = '\0';
	log_append(out, "%.400s: ", r->err.name);
	if (!r->nr_entries) {
		log_append(out, "no entries");
		return out;
	}
	for (; unit + 1 < ARRAY_SIZE(units) && !(step % 1000); unit++)
		step /= 1000;
	log_append(out, "%s, clock %s, resolution %lld %s", r->format->name,
		   log_clock__name(s->clock), (long long)step, units[unit]);
	if (s->guessed_zone)
		log_append(out, ", zone UTC%s (%s)", log_zone__format(zone, s->offset_s),
			   s->zone_name ?: "from the recording");
	if (s->guessed_date || s->guessed_year)
		log_append(out, ", %s from the recording", s->guessed_date ? "date" : "year");
	if (s->order)
		log_append(out, ", %s first", s->order == LOG_ORDER_DAY_FIRST ? "day" : "month");
	if (r->has_durations)
		log_append(out, ", durations%s%s, stamped at the %s%s",
			   r->habits.label[0] ? " from " : "", r->habits.label,
			   ends[r->shown ?: r->stamped], r->shown ? " (from the schedule)" : "");
	log_append(out, "%s%s", r->has_ids ? ", ids" : "", r->has_names ? ", thread names" : "");
	return out;
}

static char *start_warning(struct log_reader *r)
{
	if (r->message[0])
		log_append(r->message, "; ");
	else
		log_append(r->message, "%.400s: ", r->err.name);
	return r->message;
}

static void warn(struct log_reader *r, const struct log_tally *tally, const char *what)
{
	if (tally->nr)
		log_append(start_warning(r), "%s: %llu, first on line %llu", what,
			   (unsigned long long)tally->nr, (unsigned long long)tally->line);
}

/* A message of the reader's, without the log's name and the line. */
static const char *cause_of(const struct log_error *err)
{
	return err->text + err->cause;
}

const char *log_reader__warning(struct log_reader *r)
{
	const struct log_format *format = r->format;

	r->message[0] = '\0';
	if (r->skipped.code) {
		log_append(start_warning(r), "skipped, because %s", cause_of(&r->skipped));
		return r->message;
	}
	if (!format)
		return NULL;

	if (format->advice && r->nr_entries && !r->has_durations && !r->lacks_unit.nr)
		log_append(start_warning(r), "%s", format->advice);
	if (r->shown && !r->was_decided_at_once)
		log_append(start_warning(r), "the schedule shows that its stamps mark the %s",
			   ends[r->shown]);
	warn(r, &r->either_end,
	     "spans that may start or end at their stamp, with a bound that covers both (give --"
	     LOG_OPT_FORMAT " or --" LOG_OPT_STAMPED ")");
	warn(r, &r->late, r->format && r->format->next ?
	     "spans with no bound, as they may be from another host or were moved by the tracing system (if their clock is this machine's, give --"
	     LOG_OPT_STAMPED "=start)" :
	     "entries with no bound, as only a collector stamped them (if it is never late, give --"
	     LOG_OPT_STAMPED "=end)");
	warn(r, &r->unstamped, "lines left out for want of a time stamp");
	warn(r, &r->foreign, "lines left out that are not in the given format");
	warn(r, &r->bad, "rows left out that cannot be read");
	if (r->bad.nr)
		log_append(r->message, " (%s)", cause_of(&r->first_bad));
	warn(r, &r->lacks_unit, "durations left out for want of a unit (give --" LOG_OPT_UNIT ")");
	warn(r, &r->out_of_order, "entries too far out of order to sort (sort the log)");
	warn(r, &format->flaws.unpaired, "spans with only one end");
	warn(r, &format->flaws.unreadable, "events left out (no time, too long or cut short)");
	warn(r, &format->flaws.gaps, "places where the tracer lost events (enlarge its buffer)");
	if (r->source && log_source__nr_nuls(r->source))
		log_append(start_warning(r), "NUL bytes skipped, as copytruncate leaves them: %llu",
			   (unsigned long long)log_source__nr_nuls(r->source));
	return r->message[0] ? r->message : NULL;
}
