/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands of perf clocks that lead from a slow request to its cause. */
#ifndef __PERF_LATENCY_CMD_COMMANDS_H
#define __PERF_LATENCY_CMD_COMMANDS_H

int clocks__record(int argc, const char **argv);
int clocks__watch(int argc, const char **argv);
int clocks__slowest(int argc, const char **argv);
int clocks__mark(int argc, const char **argv);
int clocks__timeline(int argc, const char **argv);
int clocks__profile(int argc, const char **argv);
int clocks__spans(int argc, const char **argv);
int clocks__diff(int argc, const char **argv);
int clocks__formats(int argc, const char **argv);

#endif /* __PERF_LATENCY_CMD_COMMANDS_H */
