// SPDX-License-Identifier: GPL-2.0
/*
 * Docker, CRI, the journal and syslog put a stamp and ids of their own round a program's
 * line. Take the line out and read it as any other. What the program itself says wins.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"

struct wrapper_format {
	struct log_format format;
	/* The wrapper's own format, and the two that the lines inside can be in. */
	struct log_format *outer, *text, *json;
	size_t nr_text, nr_json;
	/* What the wrapper says of the current line. */
	struct log_record envelope;
	char name[128];
	/* A long line comes in parts. */
	size_t joined_len;
	char joined[LOG_LINE_MAX + 1];
};

/* Set @inner if the result is LOG_PARSED_RECORD. */
static int unwrap(struct wrapper_format *w, const struct log_line *line, struct log_habits *habits,
		  struct log_line *inner)
{
	struct log_record *envelope = &w->envelope;
	size_t len;
	int ret;

	log_record__init(envelope, line, habits);
	ret = w->outer->parse(w->outer, line, envelope);
	if (ret != LOG_PARSED_RECORD)
		return ret;
	*inner = *line;
	inner->text = (char *)envelope->payload;
	inner->len = strlen(inner->text);
	if (!envelope->is_partial && !w->joined_len)
		return ret;

	len = min(inner->len, LOG_LINE_MAX - w->joined_len);
	log_text__set(w->joined + w->joined_len, len + 1, inner->text, len);
	w->joined_len += len;
	if (envelope->is_partial)
		return LOG_PARSED_NOTHING;
	inner->text = w->joined;
	inner->len = w->joined_len;
	envelope->entry.text = w->joined;
	envelope->entry.text_len = w->joined_len;
	envelope->entry.message = 0;
	w->joined_len = 0;
	return ret;
}

static int parse_inner(struct wrapper_format *w, const struct log_line *line,
		       struct log_record *rec)
{
	int ret = w->json ? w->json->parse(w->json, line, rec) : LOG_PARSED_CONTINUATION;

	w->nr_json += ret == LOG_PARSED_RECORD;
	if (ret == LOG_PARSED_CONTINUATION) {
		ret = w->text->parse(w->text, line, rec);
		w->nr_text += ret == LOG_PARSED_RECORD;
	}
	return ret;
}

static int parse(struct log_format *format, const struct log_line *line, struct log_record *rec)
{
	struct wrapper_format *w = (struct wrapper_format *)format;
	const struct log_entry *outside = &w->envelope.entry;
	struct log_entry *entry = &rec->entry;
	struct log_line inner;
	int ret = unwrap(w, line, rec->habits, &inner);

	if (ret != LOG_PARSED_RECORD)
		return ret == LOG_PARSED_CONTINUATION ? parse_inner(w, line, rec) : ret;
	if (!inner.len)
		return LOG_PARSED_NOTHING;

	log_record__init(rec, &inner, rec->habits);
	rec->collected = w->envelope.stamp.start ? &w->envelope.stamp : NULL;
	ret = parse_inner(w, &inner, rec);
	if (ret != LOG_PARSED_RECORD)
		return ret;

	if (entry->pid < 0 && entry->tid < 0) {
		entry->pid = outside->pid;
		entry->tid = outside->tid;
	}
	if (outside->program[0]) {
		memcpy(entry->program, outside->program, sizeof(entry->program));
		entry->text = outside->text;
		entry->text_len = outside->text_len;
		entry->message = outside->message;
	}
	return ret;
}

static int finish(struct log_format *format)
{
	struct wrapper_format *w = (struct wrapper_format *)format;

	snprintf(w->name, sizeof(w->name), "%s in %s",
		 (w->nr_json > w->nr_text ? w->json : w->text)->name, w->outer->name);
	w->joined_len = 0;
	w->text->finish(w->text);
	return w->outer->finish(w->outer);
}

static void close_wrapper(struct log_format *format)
{
	struct wrapper_format *w = (struct wrapper_format *)format;
	struct log_format *parts[] = { w->outer, w->text, w->json };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i])
			parts[i]->close(parts[i]);
	}
	free(w);
}

/* Fill @lines with copies of the inner lines. True if most stamped lines were wrapped. */
static bool unwrap_sample(struct wrapper_format *w, const struct log_sample *sample,
			  struct log_line *lines, size_t *nr)
{
	size_t wrapped = 0, bare = 0, stamped = 0;
	struct log_error *err = w->format.err;
	struct log_stamp stamp;

	/* Bad lines are reported when they are read. */
	err->code = -EINVAL;
	for (size_t i = 0; i < sample->nr; i++) {
		struct log_line line = sample->lines[i];
		int ret = unwrap(w, &sample->lines[i], sample->habits, &line);
		bool has_stamp = !is_blank(*line.text) &&
				 log_stamp__find(line.text, line.text, &stamp);

		if (ret != LOG_PARSED_RECORD && ret != LOG_PARSED_CONTINUATION)
			continue;
		wrapped += ret == LOG_PARSED_RECORD;
		stamped += ret == LOG_PARSED_RECORD && has_stamp;
		bare += ret != LOG_PARSED_RECORD && has_stamp;
		line.text = strdup(line.text);
		if (line.text)
			lines[(*nr)++] = line;
	}
	w->outer->finish(w->outer);
	w->joined_len = 0;
	err->code = 0;

	log_known__for_each(known) {
		if (known->about == w->outer->name && known->needs_inner_stamps)
			return wrapped > bare && 4 * stamped > wrapped;
	}
	return wrapped > bare;
}

/* It takes over @outer. */
static struct log_format *try_wrapper(struct log_format *outer, const struct log_sample *sample,
				      struct log_error *err)
{
	struct wrapper_format *w = outer ? calloc(1, sizeof(*w)) : NULL;
	const struct log_known *wanted = sample->wanted;
	struct log_line lines[LOG_SAMPLE_LINES];
	struct log_sample inner = *sample;

	if (!w) {
		if (outer)
			outer->close(outer);
		log_fail_memory(err);
		return NULL;
	}
	w->outer = outer;
	w->format = (struct log_format){
		.name = w->name, .err = err, .parse = parse, .finish = finish,
		.close = close_wrapper,
	};
	inner.lines = lines;
	inner.nr = 0;
	inner.is_wrapped = true;
	inner.wanted = wanted && wanted->wraps ? NULL : wanted;
	if (unwrap_sample(w, sample, lines, &inner.nr)) {
		w->text = log_text__new(&inner, false, err);
		if (w->text && !inner.pasted)
			w->json = log_jsonl__new(&inner, false, err);
	}
	while (inner.nr)
		free(lines[--inner.nr].text);
	if (!w->text || err->code) {
		close_wrapper(&w->format);
		return NULL;
	}
	w->format.advice = w->text->advice;
	return &w->format;
}

struct log_format *log_wrapper__detect(const struct log_sample *sample, struct log_error *err)
{
	struct log_format *format = NULL;
	bool has_json = false;

	for (size_t i = 0; i < sample->nr; i++)
		has_json |= *skip_blanks(sample->lines[i].text) == '{';
	if (has_json)
		format = try_wrapper(log_jsonl__new(sample, true, err), sample, err);
	if (!format && !err->code)
		format = try_wrapper(log_text__new(sample, true, err), sample, err);
	if (!format && sample->wanted && sample->wanted->wraps)
		log_fail(err, EINVAL, "the log is not in the format %s; leave out --%s",
			 sample->wanted->name, LOG_OPT_FORMAT);
	return format;
}
