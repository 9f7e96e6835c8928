// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <clocks/zone.h>
#include "reader.h"
#include "sieve.h"

#define SAMPLE_BYTES	(1024 * 1024)

struct log_sieve {
	const char *name;
	const struct log_options *options;
	struct clock_zone zone;

	/* The lines to learn from. */
	int sample_fd;
	size_t sample_size, nr_sample_lines;
	/* NULL until the format is known. */
	struct log_reader *reader;
	char *header;
	bool has_error;
	char error[LOG_MESSAGE_MAX];

	/* The line that was sifted last. */
	bool is_record;
	struct log_record record;
	char text[LOG_LINE_MAX + 1];
};

s64 log_clock__now(enum log_clock clock)
{
	const char *name = log_clock__name(clock);
	struct timespec now = { };

	clock_gettime(clk__to_clockid(clk__from_name(name, strlen(name))), &now);
	return now.tv_sec * LOG_SECOND_NS + now.tv_nsec;
}

/* A line was written in the last minute, as far as its stamp leaves that open. */
static void describe_now(struct log_sieve *sieve, struct log_context *context)
{
	*context = (struct log_context) { .zone = &sieve->zone };
	for (enum log_clock clock = LOG_CLOCK_REALTIME; clock < LOG_CLOCK_PERF; clock++) {
		s64 now_ns = log_clock__now(clock);

		context->span[clock] = (struct log_span) { true, now_ns - LOG_MINUTE_NS, now_ns };
	}
	clock_zone__learn(&sieve->zone, context->span[LOG_CLOCK_REALTIME].end_ns);
}

/* Take the failure of @reader, with the log's name for that of the sample, and let it go on. */
static void note_error(struct log_sieve *sieve, struct log_reader *reader)
{
	struct log_error *err = &reader->err;

	if (err->code && err->code != -ENODATA && err->code != -EBADMSG) {
		sieve->error[0] = '\0';
		log_append(sieve->error, "%s: ", sieve->name);
		strncat(sieve->error, err->text + err->cause,
			LOG_MESSAGE_MAX - 1 - strlen(sieve->error));
		sieve->has_error = true;
	}
	err->code = 0;
	err->text[0] = '\0';
}

static void find_header(struct log_sieve *sieve)
{
	struct log_reader *reader = sieve->reader;
	struct log_format *format = reader->format;
	size_t nr;
	const struct log_line *first = log_source__sample(reader->source, &nr);
	bool is_header;

	log_record__init(&sieve->record, first, &reader->habits);
	is_header = format->parse(format, first, &sieve->record) == LOG_PARSED_NOTHING;
	if (format->finish && format->finish(format))
		is_header = false;
	reader->err.code = 0;
	free(sieve->header);
	sieve->header = NULL;
	if (is_header && asprintf(&sieve->header, "%s\n", first->text) < 0)
		sieve->header = NULL;
}

/* If the sample is of no use, what was learned before still holds. */
static void detect(struct log_sieve *sieve)
{
	struct log_context context;
	struct log_reader *reader;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", sieve->sample_fd);
	describe_now(sieve, &context);
	reader = log_reader__detect(path, sieve->options, &context);
	if (!reader)
		return;
	if (!reader->err.code && reader->format->next)
		log_fail(&reader->err, EINVAL,
			 "a trace cannot be followed; name a log that has a line for each request");
	if (reader->err.code) {
		note_error(sieve, reader);
		log_reader__close(reader);
		return;
	}
	log_reader__close(sieve->reader);
	sieve->reader = reader;
	find_header(sieve);
}

struct log_sieve *log_sieve__new(const char *name, const struct log_options *options)
{
	struct log_sieve *sieve = calloc(1, sizeof(*sieve));

	if (!sieve)
		return NULL;
	sieve->name = name;
	sieve->options = options;
	sieve->sample_fd = memfd_create("sample", MFD_CLOEXEC);
	if (sieve->sample_fd < 0) {
		free(sieve);
		return NULL;
	}
	/* With no lines, this checks the options. */
	detect(sieve);
	return sieve;
}

void log_sieve__delete(struct log_sieve *sieve)
{
	if (!sieve)
		return;
	log_reader__close(sieve->reader);
	clock_zone__exit(&sieve->zone);
	close(sieve->sample_fd);
	free(sieve->header);
	free(sieve);
}

void log_sieve__restart(struct log_sieve *sieve)
{
	if (ftruncate(sieve->sample_fd, 0))
		return;
	sieve->sample_size = 0;
	sieve->nr_sample_lines = 0;
}

void log_sieve__learn(struct log_sieve *sieve, const char *text, size_t len)
{
	size_t taken = 0;

	while (taken < len && sieve->nr_sample_lines < LOG_SAMPLE_LINES &&
	       sieve->sample_size + taken < SAMPLE_BYTES) {
		taken = (const char *)memchr(text + taken, '\n', len - taken) + 1 - text;
		sieve->nr_sample_lines++;
	}
	if (!taken || pwrite(sieve->sample_fd, text, taken, sieve->sample_size) != (ssize_t)taken)
		return;
	sieve->sample_size += taken;
	detect(sieve);
}

const char *log_sieve__sift(struct log_sieve *sieve, const char *text, size_t len,
			    s64 *duration_ns)
{
	struct log_line line = {
		.text = sieve->text, .len = min_t(size_t, len, LOG_LINE_MAX), .number = UINT64_MAX,
	};
	struct log_reader *reader = sieve->reader;
	struct log_record *record = &sieve->record;

	memcpy(line.text, text, line.len);
	log_line__clean(&line);
	*duration_ns = -1;
	sieve->is_record = false;
	if (!reader || !line.len)
		return line.text;

	log_record__init(record, &line, &reader->habits);
	sieve->is_record = reader->format->parse(reader->format, &line, record) ==
			   LOG_PARSED_RECORD;
	if (sieve->is_record && record->unclear[0])
		log_fail(&reader->err, EINVAL,
			 "the mark in '%s' may set off decimals or thousands; name the decimal mark with --%s",
			 record->unclear, LOG_OPT_DECIMAL);
	else if (sieve->is_record && record->entry.has_duration)
		*duration_ns = record->entry.duration_ns;
	else if (sieve->is_record && record->lacks_unit)
		log_fail(&reader->err, EINVAL, "a duration has no unit; give it with --%s",
			 LOG_OPT_UNIT);
	if (reader->err.code)
		note_error(sieve, reader);
	return line.text;
}

const struct log_entry *log_sieve__entry(struct log_sieve *sieve)
{
	struct log_reader *reader = sieve->reader;
	struct log_entry *entry = &sieve->record.entry;
	int ret;

	if (!sieve->is_record)
		return NULL;

	/* The line that was settled before may be days old. */
	describe_now(sieve, &reader->context);
	reader->settler.has_previous = false;
	ret = log_settler__settle(&reader->settler, &sieve->record);
	note_error(sieve, reader);
	entry->stamped = sieve->options->stamped ?: entry->stamped;
	return ret > 0 ? entry : NULL;
}

const char *log_sieve__header(const struct log_sieve *sieve)
{
	return sieve->header;
}

const char *log_sieve__take_error(struct log_sieve *sieve)
{
	bool has_error = sieve->has_error;

	sieve->has_error = false;
	return has_error ? sieve->error : NULL;
}
