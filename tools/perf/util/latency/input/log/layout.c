// SPDX-License-Identifier: GPL-2.0
/* Match a line with PCRE2, and put its groups into a record. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <errno.h>
#include <stdlib.h>
#include <pcre2.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"
#include "layout.h"

#define GROUPS_MAX	48
#define VALUE_CHARS	96
/* A line that takes more steps than this is taken not to match. */
#define MATCH_STEPS	(2 * LOG_LINE_MAX)
/* Spring Boot keeps this much of a thread's name. */
#define TAIL_CHARS	15

/* Groups are applied in this order. The first few are the roles of key.h. */
enum field {
	FIELD_YEAR = LOG_ROLE_NR, FIELD_MONTH, FIELD_DAY, FIELD_HOUR, FIELD_MINUTE, FIELD_SECOND,
	FIELD_FRACTION, FIELD_TASK, FIELD_ID, FIELD_TAIL, FIELD_NAME, FIELD_PAYLOAD, FIELD_PARTIAL,
	FIELD_END, FIELD_HEADING, FIELD_SKIP, FIELD_NR
};

static const char * const field_names[FIELD_NR] = {
	[LOG_ROLE_TIME] = "time", [LOG_ROLE_ZONE] = "z", [LOG_ROLE_DURATION] = "duration",
	[LOG_ROLE_PID] = "pid", [LOG_ROLE_TID] = "tid", [LOG_ROLE_MESSAGE] = "message",
	[LOG_ROLE_THREAD] = "thread", [LOG_ROLE_PROGRAM] = "program", [LOG_ROLE_TRACE] = "trace",
	[LOG_ROLE_SPAN] = "span", [LOG_ROLE_PARENT] = "parent",
	[LOG_ROLE_TRACEPARENT] = "traceparent",
	[FIELD_YEAR] = "Y", "m", "d", "H", "M", "S", "f", "task", "id", "tail", "name", "payload",
	"partial", "end", "heading", "skip",
};

struct log_layout {
	struct log_known known;
	char field[40];
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	bool has_time, is_optimized;
	struct log_stamp heading;
	size_t nr_groups;
	struct { u16 field, number; } groups[GROUPS_MAX];
};

static int callout(pcre2_callout_block *block, void *data __maybe_unused)
{
	const char *text = (const char *)block->subject;
	const char *start = text + block->offset_vector[2 * block->capture_last], *end = NULL;
	struct log_stamp stamp;

	if (block->callout_number == 2)
		end = log_duration__skip(start, true);
	else if (log_stamp__scan(start, &stamp) || log_stamp__scan_number(start, &stamp))
		end = stamp.end;
	return end != text + block->current_position;
}

/* Each row of PCRE2's table is a group's number in two bytes, and then its name. */
static void list_groups(struct log_layout *layout)
{
	for (int field = 0; field < FIELD_NR; field++) {
		PCRE2_SPTR name = (PCRE2_SPTR)field_names[field], row, last;
		int size = 0;

		if (name)
			size = pcre2_substring_nametable_scan(layout->code, name, &row, &last);
		for (; size > 0 && row <= last && layout->nr_groups < GROUPS_MAX; row += size) {
			layout->groups[layout->nr_groups].field = field;
			layout->groups[layout->nr_groups++].number = row[0] << 8 | row[1];
			layout->has_time |= field == LOG_ROLE_TIME || field == FIELD_HOUR;
		}
	}
}

struct log_layout *log_layout__new(const struct log_known *known, struct log_error *err)
{
	struct log_layout *layout = calloc(1, sizeof(*layout));
	PCRE2_UCHAR why[128];
	PCRE2_SIZE offset;
	int error = PCRE2_ERROR_NOMEMORY;

	if (layout) {
		layout->known = *known;
		if (known->field) {
			LOG_SET_TEXT(layout->field, known->field, strlen(known->field));
			layout->known.field = layout->field;
		}
		layout->code = pcre2_compile((PCRE2_SPTR)known->pattern, PCRE2_ZERO_TERMINATED,
					     PCRE2_ANCHORED | PCRE2_DUPNAMES, &error, &offset,
					     NULL);
		layout->context = pcre2_match_context_create(NULL);
	}
	if (layout && layout->code && layout->context)
		layout->match = pcre2_match_data_create_from_pattern(layout->code, NULL);
	if (!layout || !layout->match) {
		pcre2_get_error_message(error, why, sizeof(why));
		log_fail(err, EINVAL, "cannot compile %s: %s; make it simpler", known->about,
			 (char *)why);
		log_layout__delete(layout);
		return NULL;
	}
	pcre2_set_callout(layout->context, callout, NULL);
	pcre2_set_match_limit(layout->context, MATCH_STEPS);
	list_groups(layout);
	return layout;
}

void log_layout__delete(struct log_layout *layout)
{
	if (!layout)
		return;
	pcre2_match_data_free(layout->match);
	pcre2_match_context_free(layout->context);
	pcre2_code_free(layout->code);
	free(layout);
}

const struct log_known *log_layout__known(const struct log_layout *layout)
{
	return &layout->known;
}

bool log_layout__follows_stamp(const struct log_layout *layout)
{
	return !layout->has_time;
}

bool log_layout__has_groups(const struct log_layout *layout)
{
	return layout->nr_groups;
}

void log_layout__optimize(struct log_layout *layout)
{
	layout->is_optimized = !pcre2_jit_compile(layout->code, PCRE2_JIT_COMPLETE);
}

void log_layout__rewind(struct log_layout *layout)
{
	layout->heading.start = NULL;
}

bool log_layout__match(struct log_layout *layout, const char *text, size_t len, size_t offset)
{
	typeof(pcre2_match) *match = layout->is_optimized ? pcre2_jit_match : pcre2_match;

	return match(layout->code, (PCRE2_SPTR)text, len, offset, 0, layout->match,
		     layout->context) > 0;
}

static bool set_fraction(const char *p, struct log_stamp *stamp)
{
	/* The stamp has a fraction already. */
	if (log_stamp__is_number(stamp) ? stamp->number.exponent :
					  stamp->date.resolution_ns < LOG_SECOND_NS)
		return true;
	if (!log_stamp__is_number(stamp))
		return clock_date__scan_fraction(&p, &stamp->date);
	for (; is_digit(*p) && stamp->number.exponent > -9; stamp->number.exponent--)
		stamp->number.digits = stamp->number.digits * 10 + *p++ - '0';
	return true;
}

static bool set_stamp_part(int field, const char *p, struct log_stamp *stamp)
{
	struct clock_date *date = &stamp->date;
	int value = 0;

	if (field == LOG_ROLE_TIME)
		return log_stamp__cell(p, stamp) && !*stamp->end;
	if (field == LOG_ROLE_ZONE)
		return clock_zone__scan(&p, &date->zone);
	if (field == FIELD_FRACTION)
		return set_fraction(p, stamp);
	if (!eat_digits(&p, 1, 4, &value) && !clock_date__scan_month(&p, &value))
		return false;

	date->resolution_ns = date->resolution_ns ?: LOG_SECOND_NS;
	switch (field) {
	case FIELD_YEAR:
		date->year = value < 100 ? 2000 + value : value;
		return true;
	case FIELD_MONTH:
		date->month = value;
		return value;
	case FIELD_DAY:
		date->day = value;
		return true;
	case FIELD_HOUR:
		date->of_day_ns += value * LOG_HOUR_NS;
		return value < 24;
	case FIELD_MINUTE:
		date->of_day_ns += value * LOG_MINUTE_NS;
		return value < 60;
	default:
		date->of_day_ns += min(value, 59) * LOG_SECOND_NS;
		return value <= 60;
	}
}

/* Return false if the group holds no valid value. */
static bool set_field(const struct log_known *known, int field, const char *start, size_t len,
		      struct log_record *rec)
{
	struct log_entry *entry = &rec->entry;
	char value[VALUE_CHARS];

	switch (field) {
	case LOG_ROLE_TIME ... LOG_ROLE_ZONE:
	case FIELD_YEAR ... FIELD_FRACTION:
		LOG_SET_TEXT(value, start, len);
		return set_stamp_part(field, value, &rec->stamp);
	case LOG_ROLE_DURATION:
		LOG_SET_TEXT(value, start, len);
		if (known->never_groups && strchr(value, ','))
			*strchr(value, ',') = '.';
		log_habits__label(rec->habits, known->field ?: "%{duration}", SIZE_MAX);
		return log_record__cell_duration(rec, value, known->unit_ns);
	case FIELD_TASK:
	case FIELD_ID:
		log_record__set(rec, LOG_ROLE_PID, start, len);
		entry->tid = field == FIELD_TASK ? entry->pid : entry->tid;
		entry->id_is_either = field == FIELD_ID && entry->pid > 0 && entry->tid < 0;
		break;
	case FIELD_TAIL:
		log_record__set(rec, LOG_ROLE_THREAD, start, len);
		entry->thread_name_is_tail = len == TAIL_CHARS;
		break;
	case FIELD_NAME:
		entry->name = start;
		entry->name_len = len;
		break;
	case FIELD_PAYLOAD:
		rec->payload = start;
		break;
	case FIELD_PARTIAL:
		rec->is_partial = true;
		break;
	case FIELD_END:
		entry->stamped = LOG_STAMPED_END;
		break;
	default:
		log_record__set(rec, field, start, len);
	}
	return true;
}

int log_layout__apply(struct log_layout *layout, const char *text, struct log_record *rec,
		      struct log_error *err)
{
	const PCRE2_SIZE *at = pcre2_get_ovector_pointer(layout->match);
	const char *message = NULL, *first = NULL, *last = NULL;
	const struct log_known *known = &layout->known;
	struct log_stamp *stamp = &rec->stamp;
	bool is_heading = false;

	if (layout->has_time)
		*stamp = (struct log_stamp){ };
	rec->entry.stamped = known->stamped ?: rec->entry.stamped;
	for (size_t i = 0; i < layout->nr_groups; i++) {
		const PCRE2_SIZE *ends = at + 2 * layout->groups[i].number;
		int field = layout->groups[i].field;
		size_t len = ends[1] - ends[0];
		const char *start;

		if (ends[0] == PCRE2_UNSET)
			continue;
		start = text + ends[0];
		if (field == FIELD_SKIP)
			return LOG_PARSED_NOTHING;
		if (field == LOG_ROLE_TIME || (field >= FIELD_YEAR && field <= FIELD_FRACTION)) {
			first = first && first < start ? first : start;
			last = last > start + len ? last : start + len;
		}
		is_heading |= field == FIELD_HEADING;
		if (field == LOG_ROLE_MESSAGE)
			message = start;
		else if (!set_field(known, field, start, len, rec))
			return log_fail(err, EBADMSG,
					"'%.*s' is not %s; correct the line, or drop it",
					(int)min_t(size_t, len, 60), start,
					field == LOG_ROLE_DURATION ? "a duration" : "a time");
	}

	if (first) {
		stamp->start = first;
		stamp->end = last;
		stamp->clock = known->clock;
		stamp->is_late = known->wraps;
		log_stamp__set_unit(stamp, known->time_unit_ns);
	} else if (layout->heading.start) {
		*stamp = layout->heading;
		stamp->start = text;
		stamp->end = text;
	}
	if (is_heading) {
		layout->heading = *stamp;
		return LOG_PARSED_NOTHING;
	}
	if (message)
		log_record__search(rec, message);
	return LOG_PARSED_RECORD;
}

int log_layouts__add_known(struct log_layouts *layouts, const struct log_sample *sample,
			   enum log_syntax syntax, bool wraps, struct log_error *err)
{
	log_known__for_each(known) {
		if (!known->pattern || known->syntax != syntax || known->wraps != wraps ||
		    (sample->wanted && !wraps ? strcmp(sample->wanted->name, known->name) :
						known->by_name))
			continue;
		if (layouts->nr == LOG_LAYOUTS_MAX)
			return log_fail(err, E2BIG, "too many formats; raise LOG_LAYOUTS_MAX");
		layouts->all[layouts->nr] = log_layout__new(known, err);
		if (!layouts->all[layouts->nr++])
			return err->code;
	}
	return 0;
}

void log_layouts__exit(struct log_layouts *layouts)
{
	while (layouts->nr)
		log_layout__delete(layouts->all[--layouts->nr]);
}
