// SPDX-License-Identifier: GPL-2.0
/* From a stamp as written to a time on a clock: the year, the date, the zone, the unit. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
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
/* Zones differ by quarters of an hour, and by at most this. */
#define QUARTER_NS	(15 * LOG_MINUTE_NS)
#define ZONES_APART_NS	(14 * LOG_HOUR_NS)

static int fail(struct log_settler *s, int code, const struct log_stamp *stamp, const char *why)
{
	int len = min_t(s64, (stamp->end - stamp->start), 60);

	return log_fail(s->err, code, "'%.*s' %s", len, stamp->start, why);
}

/* The log cannot be read without more from the user. */
static int refuse(struct log_settler *s, const struct log_stamp *stamp, const char *why)
{
	return fail(s, EINVAL, stamp, why);
}

/* Only this line is bad. */
static int drop(struct log_settler *s, const struct log_stamp *stamp)
{
	return fail(s, EBADMSG, stamp, "is not a time from 1900 to 2115; correct or remove it");
}

const char *log_zone__format(char *buf, s32 offset_s)
{
	snprintf(buf, LOG_ZONE_CHARS, "%c%02d:%02d", offset_s < 0 ? '-' : '+',
		 abs(offset_s) / 3600, abs(offset_s) / 60 % 60);
	return buf;
}

/* The zone of stamps that carry none, with its rules for the time round @ns. */
static const struct clock_zone *assumed_zone(const struct log_settler *s, s64 ns)
{
	static const struct clock_zone unknown;

	if (!s->zone_name)
		return s->context->zone ?: &unknown;
	clock_zone__learn(s->user_zone, ns);
	return s->user_zone;
}

static bool midnight(struct log_settler *s, int year, int month, int day, s64 *ns)
{
	int date = (year * 100 + month) * 100 + day;

	if (date != s->cached_date &&
	    !clock_date__midnight(year, month, day, &s->cached_midnight_ns))
		return false;
	s->cached_date = date;
	*ns = s->cached_midnight_ns;
	return true;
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
	s32 start_s = stamp->date.zone.offset_s[0], end_s = start_s;

	*span = *recorded(s);
	if (!span->known)
		return refuse(s, stamp,
			      "leaves the date open, and the recording has no wall-clock time to settle it; record with clocks, or log ISO 8601 dates");
	if (stamp->date.zone.nr != 1) {
		start_s = clock_zone__offset_s(assumed_zone(s, span->start_ns), span->start_ns);
		end_s = clock_zone__offset_s(assumed_zone(s, span->end_ns), span->end_ns);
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
	s64 of_day_ns = stamp->date.of_day_ns, latest_ns, other_ns;
	struct log_span span;

	s->guessed_date = true;
	if (local_span(s, stamp, &span))
		return s->err->code;
	latest_ns = s->has_previous ? s->previous_local_ns + LOG_DAY_NS - NEW_DAY_NS :
				      span.end_ns + DISORDER_NS;
	*local_ns = floor_to(latest_ns - of_day_ns, LOG_DAY_NS) + of_day_ns;

	other_ns = *local_ns - LOG_DAY_NS;
	if (other_ns >= span.start_ns && (!s->has_previous || other_ns <= span.end_ns) &&
	    (!s->has_previous || *local_ns > span.end_ns + DISORDER_NS))
		return refuse(s, stamp,
			      "has no date, and the log or the recording covers that time on more than one day; log dates, as with strace -ttt, or cut the log down to one day");
	return 0;
}

/* Likewise, in the last year that is not well after the recording. */
static int settle_year(struct log_settler *s, const struct log_stamp *stamp, int month, int day,
		       s64 *local_ns)
{
	struct log_span span;
	s64 latest_ns;
	int year;

	s->guessed_year = true;
	if (s->has_previous) {
		if (midnight(s, s->cached_date / 10000, month, day, local_ns) &&
		    llabs(*local_ns - s->previous_local_ns) < NEW_YEAR_NS)
			return 0;
		latest_ns = s->previous_local_ns + 365 * LOG_DAY_NS - NEW_YEAR_NS;
	} else {
		if (local_span(s, stamp, &span))
			return s->err->code;
		latest_ns = span.end_ns + NEW_YEAR_NS;
	}

	year = clock_date__year(latest_ns);
	for (int back = 0; back <= LEAP_GAP; back++) {
		if (midnight(s, year - back, month, day, local_ns) && *local_ns <= latest_ns)
			return 0;
	}
	return drop(s, stamp);
}

void log_settler__preview(struct log_settler *s, const struct log_stamp *stamp)
{
	if (s->order || !stamp->date.may_be_swapped)
		return;
	if (stamp->date.day > 12)
		s->order = LOG_ORDER_DAY_FIRST;
	else if (stamp->date.month > 12)
		s->order = LOG_ORDER_MONTH_FIRST;
}

static bool near_recording(const struct log_settler *s, int year, int month, int day)
{
	s64 ns;

	year = year ?: clock_date__year(recorded(s)->end_ns);
	return recorded(s)->known && clock_date__midnight(year, month, day, &ns) &&
	       distance(recorded(s), ns) <= 12 * LOG_DAY_NS;
}

static int settle_order(struct log_settler *s, const struct log_stamp *stamp)
{
	const struct clock_date *date = &stamp->date;
	bool day_first;

	log_settler__preview(s, stamp);
	if (s->order || date->day == date->month)
		return 0;
	day_first = near_recording(s, date->year, date->month, date->day);
	if (day_first == near_recording(s, date->year, date->day, date->month))
		return refuse(s, stamp,
			      "may have the day or the month first, and the recording does not say which; describe it with --"
			      LOG_OPT_PATTERN ", using %d and %m");
	s->order = day_first ? LOG_ORDER_DAY_FIRST : LOG_ORDER_MONTH_FIRST;
	return 0;
}

/* The time that the writer's wall clock showed, counted as if it were UTC. */
static int settle_local(struct log_settler *s, const struct log_stamp *stamp, s64 *local_ns)
{
	const struct clock_date *date = &stamp->date;
	int month = date->month, day = date->day;

	if (!month)
		return settle_day(s, stamp, local_ns);
	if (date->may_be_swapped) {
		if (settle_order(s, stamp))
			return s->err->code;
		if (s->order == LOG_ORDER_MONTH_FIRST) {
			month = date->day;
			day = date->month;
		}
	}
	if (date->year ? !midnight(s, date->year, month, day, local_ns) :
			 settle_year(s, stamp, month, day, local_ns))
		return drop(s, stamp);
	*local_ns += date->of_day_ns;
	return 0;
}

/* Choose between the two passes through the hour that the end of daylight saving repeats. */
static int settle_pass(struct log_settler *s, const struct log_stamp *stamp, const s64 *pass_ns,
		       bool *second)
{
	const struct log_span *span = recorded(s);

	if (s->has_previous && pass_ns[0] < s->previous_ns - DISORDER_NS) {
		*second = true;
		if (pass_ns[1] >= s->previous_ns - CONTINUITY_NS)
			return 0;
	} else if (s->has_previous && pass_ns[0] <= s->previous_ns + CONTINUITY_NS) {
		return 0;
	} else if (span->known && distance(span, pass_ns[0]) != distance(span, pass_ns[1])) {
		*second = distance(span, pass_ns[1]) < distance(span, pass_ns[0]);
		return 0;
	}
	return refuse(s, stamp,
		      "is in the hour that daylight saving repeats, and the recording does not say in which pass; give the offset with --"
		      LOG_OPT_ZONE);
}

static int settle_offset(struct log_settler *s, const struct log_stamp *stamp, s64 local_ns)
{
	const struct clock_zone *zone = assumed_zone(s, local_ns);
	bool second = false;
	s64 instants[2];
	int nr = clock_zone__instants(zone, local_ns, instants);

	if (!zone->nr)
		return refuse(s, stamp,
			      "has no zone, and neither has the recording; give one with --"
			      LOG_OPT_ZONE);
	if (!nr)
		return refuse(s, stamp,
			      "is in the hour that daylight saving skips, so the log is in another zone; give it with --"
			      LOG_OPT_ZONE);
	if (nr > 1 && settle_pass(s, stamp, instants, &second))
		return s->err->code;
	s->offset_s = (local_ns - instants[second]) / LOG_SECOND_NS;
	return 0;
}

/* "CST" is what the assumed zone says, or else the one meaning that fits the recording. */
static int settle_zone_name(struct log_settler *s, const struct log_stamp *stamp, s64 local_ns)
{
	const struct clock_zone_mark *mark = &stamp->date.zone;
	s32 offset_s = 0;
	int fits = 0;

	if (clock_zone__agrees(assumed_zone(s, local_ns), mark, local_ns, &offset_s)) {
		s->offset_s = offset_s;
		return 0;
	}
	if (s->zone_name)
		return settle_offset(s, stamp, local_ns);

	for (int i = 0; i < mark->nr && recorded(s)->known && !mark->is_unclear; i++) {
		if (s->guessed_zone && s->offset_s == mark->offset_s[i])
			return 0;
		if (distance(recorded(s), local_ns - mark->offset_s[i] * LOG_SECOND_NS) <=
		    CONTINUITY_NS) {
			offset_s = mark->offset_s[i];
			fits++;
		}
	}
	if (fits != 1)
		return refuse(s, stamp,
			      "names a zone that has several meanings; give its offset from UTC with --"
			      LOG_OPT_ZONE);
	s->offset_s = offset_s;
	return 0;
}

static int settle_calendar(struct log_settler *s, const struct log_stamp *stamp, s64 *ns)
{
	const struct clock_zone_mark *mark = &stamp->date.zone;
	s64 local_ns = 0;

	if (s->clock != LOG_CLOCK_REALTIME && s->clock != LOG_CLOCK_TAI)
		return refuse(s, stamp,
			      "is a wall-clock time, but the log's clock is not realtime or tai; check --"
			      LOG_OPT_CLOCK);
	if (settle_local(s, stamp, &local_ns))
		return s->err->code;
	if (mark->nr != 1) {
		if (mark->is_present ? settle_zone_name(s, stamp, local_ns) :
				       settle_offset(s, stamp, local_ns))
			return s->err->code;
		s->guessed_zone = true;
	}
	*ns = local_ns - (mark->nr == 1 ? mark->offset_s[0] : s->offset_s) * LOG_SECOND_NS;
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

static int settle_clock(struct log_settler *s, const struct log_stamp *stamp)
{
	if (s->clock)
		return 0;
	if (stamp->clock)
		s->clock = stamp->clock;
	else if (stamp->shape == LOG_SHAPE_COUNT || counts_from_boot(s, stamp))
		settle_count_clock(s, stamp);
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

	/* Among Unix times or dates, a small number is a mistake. */
	if (count && wall && s->has_previous && !s->count_unit_ns && !stamp->unit_given)
		return drop(s, stamp);
	if (count && !stamp->unit_given) {
		if (!s->count_unit_ns)
			s->count_unit_ns = likely_unit(stamp, recorded(s));
		unit_ns = s->count_unit_ns;
	}
	if (!unit_ns)
		return refuse(s, stamp, "fits the recording in no unit; check --" LOG_OPT_CLOCK
			      ", or give the unit, as with --" LOG_OPT_PATTERN " '%{time:us}'");
	if (!log_number__to_ns(stamp->number, unit_ns, &entry->time_ns, &entry->resolution_ns))
		return drop(s, stamp);
	return 0;
}

static int settle(struct log_settler *s, const struct log_stamp *stamp, struct log_entry *entry)
{
	bool number = log_stamp__is_number(stamp);

	entry->resolution_ns = stamp->date.resolution_ns;
	entry->truncates = !number || !stamp->rounds;
	if (settle_clock(s, stamp) ||
	    (number ? settle_number(s, stamp, entry) : settle_calendar(s, stamp, &entry->time_ns)))
		return s->err->code;
	if (llabs(entry->time_ns) > LOG_NS_MAX)
		return drop(s, stamp);
	entry->clock = s->clock;
	s->previous_ns = entry->time_ns;
	s->has_previous = true;
	return 1;
}

/* Settle @stamp with no effect on @s. False if it cannot be. */
static bool try_stamp(const struct log_settler *s, const struct log_stamp *stamp,
		      struct log_entry *entry)
{
	struct log_error ignored = { .code = -EINVAL };
	struct log_settler trial = *s;

	trial.err = &ignored;
	return settle(&trial, stamp, entry) > 0;
}

static bool is_plausible(const struct log_settler *s, struct log_record *rec)
{
	const struct log_entry *entry = &rec->entry;

	if (!try_stamp(s, &rec->stamp, &rec->entry))
		return false;
	if (s->has_previous)
		return llabs(entry->time_ns - s->previous_ns) <= DISORDER_NS;
	return distance(&s->context->span[entry->clock], entry->time_ns) <= DISORDER_NS;
}

/*
 * A container is often in another zone than its host. The collector stamped the line
 * soon after it was written, which shows the offset of a stamp that has none.
 */
static bool settle_by_collector(struct log_settler *s, struct log_record *rec)
{
	struct log_entry *entry = &rec->entry;
	struct log_stamp stamp = rec->stamp;
	s64 ahead_ns, offset_ns;

	if (log_stamp__is_number(&stamp) || stamp.date.zone.nr == 1 || s->zone_name)
		return false;
	stamp.date.zone = (struct clock_zone_mark){ .is_present = true, .nr = 1 };
	if (!try_stamp(s, &stamp, entry))
		return false;
	ahead_ns = entry->time_ns - s->previous_ns;
	if (entry->stamped == LOG_STAMPED_START)
		ahead_ns += min(entry->duration_ns, LOG_DAY_NS);
	offset_ns = floor_to(ahead_ns + QUARTER_NS / 2, QUARTER_NS);
	if (llabs(ahead_ns - offset_ns) > DISORDER_NS ||
	    (stamp.date.month && llabs(offset_ns) > ZONES_APART_NS))
		return false;
	entry->time_ns -= offset_ns;
	return true;
}

static int settle_wrapped(struct log_settler *s, struct log_record *rec)
{
	const struct log_stamp *own = &rec->stamp;
	struct log_entry *entry = &rec->entry;

	if (settle(s, rec->collected, entry) < 0)
		return s->err->code;
	/* A log is on one clock, so the kernel's stamp inside syslog's is of no use. */
	if (own->start && own->shape != LOG_SHAPE_COUNT && !own->clock &&
	    s->clock == LOG_CLOCK_REALTIME) {
		if (!rec->doubtful)
			return settle_by_collector(s, rec) ? 1 : settle(s, own, entry);
		if (is_plausible(s, rec))
			return 1;
		settle(s, rec->collected, entry);
	}
	entry->unbounded = rec->collected->is_late;
	entry->stamped = LOG_STAMPED_END;
	return 1;
}

int log_settler__settle(struct log_settler *s, struct log_record *rec)
{
	if (rec->collected)
		return settle_wrapped(s, rec);
	return rec->doubtful && !is_plausible(s, rec) ? 0 : settle(s, &rec->stamp, &rec->entry);
}
