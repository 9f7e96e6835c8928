// SPDX-License-Identifier: GPL-2.0
/* Say why a log and a recording have no time in common. */
#include <errno.h>
#include <stdlib.h>
#include <clocks/text.h>
#include "overlap.h"

#define QUARTER_HOUR_S	900

static s64 middle(const struct log_span *span)
{
	return span->start_ns / 2 + span->end_ns / 2;
}

static bool meets(const struct log_span *log, s64 shift_ns, const struct log_span *recorded)
{
	return log->start_ns + shift_ns <= recorded->end_ns &&
	       log->end_ns + shift_ns >= recorded->start_ns;
}

/* Of the offsets that make the spans meet, prefer whole hours, then the closest fit. */
static bool likely_offset(const struct log_settler *s, const struct log_span *log, s32 *best_s)
{
	const struct log_span *recorded = &s->context->span[s->clock];

	for (s32 step_s = 4 * QUARTER_HOUR_S; step_s >= QUARTER_HOUR_S; step_s /= 2) {
		s64 best_miss_ns = -1;

		for (s32 offset_s = -12 * 3600; offset_s <= 14 * 3600; offset_s += step_s) {
			s64 shift_ns = (s->offset_s - offset_s) * LOG_SECOND_NS, miss_ns;

			/* With another offset, a log with no dates may be on the next day. */
			if (s->guessed_date && !meets(log, shift_ns, recorded))
				shift_ns += LOG_DAY_NS;
			if (!meets(log, shift_ns, recorded))
				continue;
			miss_ns = llabs(middle(log) + shift_ns - middle(recorded));
			if (best_miss_ns < 0 || miss_ns < best_miss_ns) {
				best_miss_ns = miss_ns;
				*best_s = offset_s;
			}
		}
		if (best_miss_ns >= 0)
			return true;
	}
	return false;
}

static void append_span(char *buf, const struct log_span *span, enum log_clock clock)
{
	char start[CLOCK_TEXT_MAX], end[CLOCK_TEXT_MAX];
	const struct clock_zone utc = { };

	if (clock == LOG_CLOCK_REALTIME || clock == LOG_CLOCK_TAI) {
		*clock_text__date(start, &utc, span->start_ns, 3) = '\0';
		*clock_text__date(end, &utc, span->end_ns, 3) = '\0';
		log_append(buf, "%s to %s %s", start, end, clock == LOG_CLOCK_TAI ? "TAI" : "UTC");
	} else {
		*clock_text__seconds(start, span->start_ns, 3) = '\0';
		*clock_text__seconds(end, span->end_ns, 3) = '\0';
		log_append(buf, "%s to %s s on %s", start, end, log_clock__name(clock));
	}
}

int log_overlap__check(const struct log_settler *s, const struct log_span *span)
{
	const struct log_span *recorded = &s->context->span[s->clock];
	char text[LOG_MESSAGE_MAX] = "", zone[LOG_ZONE_CHARS];
	s32 offset_s = 0;

	if (!recorded->known || meets(span, 0, recorded))
		return 0;
	log_append(text, "the log (");
	append_span(text, span, s->clock);
	log_append(text, ") does not overlap the recording (");
	append_span(text, recorded, s->clock);
	log_append(text, "); ");
	if (s->guessed_zone && likely_offset(s, span, &offset_s)) {
		log_append(text, "it was read at UTC%s, ", log_zone__format(zone, s->offset_s));
		log_append(text, "but would fit with --%s=%s", LOG_OPT_ZONE,
			   log_zone__format(zone, offset_s));
	} else {
		log_append(text, "check that it is from the same run, or name its clock with --%s",
			   LOG_OPT_CLOCK);
	}
	s->err->line = 0;
	return log_fail(s->err, ERANGE, "%s", text);
}
