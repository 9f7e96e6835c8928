// SPDX-License-Identifier: GPL-2.0
/* perf clocks watch: record into memory, and save and explain what was slow. */
#include <string.h>
#include <linux/kernel.h>

#include "util/units.h"
#include "util/util.h"
#include "common.h"
#include "watch.h"

#define MB		(1024 * 1024)
#define SECOND_NS	((s64)NSEC_PER_SEC)
#define DAY_NS		(86400 * SECOND_NS)
#define HOLD_NS		(20 * SECOND_NS)
#define MAX_HOLD_NS	(3600 * SECOND_NS)
#define MIN_MEMORY	(8 * MB)
#define MAX_PER_HOUR	100000

/* The arguments of perf clocks record. */
struct record_words {
	const char *at[32];
	int nr;
	bool has_target;
};

static int pass_on(const struct option *opt, const char *arg, int unset)
{
	struct record_words *words = opt->value;
	char *flag;

	if (unset || words->nr + 4 > (int)ARRAY_SIZE(words->at)) {
		pr_err("--%s: that is more than the recorder takes.\n", opt->long_name);
		return -1;
	}
	words->has_target |= opt->short_name && strchr("paG", opt->short_name);
	if (asprintf(&flag, "--%s%s%s", opt->long_name, arg ? "=" : "", arg ?: "") < 0)
		return latency__out_of_memory();
	words->at[words->nr++] = flag;
	return 0;
}

static int parse_size(const struct option *opt, const char *arg, int unset)
{
	static struct parse_tag units[] = {
		{ 'K', 1 << 10 }, { 'M', 1 << 20 }, { 'G', 1 << 30 }, { 0, 0 },
	};
	long size = unset ? -1L : (long)parse_tag_value(arg, units);

	*(u64 *)opt->value = size;
	if (size > 0)
		return 0;
	pr_err("--%s %s: give a size, such as 500M or 2G.\n", opt->long_name, arg ?: "");
	return -1;
}

/* Take the markers out of the logs. With no log at all, they and stalls are watched. */
static void choose_sources(struct watch_options *options)
{
	struct event_logs *logs = &options->logs;
	size_t kept = 0;

	if (!logs->nr) {
		options->wants_markers = options->slower_than_ns || options->match;
		if (!options->stall_ns && !options->during)
			options->stall_ns = options->slower_than_ns;
	}
	for (size_t i = 0; i < logs->nr; i++) {
		if (event_log__names_markers(logs->log[i].path))
			options->wants_markers = true;
		else
			logs->log[kept++] = logs->log[i];
	}
	logs->nr = kept;
}

static const char *find_fault(const struct watch *watch)
{
	const struct watch_options *options = &watch->options;

	if (options->logs.nr > DUMP_MAX_LOGS)
		return "--events: at most 8 logs can be followed";
	if (options->logs.defaults.trace)
		return "--trace: use --match to wait for a trace id";
	if (options->during && !options->slower_than_ns)
		return "--during narrows --slower-than; --match saves every line that matches";
	if (options->hold_ns < SECOND_NS || options->hold_ns > MAX_HOLD_NS)
		return "--hold: it must be from 1s to 3600s";
	if (options->hold_ns <= max(options->slower_than_ns, options->stall_ns))
		return "--hold must be longer than --slower-than and --stall";
	if (options->before_ns > DAY_NS || options->interval_ns > DAY_NS)
		return "--before and --interval must be at most 86400s";
	if (options->memory < MIN_MEMORY)
		return "--memory: it must be at least 8M";
	if (!options->per_hour || options->per_hour > MAX_PER_HOUR)
		return "--per-hour: it must be from 1 to 100000";
	if (!watch->store.max_dumps)
		return "--keep: it must be at least 1";
	return NULL;
}

static int check(struct watch *watch)
{
	struct watch_options *options = &watch->options;
	s64 limit_ns = max(options->slower_than_ns, options->stall_ns);
	const char *fault;

	if (!options->hold_ns)
		options->hold_ns = 2 * clamp(limit_ns, HOLD_NS / 2, MAX_HOLD_NS / 2);
	fault = find_fault(watch);
	if (fault) {
		pr_err("%s.\n", fault);
		return -1;
	}
	if (!event_logs__check(&options->logs) ||
	    (options->during &&
	     option__compile(&options->during_regex, "--during", options->during, REG_NOSUB)) ||
	    (options->match &&
	     option__compile(&options->match_regex, "--match", options->match, REG_NOSUB)))
		return -1;

	choose_sources(options);
	if (!options->slower_than_ns && !options->match && !options->stall_ns)
		watch_info("without --slower-than, --match or --stall, only SIGUSR2 saves a dump");
	return 0;
}

#define OPT_DURATION(name, value, help)								\
	OPT_CALLBACK(0, name, value, "duration", help, option__parse_duration)
#define OPT_RECORD(letter, name, value, help)							\
	OPT_CALLBACK(letter, name, &record, value, help, pass_on)
#define OPT_RECORD_FLAG(letter, name, help)							\
	OPT_CALLBACK_NOOPT(letter, name, &record, NULL, help, pass_on)

int clocks__watch(int argc, const char **argv)
{
	static struct watch watch = {
		.options = {
			.before_ns = 2 * SECOND_NS, .interval_ns = 5 * SECOND_NS,
			.memory = 96 * MB, .per_hour = 60,
		},
		.store = { .path = "perf-watch", .max_size = 1024 * MB, .max_dumps = 100 },
	};
	/* A request of 200 ms still has 20 samples. A later -F replaces this one. */
	static struct record_words record = { .at = { "record", "--freq=99" }, .nr = 2 };
	struct watch_options *opts = &watch.options;
	const struct option options[] = {
		OPT_GROUP("When to save a dump; SIGUSR2 always does:"),
		OPT_DURATION("slower-than", &opts->slower_than_ns,
			     "a request took longer; with no log, a marker's span or a stall did"),
		OPT_STRING(0, "during", &opts->during, "regex", "only the requests that match"),
		OPT_STRING(0, "match", &opts->match, "regex", "a line or a marker matches"),
		OPT_DURATION("stall", &opts->stall_ns,
			     "a thread waited longer for a lock, a disk or a CPU"),
		OPT_EVENTS(&opts->logs, "a log to follow; - is standard input; or markers"),
		OPT_GROUP("What to record:"),
		OPT_RECORD('p', "pid", "pid", "these processes and their children"),
		OPT_RECORD('G', "cgroup", "name", "the processes of a cgroup"),
		OPT_RECORD_FLAG('a', "all-cpus", "the whole machine (default)"),
		OPT_RECORD(0, "log", "file", "note which thread writes each line of this log"),
		OPT_RECORD_FLAG(0, "every-switch", "keep every context switch, at a high cost"),
		OPT_RECORD('F', "freq", "hz", "CPU samples a second (default: 99)"),
		OPT_RECORD(0, "call-graph", "mode", "how to take stacks: dwarf (default) or fp"),
		OPT_RECORD('m', "mmap-pages", "size", "the ring buffer of each CPU"),
		OPT_GROUP("Dumps and limits:"),
		OPT_STRING('o', "output", &watch.store.path, "directory",
			   "where dumps go (default: perf-watch)"),
		OPT_STRING(0, "exec", &opts->command, "command",
			   "run this for each dump, which is $PERF_WATCH_DUMP"),
		OPT_DURATION("hold", &opts->hold_ns,
			     "how much to keep in memory (default: 20s, or twice the limit)"),
		OPT_CALLBACK(0, "memory", &opts->memory, "size",
			     "the most memory for that (default: 96M)", parse_size),
		OPT_DURATION("before", &opts->before_ns,
			     "how much a dump has before its request (default: 2s)"),
		OPT_DURATION("interval", &opts->interval_ns,
			     "the least time between two dumps (default: 5s)"),
		OPT_UINTEGER(0, "per-hour", &opts->per_hour,
			     "the most dumps in an hour (default: 60)"),
		OPT_UINTEGER(0, "keep", &watch.store.max_dumps,
			     "the most dumps on disk (default: 100)"),
		OPT_CALLBACK(0, "disk", &watch.store.max_size, "size",
			     "the most space for those (default: 1G)", parse_size),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks watch [-p <pid>] [--events <log>] --slower-than <duration> [<options>]",
		NULL,
	};

	options__parse_all(argc, argv, options, usage);
	if (check(&watch))
		return -1;

	perf_exe(watch.perf_path, sizeof(watch.perf_path));
	if (!record.has_target)
		record.at[record.nr++] = "--all-cpus";
	return watch__run(&watch, record.nr, record.at);
}
