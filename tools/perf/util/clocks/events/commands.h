/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands of perf clocks that lead from a log to a cause. */
#ifndef __PERF_CLOCKS_EVENTS_COMMANDS_H
#define __PERF_CLOCKS_EVENTS_COMMANDS_H

int clocks__record(int argc, const char **argv);
int clocks__slowest(int argc, const char **argv);

#endif /* __PERF_CLOCKS_EVENTS_COMMANDS_H */
