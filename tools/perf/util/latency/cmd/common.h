/* SPDX-License-Identifier: GPL-2.0 */
/* The options and the first steps that several subcommands have. */
#ifndef __PERF_LATENCY_CMD_COMMON_H
#define __PERF_LATENCY_CMD_COMMON_H

#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/symbol.h"
#include "util/latency/input/load.h"
#include "util/latency/input/logs.h"
#include "commands.h"
#include "pattern.h"

#define OPT_FORCE_AND_VERBOSE()									\
	OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),			\
	OPT_INCR('v', "verbose", &verbose, "be more verbose")

/* These are callbacks of options. The first stores a positive int, the second nanoseconds. */
int option__parse_max_stack(const struct option *opt, const char *arg, int unset);
int option__parse_duration(const struct option *opt, const char *arg, int unset);

#define OPT_MAX_STACK(depth, default_text)							\
	OPT_CALLBACK(0, "max-stack", depth, "n",						\
		     "frames of user space in each stack (default: " default_text ")",		\
		     option__parse_max_stack)

/* Parse the options of a subcommand that takes no other argument, or exit. */
void options__parse_all(int argc, const char **argv, const struct option *options,
			const char * const usage[]);

/*
 * Open and load the recording at @path, with its wall clock, and store the window of --time in
 * @first and @last. If it @needs_log and none is named, that is its markers.
 * Returns 0, or -1 after a message.
 */
int latency_input__prepare(struct latency_input *input, const char *path, bool needs_log,
			   int stack_depth, s64 *first, s64 *last);

/* The file @output, which is made from @path and the logs of @input. NULL after a message. */
struct outfile *latency_input__outfile(const struct latency_input *input, const char *path,
				       const char *output);

#endif /* __PERF_LATENCY_CMD_COMMON_H */
