// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <clocks/escape.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "json.h"
#include "text.h"

#define WIDTH	100

const char *text__ms(char *buf, u64 ns)
{
	u64 us = ns / NSEC_PER_USEC + !!(ns % NSEC_PER_USEC);

	if (ns == CLOCK_BOUND_UNKNOWN)
		return "an unknown time";
	snprintf(buf, TEXT_MAX, "%" PRIu64 ".%03" PRIu64 " ms", us / 1000, us % 1000);
	return buf;
}

const char *text__length(char *buf, double ns)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;
	int decimals;

	for (; unit + 1 < ARRAY_SIZE(units) && fabs(ns) >= 999.95; unit++)
		ns /= 1000;
	decimals = !unit || fabs(ns) >= 999.95 ? 0 : fabs(ns) >= 99.995 ? 1 :
		   fabs(ns) >= 9.9995 ? 2 : 3;
	snprintf(buf, TEXT_MAX, "%.*f %s", decimals, ns, units[unit]);
	return buf;
}

const char *text__wall_clock(char *buf, const struct wall *wall, s64 time, u64 *bound)
{
	const struct wall_segment *segment = wall__segment(wall, time);
	s64 realtime_ns = segment ? wall_segment__realtime_ns(segment, time) : -1;
	int offset_min, len;
	time_t local_s;
	struct tm date;

	if (realtime_ns < 0)
		return NULL;

	local_s = realtime_ns / NSEC_PER_SEC + segment->offset_s;
	offset_min = abs(segment->offset_s) / 60;
	len = strftime(buf, TEXT_MAX, "%FT%T", gmtime_r(&local_s, &date));
	scnprintf(buf + len, TEXT_MAX - len, ".%09d%c%02d:%02d", (int)(realtime_ns % NSEC_PER_SEC),
		  segment->offset_s < 0 ? '-' : '+', offset_min / 60, offset_min % 60);
	*bound = segment->bound;
	return buf;
}

const char *text__thread(char *buf, const struct model_thread *thread, s64 time)
{
	scnprintf(buf, TEXT_MAX, "%s %d", model_thread__name(thread, time) ?: "thread",
		  thread->tid);
	return buf;
}

const char *text__waker(char *buf, const struct wake *wake, s64 time)
{
	static const char * const words[WAKE_NR] = {
		[WAKE_THREAD] = "a thread that the recorder cannot see",
		[WAKE_SIGNAL] = "a thread that the recorder cannot see",
		[WAKE_LOOPBACK] = "the network", [WAKE_TIMER] = "a timer", [WAKE_DISK] = "a disk",
		[WAKE_NETWORK] = "the network", [WAKE_INTERRUPT] = "an interrupt",
	};

	return wake->waker ? text__thread(buf, wake->waker, time) : words[wake->kind];
}

const char *text__state(enum thread_state state)
{
	static const char * const names[STATE_NR] = {
		[STATE_RUNNING] = "running", [STATE_BLOCKED] = "blocked",
		[STATE_RUNNABLE] = "runnable", [STATE_UNKNOWN] = "unknown",
	};

	return names[state];
}

int text__print(const char *text)
{
	escape__print_text(stdout, text, strlen(text));
	return strlen(text);
}

const struct stack *wake__shown_stack(const struct wake *wake, struct model *model,
				      struct stack *shown)
{
	const struct stack *stack = stacks__get(model->stacks, wake->stack_ref);

	if (!stack || wake->kind <= WAKE_LOOPBACK)
		return stack ? stack->shown : NULL;

	*shown = *stack->shown;
	while (shown->nr_frames && shown->frames[shown->nr_frames - 1].kind < FRAME_KERNEL)
		shown->nr_frames--;
	shown->function = shown->frames->name;
	return shown->nr_frames ? shown : NULL;
}

int text__print_wrapped(const char *joint, const char *word, int len, int column, int indent)
{
	if (*joint && column + (int)strlen(joint) + len > WIDTH)
		column = printf("\n%*s%s", indent, "", joint + 1) - 1;
	else
		column += printf("%s", joint);
	escape__print_text(stdout, word, len);
	return column + len;
}

void notes__print(const struct note_text *texts, u32 mask, int indent)
{
	for (; mask; mask >>= 1, texts++) {
		int column = mask & 1 ? printf("%*sNote:", indent, "") : 0;

		for (const char *word = texts->text; column && *word;) {
			int len = strcspn(word, " ");

			column = text__print_wrapped(" ", word, len, column, indent + 6);
			word += len + !!word[len];
		}
		if (column)
			putchar('\n');
	}
}

void notes__add_json(const struct note_text *texts, u32 mask, struct json_object *parent)
{
	struct json_object *notes = json__object(parent, "notes");

	for (; mask; mask >>= 1, texts++) {
		if (mask & 1)
			json__text(notes, texts->name, texts->text);
	}
}
