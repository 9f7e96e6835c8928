/* SPDX-License-Identifier: GPL-2.0 */
/* A recording with its logs, as the subcommands open them. */
#ifndef __PERF_LATENCY_INPUT_LOGS_H
#define __PERF_LATENCY_INPUT_LOGS_H

#include <regex.h>

#include "util/clocks/view.h"
#include "util/latency/model/model.h"
#include "util/latency/model/span.h"
#include "options.h"
#include "pass.h"

/* The options of a command fill in the first three, which start as zero like the rest. */
struct latency_input {
	struct event_logs logs;
	struct clock_view view;
	const char *time_str;

	struct pass pass;
	struct perf_session *session;
	/* NULL until the command loads it. */
	struct model *model;
};

/* The options of a command that names functions. */
#define OPT_LATENCY_SYMBOLS()									\
	OPT_BOOLEAN(0, "inline", &symbol_conf.inline_name, "name inlined functions"),		\
	OPT_CALLBACK(0, "symfs", NULL, "directory",						\
		     "look for files with symbols relative to this directory",			\
		     symbol__config_symfs),							\
	OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname")

/* Each returns 0, or -1 after a message. */

/* Open the recording and its clocks. Close it also after a failure; that frees the logs too. */
int latency_input__open(struct latency_input *input, const char *path);
/* Load the schedule; see model__load(). */
int latency_input__load(struct latency_input *input, int stack_depth);
void latency_input__close(struct latency_input *input);

/*
 * Stream the entries of all @logs to @take, which returns 0 or -ENOMEM. A span and its texts
 * last only for that call. Without @model, ids stay as the logs give them.
 */
int event_logs__read(const struct event_logs *logs, struct perf_session *session,
		     struct model *model, int (*take)(void *context, const struct span *span),
		     void *context);
/* Say why @logs have given no span with a duration. @option chose them by @pattern, if any. */
int event_logs__refuse_empty(const struct event_logs *logs, struct perf_session *session,
			     const char *option, const char *pattern);

/* Compile the extended regular expression that was given to @option. */
int option__compile(regex_t *regex, const char *option, const char *pattern, int flags);

#endif /* __PERF_LATENCY_INPUT_LOGS_H */
