// SPDX-License-Identifier: GPL-2.0
/*
 * perf clocks record: perf record, with what perf clocks slowest needs, as far
 * as this user may have it.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/perf_event.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "perf-sys.h"
#include "commands.h"
#include "util/bpf_skel/waits.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/latency/record/waits.h"
#include "util/record.h"
#include "util/trace-event.h"

#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

#define MAX_ADDED_ARGS	48
/* The most MiB for the ring of one CPU, and for all rings together. */
#define RING_SIZE	16
#define ALL_RINGS_SIZE	512

struct request_record {
	const char *frequency, *cgroup;
	/* Why the kernel cannot decide which waits to keep, or NULL. */
	const char *obstacle;
	bool wants_every_switch, has_events;
	/* The user has said how to get stacks. */
	bool has_call_graph;
	bool has_all_cpus;
	char write_filter[64], outputs[OUTPUT_NR][96];
	const char **argv;
	/* The words of @argv, and how many of the user's come before the command. */
	int argc, nr_options;
};

static void add(struct request_record *record, const char *arg)
{
	record->argv[record->argc++] = arg;
}

/* May this user open such an event on their own thread, with the kernel included? */
static bool can_open(u32 type, u64 config, u64 sample_type)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = type, .config = config, .disabled = 1,
		.sample_type = sample_type,
	};
	int fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static bool can_trace(const char *system __maybe_unused, const char *name __maybe_unused)
{
#ifdef HAVE_LIBTRACEEVENT
	struct tep_event *format = trace_event__tp_format(system, name);

	return !IS_ERR_OR_NULL(format) &&
	       can_open(PERF_TYPE_TRACEPOINT, format->id, PERF_SAMPLE_RAW);
#else
	return false;
#endif
}

/*
 * Few C libraries keep frame pointers, and without them the very function that
 * calls sleep() or takes a lock is missing from a stack. So stacks are copied
 * and unwound later. The frequent events copy less.
 */
static void add_scheduler_events(struct request_record *record)
{
	bool plain = record->has_call_graph;

	if (can_trace("sched", "sched_waking")) {
		add(record, "-e");
		add(record, plain ? "sched:sched_switch" :
				    "sched:sched_switch/call-graph=dwarf,stack-size=4096/");
		/* A thread that was only preempted needs no stack. */
		add(record, "--filter=prev_state & 255");
		add(record, "-e");
		add(record, plain ? "sched:sched_waking" :
				    "sched:sched_waking/call-graph=dwarf,stack-size=2048/");
		/* Timers, interrupts and other programs wake threads while none of ours runs. */
		if (!record->has_all_cpus) {
			add(record, "-e");
			add(record, "sched:sched_waking/call-graph=fp/");
			add(record, "--any-task");
		}
	} else if (can_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 0)) {
		add(record, "-e");
		add(record, plain ? "context-switches/period=1/" :
				    "context-switches/period=1,call-graph=dwarf,stack-size=4096/");
		pr_warning("[ perf clocks record: tracepoints are not available, so who woke a thread will be missing; run as root for that ]\n");
	} else {
		/* perf record's fallback keeps kernel stacks, which newer kernels refuse. */
		add(record, "--all-user");
		add(record, "--user-callchains");
		pr_warning("[ perf clocks record: only user space may be sampled, so where a thread blocked and who woke it will be missing; run as root for those ]\n");
	}
}

/* A write with the size of a line of a log shows which thread wrote that line. */
static void add_write_events(struct request_record *record)
{
	char comm[16] = "";

	if (!can_trace("syscalls", "sys_exit_write") || !can_trace("syscalls", "sys_exit_writev"))
		return;

	/* Our own writes would feed the recording. A pid would miss our other threads. */
	prctl(PR_GET_NAME, comm);
	snprintf(record->write_filter, sizeof(record->write_filter),
		 "--filter=ret > 0 && comm != \"%s\"", comm);
	add(record, "-e");
	add(record, "syscalls:sys_exit_write/call-graph=no/");
	add(record, record->write_filter);
	add(record, "-e");
	add(record, "syscalls:sys_exit_writev/call-graph=no/");
	add(record, record->write_filter);
}

/* The events that waits.bpf.c writes to. The event before them samples CPU time. */
static void add_output_events(struct request_record *record)
{
	static const char * const names[OUTPUT_NR] = WAIT_OUTPUT_NAMES;
	static const char * const stacks[OUTPUT_NR] = {
		[OUTPUT_WAITS] = "",
		[OUTPUT_TOTALS] = ",call-graph=no",
		[OUTPUT_WAKES] = ",call-graph=dwarf,stack-size=4096",
		[OUTPUT_KERNEL_WAKES] = ",call-graph=fp",
		[OUTPUT_WRITES] = ",call-graph=no",
	};

	add(record, "--any-task");
	for (int i = 0; i < OUTPUT_NR; i++) {
		bool is_chosen = record->has_call_graph && strstr(stacks[i], "dwarf");

		snprintf(record->outputs[i], sizeof(record->outputs[i]),
			 "bpf-output/no-inherit,name='%s'%s/", names[i],
			 is_chosen ? "" : stacks[i]);
		add(record, "-e");
		add(record, record->outputs[i]);
		add(record, "--any-task");
	}
}

/* Returns 1 if the kernel will decide which waits to keep, 0 if not, and -1 after a message. */
static int load_program(struct request_record *record)
{
	struct cgroup *cgroup = NULL;

	if (record->cgroup && (record->has_events || strchr(record->cgroup, ',')))
		record->obstacle = "BPF takes -G with one cgroup and no -e";
	if (!record->wants_every_switch && !record->obstacle) {
		if (record->cgroup) {
			cgroup = cgroup__new(record->cgroup, /*do_open=*/true);
			if (!cgroup || read_cgroup_id(cgroup)) {
				pr_err("-G %s: give the path of a cgroup below its mount point.\n",
				       record->cgroup);
				cgroup__put(cgroup);
				return -1;
			}
		}
		record->obstacle = waits__load(cgroup ? cgroup->id : 0);
		cgroup__put(cgroup);
	}

	if (!record->wants_every_switch && record->obstacle)
		pr_warning("[ perf clocks record: every switch is kept, which can halve the throughput of a busy server: %s ]\n",
			   record->obstacle);
	return !record->wants_every_switch && !record->obstacle;
}

/* Returns MiB, or 0 for the default. Half of the lockable memory is left for other rings. */
static unsigned long ring_size(void)
{
	unsigned long all = ALL_RINGS_SIZE, each;
	struct rlimit limit;

	if (geteuid() && !getrlimit(RLIMIT_MEMLOCK, &limit))
		all = min_t(u64, all, limit.rlim_cur >> 21);

	each = min_t(unsigned long, all / max(sysconf(_SC_NPROCESSORS_ONLN), 1L), RING_SIZE);
	return each ? rounddown_pow_of_two(each) : 0;
}

static bool takes_value(const struct option *option)
{
	return option->type >= OPTION_STRING &&
	       !(option->flags & (PARSE_OPT_NOARG | PARSE_OPT_OPTARG));
}

/* Find an option of perf record in @word that takes a value. *@value is set if @word has it. */
static const struct option *option_with_value(const char *word, const char **value)
{
	const struct option *option;

	if (word[1] == '-') {
		size_t len = strcspn(word + 2, "=");

		*value = word[2 + len] ? word + 3 + len : NULL;
		for (option = record_options; option->type != OPTION_END; option++) {
			if (option->long_name && strlen(option->long_name) == len &&
			    !strncmp(option->long_name, word + 2, len))
				return takes_value(option) ? option : NULL;
		}
		return NULL;
	}

	while (*++word) {
		*value = word[1] ? word + 1 : NULL;
		for (option = record_options; option->type != OPTION_END; option++) {
			if (option->short_name == *word && takes_value(option))
				return option;
		}
	}
	return NULL;
}

static void __noreturn show_help(void)
{
	static const char * const usage[] = {
		"perf clocks record [<options>] [--] <command>",
		"perf clocks record [<options>] {-p <pid> | -G <cgroup> | -a} [-- <command>]",
		"",
		"Record CPU samples, waits, wake-ups and markers, for perf clocks slowest.",
		"As root, it keeps every long wait, and sums the short ones of busy threads.",
		"All other options of 'perf record -h' work too, except for -c.",
		NULL,
	};
	const char *text;
	bool flag;
	const struct option options[] = {
		OPT_STRING('F', "freq", &text, "hz", "CPU samples a second (default: 999)"),
		OPT_STRING(0, "call-graph", &text, "mode",
			   "how to take stacks: dwarf (default), or fp for frame pointers"),
		OPT_STRING('o', "output", &text, "file", "output file name (default: perf.data)"),
		OPT_STRING('p', "pid", &text, "pid", "record a running process and its children"),
		OPT_STRING('G', "cgroup", &text, "name", "record a cgroup and those below it"),
		OPT_BOOLEAN('a', "all-cpus", &flag, "record the whole machine"),
		OPT_BOOLEAN(0, "every-switch", &flag,
			    "keep every context switch; this can halve a busy server's throughput"),
		OPT_STRING(0, "log", &text, "file",
			   "note which thread writes each line of this log, and when"),
		OPT_END()
	};

	usage_with_options(usage, options);
}

static void see_option(struct request_record *record, const char *word, int letter)
{
	record->has_call_graph |= strstarts(word, "--call-graph") || !strcmp(word, "-g");
	record->has_all_cpus |= !strcmp(word, "-a") || !strcmp(word, "--all-cpus");
	/* The program is loaded before perf record reads its options. */
	if (!strcmp(word, "-v") || !strcmp(word, "--verbose"))
		verbose = 1;
	record->has_events |= letter == 'e';
	record->wants_every_switch |= !strcmp(word, "--every-switch") ||
				      !strcmp(word, "--switch-events");
	if (letter == 'C' || letter == 'u' || !strcmp(word, "--per-thread") ||
	    strstarts(word, "--threads"))
		record->obstacle = "BPF does not go with -C, -u, --per-thread or --threads";
}

/*
 * Take our options out of @argv and return how many words are left. perf record would apply -F
 * to the scheduler's events too, and each of those is needed.
 */
static int take_own_options(struct request_record *record, int argc, const char **argv)
{
	int kept = 0, i = 0;

	while (i < argc && argv[i][0] == '-' && strcmp(argv[i], "--")) {
		const char *value = NULL, *word = argv[i];
		const struct option *option = option_with_value(word, &value);
		int end = min(i + 1 + (option && !value), argc);
		int letter = option ? option->short_name : 0;

		if (!strcmp(word, "-h") || !strcmp(word, "--help"))
			show_help();
		see_option(record, word, letter);
		if (letter == 'c') {
			pr_err("%s: that would drop context switches. Set the rate with -F.\n",
			       word);
			return -1;
		}
		if (letter == 'F' || letter == 'G') {
			if (word[1] != letter && word[1] != '-') {
				pr_err("%s: give -%c as an option of its own.\n", word, letter);
				return -1;
			}
			value = value ?: end > i + 1 ? argv[i + 1] : "";
			*(letter == 'F' ? &record->frequency : &record->cgroup) = value;
			i = end;
		}
		i += !strcmp(word, "--every-switch");
		while (i < end)
			argv[kept++] = argv[i++];
	}

	record->nr_options = kept;
	memmove(argv + kept, argv + i, (argc - i) * sizeof(*argv));
	return kept + argc - i;
}

int clocks__record(int argc, const char **argv)
{
	struct request_record record = { .frequency = "999" };
	char cpu_event[64], ring[32], *end;
	long frequency;
	int err, decides, former_verbose = verbose;

	argc = take_own_options(&record, argc - 1, argv + 1);
	if (argc < 0)
		return -1;

	frequency = strtol(record.frequency, &end, 10);
	if (*end || frequency < 1 || frequency > 100000) {
		pr_err("-F %s: give the samples a second, from 1 to 100000.\n", record.frequency);
		return -1;
	}

	decides = load_program(&record);
	verbose = former_verbose;
	record.argv = decides < 0 ? NULL : calloc(argc + MAX_ADDED_ARGS, sizeof(*record.argv));
	if (!record.argv)
		return -1;

	add(&record, "record");
	add(&record, "--clocks");
	add(&record, "--sample-cpu");
	add(&record, "--no-bpf-event");
	add(&record, "--unwind");
	if (!record.has_call_graph)
		add(&record, "--call-graph=dwarf");
	snprintf(ring, sizeof(ring), "--mmap-pages=%luM", ring_size());
	if (ring_size())
		add(&record, ring);

	snprintf(cpu_event, sizeof(cpu_event), "cpu-clock/freq=%ld,name=cpu-clock/", frequency);
	add(&record, "-e");
	add(&record, cpu_event);
	record.has_all_cpus |= !!record.cgroup;
	if (record.cgroup)
		add(&record, "--all-cpus");
	if (decides) {
		add_output_events(&record);
	} else {
		add(&record, "--switch-events");
		add_scheduler_events(&record);
		add_write_events(&record);
	}

	/* perf record applies -G to the events before it. */
	for (int i = 0; i <= argc; i++) {
		if (i == record.nr_options && record.cgroup && !decides) {
			add(&record, "-G");
			add(&record, record.cgroup);
		}
		if (i < argc)
			add(&record, argv[i + 1]);
	}
	err = cmd_record(record.argc, record.argv);
	waits__unload();
	free(record.argv);
	return err;
}
