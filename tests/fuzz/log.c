// SPDX-License-Identifier: GPL-2.0
/*
 * libFuzzer target for the log reader. The first byte picks the options. If its
 * top bit is set, the rest of the first line is a pattern, or after '=' a format,
 * or after '#' the duration's field. The remainder is the log.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <clocks/zone.h>
#include "log.h"

/* 2024-10-27 01:00 UTC, when daylight saving ended in Europe. */
#define CHANGE_NS	1729990800000000000LL
#define MINUTE_NS	60000000000LL

/* A schedule that is arbitrary, but the same for the same question. */
static int ran(void *data, const struct log_entry *entry, s64 first_ns, s64 last_ns)
{
	(void)data;
	if (first_ns > last_ns)
		abort();
	return ((u64)first_ns / 1000000 + entry->pid) % 5 % 3 - 1;
}

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void check_printable(const char *text)
{
	for (; text && *text; text++)
		require(((u8)*text >= ' ' && *text != 0x7f) || *text == '\t');
}

static void check_entry(const struct log_entry *e)
{
	char *printed;
	size_t len;
	FILE *out = open_memstream(&printed, &len);

	require(out);
	require(e->clock != LOG_CLOCK_AUTO && e->resolution_ns > 0 && e->duration_ns >= 0);
	require(e->end_ns - e->start_ns == e->duration_ns);
	require(e->time_ns == e->start_ns || e->time_ns == e->end_ns);
	require(e->message <= e->text_len && e->text_len <= LOG_TEXT_MAX && !e->text[e->text_len]);
	require(e->name ? e->name_len <= LOG_NAME_MAX && strlen(e->name) == e->name_len :
			  !e->name_len);
	escape__print_text(out, e->text, e->text_len);
	escape__print_json(out, e->text, e->text_len);
	fclose(out);
	require(strlen(printed) == len);
	check_printable(printed);
	free(printed);
}

static void read_log(const char *path, const struct log_options *options, bool recorded)
{
	static struct clock_zone_rule rules[] = { { 0, 7200 }, { CHANGE_NS / 1000000000, 3600 } };
	static const struct clock_zone zone = { .rules = rules, .nr = 2 };
	struct log_context context = { .zone = &zone, .ran = ran };
	struct log_reader *reader;
	struct log_entry entry;
	s64 latest_ns = INT64_MIN;
	int ret;

	context.span[LOG_CLOCK_REALTIME] =
		(struct log_span){ recorded, CHANGE_NS - MINUTE_NS, CHANGE_NS + MINUTE_NS };
	context.span[LOG_CLOCK_MONO] = (struct log_span){ recorded, MINUTE_NS, 3 * MINUTE_NS };
	context.span[LOG_CLOCK_BOOTTIME] =
		(struct log_span){ recorded, 90 * MINUTE_NS, 92 * MINUTE_NS };

	reader = log_reader__open(path, options, &context);
	require(reader);
	while ((ret = log_reader__next(reader, &entry)) > 0) {
		check_entry(&entry);
		require(entry.out_of_order == (entry.time_ns < latest_ns));
		if (!entry.out_of_order)
			latest_ns = entry.time_ns;
	}
	require(!ret == !log_reader__error(reader));
	check_printable(log_reader__error(reader));
	check_printable(log_reader__describe(reader));
	check_printable(log_reader__warning(reader));
	log_reader__close(reader);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct log_options options = {};
	const u8 *log = data + 1, *end;
	char path[32], *pattern = NULL;
	int fd;

	if (!size)
		return 0;
	options.clock = (data[0] & 7) % LOG_CLOCK_NR;
	options.zone = data[0] & 0x08 ? "Europe/Berlin" : NULL;
	options.duration_unit = data[0] & 0x10 ? "ms" : NULL;
	options.keep_order = data[0] & 0x20;
	end = memchr(log, '\n', size - 1);
	if ((data[0] & 0x80) && end) {
		pattern = strndup((const char *)log, end - log);
		if (*pattern == '=')
			options.format = pattern + 1;
		else if (*pattern == '#')
			options.duration = pattern + 1;
		else
			options.pattern = pattern;
		log = end + 1;
	}

	fd = memfd_create("log", 0);
	require(fd >= 0 && write(fd, log, data + size - log) == data + size - log);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	read_log(path, &options, !(data[0] & 0x40));
	close(fd);
	free(pattern);
	return 0;
}
