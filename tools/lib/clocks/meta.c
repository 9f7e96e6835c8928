// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/meta.h>

#define MAX_LINE	256

#define NUMBER(name)	{ #name, offsetof(struct clock_meta, name), 0 }
#define STRING(name)	{ #name, offsetof(struct clock_meta, name), CLOCK_META_STRING }

static const struct meta_field {
	const char *key;
	size_t offset;
	/* 0 for a number. */
	size_t size;
} fields[] = {
	STRING(source),
	STRING(hostname),
	STRING(boot_id),
	STRING(zone_name),
	NUMBER(sample_bit),
	NUMBER(attr_offset),
	NUMBER(wanted),
	NUMBER(counter),
	NUMBER(period_ns),
	NUMBER(mono_offset_ns),
	NUMBER(boot_offset_ns),
	NUMBER(workload_mono_ns),
	NUMBER(workload_boot_ns),
	NUMBER(nr_points),
	NUMBER(nr_lost_points),
	NUMBER(nr_missed_breaks),
	NUMBER(ntp_vetted),
	NUMBER(start_raw_ns),
	NUMBER(complete),
	NUMBER(rewritten),
	NUMBER(rewritten_bound_ns),
	NUMBER(clock_data_bound_ns),
	NUMBER(output_clock),
};

void clock_meta__exit(struct clock_meta *meta)
{
	clock_zone__exit(&meta->zone);
	free(meta->ntp);
	free(meta->pairs);
}

int clock_meta__add_ntp(struct clock_meta *meta, const struct clock_ntp_state *state)
{
	if (state->max_error_ns < 0 || !clock_time__in_range(state->raw_ns) ||
	    (meta->nr_ntp && state->raw_ns < meta->ntp[meta->nr_ntp - 1].raw_ns))
		return -EINVAL;

	if (!array__push(meta->ntp, meta->nr_ntp))
		return -ENOMEM;
	meta->ntp[meta->nr_ntp - 1] = *state;
	return 0;
}

int clock_meta__add_pair(struct clock_meta *meta, const struct clock_pair *pair)
{
	if (pair->ticks < 0 || !clock_time__in_range(pair->time.value))
		return -EINVAL;

	if (!array__push(meta->pairs, meta->nr_pairs))
		return -ENOMEM;
	meta->pairs[meta->nr_pairs - 1] = *pair;
	return 0;
}

u64 clock_meta__utc_bound(const struct clock_meta *meta, s64 raw_ns)
{
	size_t first = 0, last = meta->nr_ntp;
	s64 error_ns;

	while (first < last) {
		size_t middle = first + (last - first) / 2;

		if (meta->ntp[middle].raw_ns <= raw_ns)
			first = middle + 1;
		else
			last = middle;
	}

	error_ns = first ? meta->ntp[first - 1].max_error_ns : NTP_NO_BOUND_NS;
	/*
	 * Older recorders stored (maxerror + 501 us) * 1.25, also where a daemon had
	 * only zeroed maxerror. It has then grown by nothing but steps of 500 us.
	 */
	if (error_ns >= NTP_NO_BOUND_NS || (!meta->ntp_vetted && error_ns % 625000 == 1250))
		return CLOCK_BOUND_UNKNOWN;
	return error_ns;
}

/* Keep to printable ASCII, so that a string is safe in a line and on a terminal. */
static void copy_plain(char *out, size_t size, const char *text)
{
	for (; *text && size > 1; text++, size--)
		*out++ = *text < ' ' || *text > '~' || *text == '"' || *text == '\\' ? '?' : *text;
	memset(out, 0, size);
}

void clock_meta__print_changes(const struct clock_meta *meta, struct clock_meta *written, FILE *fp)
{
	for (const struct meta_field *field = fields; field < fields + ARRAY_SIZE(fields);
	     field++) {
		const void *value = (const void *)meta + field->offset;
		size_t size = field->size ?: sizeof(s64);
		char text[MAX_LINE];

		if (!memcmp(value, (void *)written + field->offset, size))
			continue;
		memcpy((void *)written + field->offset, value, size);

		if (field->size)
			copy_plain(text, field->size, value);
		else
			snprintf(text, sizeof(text), "%" PRId64, *(const s64 *)value);
		fprintf(fp, "%s=%s\n", field->key, text);
	}
}

void clock_meta__print_zone(const struct clock_meta *meta, FILE *fp)
{
	for (size_t i = 0; i < meta->zone.nr; i++)
		fprintf(fp, "zone=%" PRId64 ",%d\n", meta->zone.rules[i].start_s,
			meta->zone.rules[i].offset_s);
}

void clock_meta__print_ntp(const struct clock_meta *meta, size_t first, FILE *fp)
{
	for (size_t i = first; i < meta->nr_ntp; i++)
		fprintf(fp, "ntp=%" PRId64 ",%" PRId64 ",%" PRId64 "\n", meta->ntp[i].raw_ns,
			meta->ntp[i].max_error_ns, meta->ntp[i].synchronised);
}

void clock_meta__print_pairs(const struct clock_meta *meta, size_t first, FILE *fp)
{
	for (size_t i = first; i < meta->nr_pairs; i++)
		fprintf(fp, "pair=%" PRId64 ",%d,%" PRId64 ",%" PRId64 "\n", meta->pairs[i].ticks,
			meta->pairs[i].clk, meta->pairs[i].time.value,
			(s64)meta->pairs[i].time.bound);
}

/* @nr numbers with commas between them. More may follow. */
static bool parse_numbers(const char *text, s64 *numbers, int nr)
{
	for (int i = 0; i < nr; i++) {
		char *end;

		errno = 0;
		numbers[i] = strtoll(text, &end, 10);
		if (errno || end == text || (*end != ',' && (*end || i + 1 < nr)))
			return false;
		text = end + 1;
	}
	return true;
}

static int parse_pair(struct clock_meta *meta, const char *text)
{
	s64 n[4];

	/* A bound of -1 is CLOCK_BOUND_UNKNOWN. */
	if (!parse_numbers(text, n, 4) || n[1] < 0 || n[1] >= CLK_NR || n[3] < -1)
		return -EINVAL;
	return clock_meta__add_pair(meta, &(struct clock_pair) { n[0], n[1], { n[2], n[3] } });
}

static int parse_line(struct clock_meta *meta, char *line)
{
	char *value = strchr(line, '=');
	s64 n[3];

	if (!value)
		return -EINVAL;
	*value++ = '\0';

	if (!strcmp(line, "zone"))
		return parse_numbers(value, n, 2) ? clock_zone__add(&meta->zone, n[0], n[1]) :
						    -EINVAL;
	if (!strcmp(line, "pair"))
		return parse_pair(meta, value);
	if (!strcmp(line, "ntp"))
		return parse_numbers(value, n, 3) ?
		       clock_meta__add_ntp(meta, &(struct clock_ntp_state) { n[0], n[1], n[2] }) :
		       -EINVAL;

	for (const struct meta_field *field = fields; field < fields + ARRAY_SIZE(fields);
	     field++) {
		if (strcmp(line, field->key))
			continue;

		if (field->size)
			copy_plain((void *)meta + field->offset, field->size, value);
		else if (parse_numbers(value, n, 1) &&
			 (clock_time__in_range(n[0]) || !strcmp(line, "wanted")))
			memcpy((void *)meta + field->offset, n, sizeof(n[0]));
		else
			return -EINVAL;
	}
	return 0;
}

int clock_meta__parse(struct clock_meta *meta, const char *text, size_t size)
{
	const char *end = text + strnlen(text, size);
	int err = 0;

	while (text < end && !err) {
		const char *newline = memchr(text, '\n', end - text);
		char line[MAX_LINE];

		if (!newline)
			return -EINVAL;

		/* A longer line has a key from a later version. */
		if (newline - text < MAX_LINE) {
			memcpy(line, text, newline - text);
			line[newline - text] = '\0';
			err = parse_line(meta, line);
		}
		text = newline + 1;
	}
	return err;
}
