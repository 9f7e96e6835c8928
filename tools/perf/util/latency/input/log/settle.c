// SPDX-License-Identifier: GPL-2.0
/* From a stamp as written to a time on a clock: the year, the date, the zone, the unit. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "calendar.h"
#include "settle.h"

/* Lines may be this far out of order without meaning a new pass through an hour. */
#define DISORDER_NS	LOG_MINUTE_NS
/* Lines this close together are in the same pass through a repeated hour. */
#define CONTINUITY_NS	(10 * LOG_MINUTE_NS)
/* A step back by more than these starts a new day, or a new year. */
#define NEW_DAY_NS	(2 * LOG_HOUR_NS)
#define NEW_YEAR_NS	(31 * LOG_DAY_NS)
/* The longest run of years without a 29 February. */
#define LEAP_GAP	8

static int refuse(struct log_settler *s, const struct log_stamp *stamp, const char *why)
{
	int len = min_t(s64, (stamp->end - stamp->start), 60);

	return log_fail(s->err, EINVAL, "'%.*s' %s", len, stamp->start, why);
}

static s64 distance(const struct log_span *span, s64 ns)
{
	if (ns < span->start_ns)
		return span->start_ns - ns;
	return ns > span->end_ns ? ns - span->end_ns : 0;
}

static const struct log_span *recorded(const struct log_settler *s)
{
	return &s->context->span[s->clock];
}

/* The recording's span as the log's writer would have stamped it. */
static int local_span(struct log_settler *s, const struct log_stamp *stamp, struct log_span *span)
{
	s32 start_s = stamp->offset_s, end_s = stamp->offset_s;

	*span = *recorded(s);
	if (!span->known)
		return refuse(s, stamp,
			      "leaves the date open, and the recording has no wall-clock time to settle it; record with clocks, or log ISO 8601 dates");
	if (!stamp->has_offset) {
		log_zone__offset(&s->zone, span->start_ns, &start_s);
		log_zone__offset(&s->zone, span->end_ns, &end_s);
	}
	span->start_ns += min(start_s, end_s) * LOG_SECOND_NS;
	span->end_ns += max(start_s, end_s) * LOG_SECOND_NS;
	return 0;
}

static s64 floor_to(s64 ns, s64 step_ns)
{
	return ns - (ns % step_ns + step_ns) % step_ns;
}

/* A log starts on the last day that is not after the recording, and then runs on. */
static int settle_day(struct log_settler *s, const struct log_stamp *stamp, s64 *local_ns)
{
	struct log_span span;

	s->guessed_date = true;
	if (s->has_previous) {
		s64 latest_ns = s->previous_local_ns + LOG_DAY_NS - NEW_DAY_NS;

		*local_ns = floor_to(latest_ns - stamp->of_day_ns, LOG_DAY_NS) + stamp->of_day_ns;
		return 0;
	}
	if (local_span(s, stamp, &span))
		return s->err->code;
	*local_ns = floor_to(span.end_ns + DISORDER_NS - stamp->of_day_ns, LOG_DAY_NS) +
		    stamp->of_day_ns;
	if (*local_ns - LOG_DAY_NS >= span.start_ns)
		return refuse(s, stamp,
			      "has no date, and the recording covers that time on more than one day; log dates, as with strace -ttt");
	return 0;
}

/* Likewise, in the last year that is not well after the recording. */
static int settle_year(struct log_settler *s, const struct log_stamp *stamp, s64 *local_ns)
{
	struct log_span span;
	s64 latest_ns;
	int year;

	s->guessed_year = true;
	if (s->has_previous) {
		latest_ns = s->previous_local_ns + 365 * LOG_DAY_NS - NEW_YEAR_NS;
	} else {
		if (local_span(s, stamp, &span))
			return s->err->code;
		latest_ns = span.end_ns + NEW_YEAR_NS;
	}

	year = log_calendar__year(latest_ns);
	for (int back = 0; back <= LEAP_GAP; back++) {
		if (log_calendar__midnight(year - back, stamp->month, stamp->day, local_ns) &&
		    *local_ns <= latest_ns) {
			*local_ns += stamp->of_day_ns;
			return 0;
		}
	}
	return refuse(s, stamp, "is not a date that exists; correct the line, or drop it");
}

void log_settler__preview(struct log_settler *s, const struct log_stamp *stamp)
{
	if (s->order || stamp->shape != LOG_SHAPE_EITHER_FIRST)
		return;
	if (stamp->day > 12)
		s->order = LOG_ORDER_DAY_FIRST;
	else if (stamp->month > 12)
		s->order = LOG_ORDER_MONTH_FIRST;
}

static bool near_recording(const struct log_settler *s, int year, int month, int day)
{
	s64 ns;

	return recorded(s)->known && log_calendar__midnight(year, month, day, &ns) &&
	       distance(recorded(s), ns) <= 12 * LOG_DAY_NS;
}

static int settle_order(struct log_settler *s, const struct log_stamp *stamp)
{
	bool day_first;

	log_settler__preview(s, stamp);
	if (s->order || stamp->day == stamp->month)
		return 0;
	day_first = near_recording(s, stamp->year, stamp->month, stamp->day);
	if (day_first == near_recording(s, stamp->year, stamp->day, stamp->month))
		return refuse(s, stamp,
			      "may have the day or the month first, and the recording does not say which; describe it with --"
			      LOG_OPT_PATTERN ", using %d and %m");
	s->order = day_first ? LOG_ORDER_DAY_FIRST : LOG_ORDER_MONTH_FIRST;
	return 0;
}

static int settle_local(struct log_settler *s, const struct log_stamp *stamp, s64 *local_ns)
{
	int month = stamp->month, day = stamp->day;

	if (!month)
		return settle_day(s, stamp, local_ns);
	if (!stamp->year)
		return settle_year(s, stamp, local_ns);
	if (stamp->shape == LOG_SHAPE_EITHER_FIRST) {
		if (settle_order(s, stamp))
			return s->err->code;
		if (s->order == LOG_ORDER_MONTH_FIRST) {
			month = stamp->day;
			day = stamp->month;
		}
	}
	if (!log_calendar__midnight(stamp->year, month, day, local_ns))
		return refuse(s, stamp,
			      "is not a date from 1970 to 2115; correct the line, or drop it");
	*local_ns += stamp->of_day_ns;
	return 0;
}

/* "CST" is what the assumed zone says, or else the meaning that fits the recording. */
static int settle_zone_name(struct log_settler *s, const struct log_stamp *stamp, s64 local_ns)
{
	const struct log_zone_name *name = stamp->zone_name;
	int fits = 0;
	s32 assumed_s;

	for (int i = 0; i < name->nr; i++) {
		s32 offset_s = name->offset_min[i] * 60;

		if ((s->guessed_zone && s->offset_s == offset_s) ||
		    (log_zone__offset(&s->zone, local_ns - offset_s * LOG_SECOND_NS, &assumed_s) &&
		     assumed_s == offset_s)) {
			s->offset_s = offset_s;
			return 0;
		}
	}
	for (int i = 0; i < name->nr && recorded(s)->known; i++) {
		s64 ns = local_ns - name->offset_min[i] * LOG_MINUTE_NS;

		if (distance(recorded(s), ns) <= CONTINUITY_NS) {
			s->offset_s = name->offset_min[i] * 60;
			fits++;
		}
	}
	if (fits == 1)
		return 0;
	return refuse(s, stamp, "names a zone that has several meanings; give the offset with --"
		      LOG_OPT_ZONE);
}

/* Choose between the two passes through the hour that the end of daylight saving repeats. */
static int settle_pass(struct log_settler *s, const struct log_stamp *stamp, s64 local_ns,
		       s32 before_s, s32 after_s)
{
	s64 first_ns = local_ns - before_s * LOG_SECOND_NS;
	s64 second_ns = local_ns - after_s * LOG_SECOND_NS;
	const struct log_span *span = recorded(s);
	bool second;

	if (s->has_previous && first_ns < s->previous_ns - DISORDER_NS) {
		if (second_ns < s->previous_ns - CONTINUITY_NS)
			goto ambiguous;
		second = true;
	} else if (s->has_previous && first_ns <= s->previous_ns + CONTINUITY_NS) {
		second = false;
	} else {
		if (!span->known || distance(span, first_ns) == distance(span, second_ns))
			goto ambiguous;
		second = distance(span, second_ns) < distance(span, first_ns);
	}
	s->offset_s = second ? after_s : before_s;
	return 0;

ambiguous:
	return refuse(s, stamp,
		      "is in the hour that daylight saving repeats, and the recording does not say in which pass; give the offset with --"
		      LOG_OPT_ZONE);
}

static bool offset_holds(struct log_settler *s, s64 local_ns, s32 offset_s)
{
	s32 actual_s;

	return log_zone__offset(&s->zone, local_ns - offset_s * LOG_SECOND_NS, &actual_s) &&
	       actual_s == offset_s;
}

static int settle_offset(struct log_settler *s, const struct log_stamp *stamp, s64 local_ns)
{
	s64 hour = local_ns / LOG_HOUR_NS;
	s32 before_s, after_s;
	bool before, after;

	if (s->has_steady_hour && s->steady_hour == hour)
		return 0;
	if (!log_zone__offset(&s->zone, local_ns - LOG_DAY_NS, &before_s) ||
	    !log_zone__offset(&s->zone, local_ns + LOG_DAY_NS, &after_s))
		return refuse(s, stamp,
			      "has no zone, and neither has the recording; give one with --"
			      LOG_OPT_ZONE);
	s->has_steady_hour = before_s == after_s;
	s->steady_hour = hour;
	before = s->has_steady_hour || offset_holds(s, local_ns, before_s);
	after = !s->has_steady_hour && offset_holds(s, local_ns, after_s);
	if (before && after)
		return settle_pass(s, stamp, local_ns, before_s, after_s);
	if (!before && !after)
		return refuse(s, stamp,
			      "is in the hour that daylight saving skips, so the log is in another zone; give it with --"
			      LOG_OPT_ZONE);
	s->offset_s = before ? before_s : after_s;
	return 0;
}

static int settle_calendar(struct log_settler *s, const struct log_stamp *stamp, s64 *ns)
{
	s64 local_ns = 0;

	if (s->clock != LOG_CLOCK_REALTIME && s->clock != LOG_CLOCK_TAI)
		return refuse(s, stamp,
			      "is a wall-clock time, but the log's clock is not realtime or tai; check --"
			      LOG_OPT_CLOCK);
	if (settle_local(s, stamp, &local_ns))
		return s->err->code;
	if (stamp->zone_name)
		s->has_steady_hour = false;
	if (!stamp->has_offset) {
		if (stamp->zone_name ? settle_zone_name(s, stamp, local_ns) :
				       settle_offset(s, stamp, local_ns))
			return s->err->code;
		s->guessed_zone = true;
	}
	*ns = local_ns - (stamp->has_offset ? stamp->offset_s : s->offset_s) * LOG_SECOND_NS;
	s->previous_local_ns = local_ns;
	return 0;
}

/* The unit, of s, ms, us and ns, that puts @stamp within a factor of 30 of @span. */
static s64 likely_unit(const struct log_stamp *stamp, const struct log_span *span)
{
	s64 ns, resolution_ns;

	for (s64 unit_ns = LOG_SECOND_NS; unit_ns && span->known; unit_ns /= 1000) {
		if (log_number__to_ns(stamp->number, unit_ns, &ns, &resolution_ns) &&
		    ns / 30 <= span->end_ns)
			return unit_ns == LOG_SECOND_NS || ns >= span->start_ns / 30 ? unit_ns : 0;
	}
	return stamp->number.exponent < 0 ? LOG_SECOND_NS : 0;
}

static bool within(const struct log_stamp *stamp, const struct log_span *span, s64 slack_ns)
{
	s64 unit_ns = stamp->unit_given ? stamp->unit_ns : likely_unit(stamp, span);
	s64 ns, resolution_ns;

	return span->known && unit_ns &&
	       log_number__to_ns(stamp->number, unit_ns, &ns, &resolution_ns) &&
	       distance(span, ns) <= slack_ns;
}

bool log_context__never_slept(const struct log_context *context)
{
	const struct log_span *mono = &context->span[LOG_CLOCK_MONO];
	const struct log_span *boot = &context->span[LOG_CLOCK_BOOTTIME];

	return mono->known && boot->known && llabs(boot->end_ns - mono->end_ns) < NSEC_PER_MSEC;
}

/* A count from boot is on mono or on boottime, which differ only after a suspend. */
static int settle_count_clock(struct log_settler *s, const struct log_stamp *stamp)
{
	const struct log_span *mono = &s->context->span[LOG_CLOCK_MONO];
	const struct log_span *boot = &s->context->span[LOG_CLOCK_BOOTTIME];
	bool same = !boot->known || log_context__never_slept(s->context);
	bool on_mono = within(stamp, mono, same ? LOG_DAY_NS : LOG_MINUTE_NS);
	bool on_boot = !(same && mono->known) && within(stamp, boot, LOG_MINUTE_NS);

	if (on_mono == on_boot)
		return refuse(s, stamp,
			      "is not a Unix time, and the recording does not say which clock it reads; name it with --"
			      LOG_OPT_CLOCK ", or save a spreadsheet's dates as text");
	s->clock = on_mono ? LOG_CLOCK_MONO : LOG_CLOCK_BOOTTIME;
	return 0;
}

/* A reading in us or ns can have as many digits as a Unix time in s or ms. */
static bool counts_from_boot(const struct log_settler *s, const struct log_stamp *stamp)
{
	const struct log_span *span = s->context->span;

	return stamp->shape == LOG_SHAPE_EPOCH &&
	       !within(stamp, &span[LOG_CLOCK_REALTIME], LOG_DAY_NS) &&
	       (within(stamp, &span[LOG_CLOCK_MONO], LOG_MINUTE_NS) ||
		within(stamp, &span[LOG_CLOCK_BOOTTIME], LOG_MINUTE_NS));
}

static int settle_clock(struct log_settler *s, const struct log_record *rec)
{
	if (s->clock)
		return 0;
	if (rec->clock)
		s->clock = rec->clock;
	else if (rec->stamp.shape == LOG_SHAPE_COUNT || counts_from_boot(s, &rec->stamp))
		settle_count_clock(s, &rec->stamp);
	else if (rec->stamp.shape == LOG_SHAPE_DMESG)
		s->clock = LOG_CLOCK_PERF;
	else
		s->clock = LOG_CLOCK_REALTIME;
	return s->clock ? 0 : s->err->code;
}

static int settle_number(struct log_settler *s, const struct log_stamp *stamp,
			 struct log_entry *entry)
{
	bool wall = s->clock == LOG_CLOCK_REALTIME || s->clock == LOG_CLOCK_TAI;
	bool count = stamp->shape == LOG_SHAPE_COUNT || (!wall && stamp->shape == LOG_SHAPE_EPOCH);
	s64 unit_ns = stamp->unit_ns;

	if (count && !stamp->unit_given) {
		if (!s->count_unit_ns)
			s->count_unit_ns = likely_unit(stamp, recorded(s));
		unit_ns = s->count_unit_ns;
	}
	if (!unit_ns)
		return refuse(s, stamp, "fits the recording in no unit; check --" LOG_OPT_CLOCK
			      ", or give the unit, as with --" LOG_OPT_PATTERN " '%{time:us}'");
	if (!log_number__to_ns(stamp->number, unit_ns, &entry->time_ns, &entry->resolution_ns))
		return refuse(s, stamp, "is too large for a time; correct the line, or drop it");
	return 0;
}

static int settle(struct log_settler *s, struct log_record *rec)
{
	const struct log_stamp *stamp = &rec->stamp;
	struct log_entry *entry = &rec->entry;
	bool number = log_stamp__is_number(stamp);

	entry->resolution_ns = stamp->resolution_ns;
	entry->truncates = !number || !rec->rounds;
	if (settle_clock(s, rec) ||
	    (number ? settle_number(s, stamp, entry) : settle_calendar(s, stamp, &entry->time_ns)))
		return s->err->code;
	if (llabs(entry->time_ns) > LOG_NS_MAX)
		return refuse(s, stamp, "is past the year 2115; log dates, or split the log");
	entry->clock = s->clock;
	s->previous_ns = entry->time_ns;
	s->has_previous = true;
	return 1;
}

int log_settler__settle(struct log_settler *s, struct log_record *rec)
{
	struct log_error ignored = { .code = -EINVAL };
	struct log_settler trial;

	if (rec->doubtful) {
		trial = *s;
		trial.err = &ignored;
		if (settle(&trial, rec) < 0)
			return 0;
		if (s->has_previous ? llabs(trial.previous_ns - s->previous_ns) > DISORDER_NS :
				      distance(recorded(&trial), trial.previous_ns) > DISORDER_NS)
			return 0;
	}
	return settle(s, rec);
}
