// SPDX-License-Identifier: GPL-2.0
/* Telling JSON from text needs no parser, so a perf without json-c can say what it lacks. */
#include <errno.h>
#include "format.h"
#include "scan.h"
#include "values.h"

static bool starts_object(const char *p)
{
	p = skip_blanks(p);
	return eat(&p, '{') && *skip_blanks(p) == '"';
}

/* An object starts the log, or objects outnumber the other lines that have stamps. */
static bool has_object_lines(const struct log_sample *sample)
{
	size_t objects = 0, stamped = 0;
	struct log_stamp stamp;

	if (starts_object(sample->lines[0].text))
		return true;
	for (size_t i = 0; i < sample->nr; i++) {
		const char *line = sample->lines[i].text;

		if (*line == '{' && starts_object(line))
			objects++;
		else if (!is_blank(*line) && log_stamp__find(line, line, &stamp))
			stamped++;
	}
	return objects > stamped;
}

#ifndef HAVE_LIBJSON_C_SUPPORT
static struct log_format *refuse_json(struct log_error *err)
{
	log_fail(err, ENOTSUP,
		 "this log is JSON, and perf was built without json-c; install libjson-c-dev and build it again");
	return NULL;
}
#endif

struct log_format *log_jsonl__detect(const struct log_sample *sample, struct log_error *err)
{
	const char *first = skip_blanks(sample->lines[0].text);
	bool pretty = is_one_of(*first, "[{") && !first[1];

	if (eat(&first, '[') && starts_object(first)) {
		err->line = sample->lines[0].number;
		log_fail(err, EINVAL,
			 "this is a JSON array on one line; pipe it through jq -c '.[]'");
		return NULL;
	}
	if (!pretty && !has_object_lines(sample))
		return NULL;
#ifdef HAVE_LIBJSON_C_SUPPORT
	return log_jsonl__new(sample->clock, pretty, err);
#else
	return refuse_json(err);
#endif
}

/* The value of the first member that is called @quoted_name, or "". */
static const char *find_member(const char *p, const char *quoted_name)
{
	while ((p = strstr(p, quoted_name))) {
		p += strlen(quoted_name);
		p += strspn(p, LOG_JSON_BLANKS);
		if (eat(&p, ':'))
			return p + strspn(p, LOG_JSON_BLANKS);
	}
	return "";
}

static bool is_chrome(struct log_source *src)
{
	const char *p = log_source__peek(src, 1);

	if (!p)
		return false;
	eat_word(&p, "\ufeff");
	p += strspn(p, LOG_JSON_BLANKS);
	if (eat(&p, '[')) {
		p += strspn(p, LOG_JSON_BLANKS);
		p = *p == '{' ? find_member(p, "\"ph\"") : "";
		return p[0] == '"' && is_letter(p[1]) && p[2] == '"';
	}

	/* Other members may come before the events. */
	p = *p == '{' ? log_source__peek(src, LOG_LINE_MAX) : NULL;
	return p && *find_member(p, "\"traceEvents\"") == '[';
}

struct log_format *log_chrome__detect(struct log_source *src, enum log_clock clock __maybe_unused,
				      const struct log_context *context __maybe_unused,
				      struct log_error *err)
{
	if (!is_chrome(src))
		return NULL;
#ifdef HAVE_LIBJSON_C_SUPPORT
	return log_chrome__new(src, clock, context, err);
#else
	return refuse_json(err);
#endif
}
