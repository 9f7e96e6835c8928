/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands of perf clocks, and the input that they share. */
#ifndef __PERF_CLOCKS_COMMAND_H
#define __PERF_CLOCKS_COMMAND_H

#include "../../data.h"
#include "../../tool.h"
#include "../recording.h"
#include "../view.h"

int clocks__info(int argc, const char **argv);
int clocks__convert(int argc, const char **argv);
int clocks__merge(int argc, const char **argv);

/* Zero it, and let OPT_CLOCK_INPUT() set the options. */
struct clock_input {
	struct perf_data data;
	struct clock_view view;
	struct perf_tool tool;
	struct perf_session *session;
	struct clock_recording *recording;
};

#define OPT_CLOCK_INPUT(input)								\
	OPT_STRING('i', "input", &(input)->data.path, "file", "input file name"),	\
	OPT_BOOLEAN('f', "force", &(input)->data.force, "don't complain, do it"),	\
	OPT_CLOCK_REF(&(input)->view),							\
	OPT_INCR('v', "verbose", &verbose, "be more verbose")

/* Each returns 0, or less after a message. Close also after a failure. */

/* Open the session. Set more callbacks in @input->tool, then process its events. */
int clock_input__open(struct clock_input *input);
/* Open it for its clocks alone: a pipe is read to its end. */
int clock_input__load(struct clock_input *input);
void clock_input__close(struct clock_input *input);

#endif /* __PERF_CLOCKS_COMMAND_H */
