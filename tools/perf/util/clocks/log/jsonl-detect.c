// SPDX-License-Identifier: GPL-2.0
/* Telling JSON from text needs no parser, so a perf without json-c can say what it lacks. */
#include <errno.h>
#include "format.h"
#include "scan.h"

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
	log_fail(err, ENOTSUP,
		 "this log is JSON, and perf was built without json-c; install libjson-c-dev and build it again");
	return NULL;
#endif
}
