// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "util/latency/input/span-names.h"
#include "measure.h"

struct reader {
	struct model *model;
	const regex_t *regex;
	struct names *names;
	struct measured *measured;
};

static int take_span(void *context, const struct span *span)
{
	struct reader *reader = context;
	char text[SPAN_NAME_MAX + 1];
	const char *name;

	if (!span->has_duration || !span__find_name(span, reader->regex, text))
		return 0;

	name = names__add(reader->names, text, strlen(text));
	return name ? measured__add(reader->measured, reader->model, span, name__number(name)) :
		      -ENOMEM;
}

int latency_input__measure(struct latency_input *input, const struct span_pattern *pattern,
			   struct names *names, struct measured *measured)
{
	struct reader reader = { input->model, span_pattern__regex(pattern), names, measured };
	int err = 0;

	/* Even if the spans get no threads, a log is checked against the schedule. */
	if (!input->model && input->logs.nr)
		err = model__load_for_logs(input->session, &input->model);
	err = err ?: event_logs__add_markers(&input->logs, input->session) ?:
	      event_logs__read(&input->logs, input->session, input->model, take_span, &reader);
	if (err)
		return err;
	if (!measured->nr)
		return event_logs__refuse_empty(&input->logs, input->session, "--name",
						pattern->text);

	measured__sort_by_name(measured);
	return 0;
}
