// SPDX-License-Identifier: GPL-2.0
/* The jobs of a dump: save it, explain it, and run the user's command. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/escape.h>
#include <clocks/text.h>

#include "watch.h"

/* The most entries of one explanation, and how many it has if no trigger had a duration. */
#define MAX_ENTRIES	5
#define SOME_ENTRIES	3
#define MAX_WORDS	(24 + 18 * DUMP_MAX_LOGS)
#define EXEC_SECONDS	"60"
/* That of timeout(1) when the time is up. */
#define STATUS_TIMED_OUT	124

static const char * const reasons[TRIGGER_NR] = { "request", "match", "stall", "signal" };

/* What a file of a dump is written from. */
struct saving {
	const struct watch *watch;
	const struct dump *dump;
	const struct watched_log *log;
	const struct history_cut *cut;
};

struct words {
	const char *at[MAX_WORDS];
	size_t nr;
	char nr_entries[8];
};

static void add_option(struct words *words, const char *name, const char *value)
{
	if (value) {
		words->at[words->nr++] = name;
		words->at[words->nr++] = value;
	}
}

static void add_log(struct words *words, const char *path, const struct log_options *options)
{
	add_option(words, "--events", path);
	add_option(words, "--" LOG_OPT_FORMAT, options->format);
	add_option(words, "--" LOG_OPT_PATTERN, options->pattern);
	add_option(words, "--" LOG_OPT_CLOCK,
		   options->clock ? log_clock__name(options->clock) : NULL);
	add_option(words, "--" LOG_OPT_ZONE, options->zone);
	add_option(words, "--" LOG_OPT_DURATION, options->duration);
	add_option(words, "--" LOG_OPT_UNIT, options->duration_unit);
	add_option(words, "--" LOG_OPT_DECIMAL, options->decimal);
	add_option(words, "--" LOG_OPT_STAMPED, !options->stamped ? NULL :
		   options->stamped == LOG_STAMPED_START ? "start" : "end");
}

/* The command that explains @dump, in its directory. */
static void find_words(struct words *words, const struct watch *watch, const struct dump *dump)
{
	*words = (struct words) { .at = { "perf", "clocks", "slowest" }, .nr = 3 };
	for (size_t i = 0; i < watch->nr_logs; i++) {
		if (dump->sources & BIT(i))
			add_log(words, dump_files[DUMP_LOG + i],
				&watched_log__options(watch->logs[i])->options);
	}
	if (dump->sources & BIT(SOURCE_STALLS)) {
		add_log(words, dump_files[DUMP_STALLS],
			&(struct log_options) { .stamped = LOG_STAMPED_END });
		words->at[words->nr++] = "--no-ordinary";
	}
	if (dump->sources & BIT(SOURCE_MARKERS))
		add_option(words, "--events", EVENT_LOG_MARKERS);

	if (dump->worst.duration_ns >= 0 && dump->kinds == BIT(TRIGGER_REQUEST))
		add_option(words, "--during", watch->options.during);
	if (dump->worst.duration_ns >= 0 && dump->kinds == BIT(TRIGGER_MATCH))
		add_option(words, "--during", watch->options.match);
	add_option(words, "--time", *dump->time ? dump->time : NULL);
	snprintf(words->nr_entries, sizeof(words->nr_entries), "%d",
		 dump->worst.duration_ns < 0 ? SOME_ENTRIES : (int)min_t(u64, dump->nr_apart,
									 MAX_ENTRIES));
	add_option(words, "-n", words->nr_entries);
}

static void print_word(FILE *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyz0123456789-.,/_";
	const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";

	fprintf(out, " %s", quote);
	for (; *word; word++)
		fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
	fputs(quote, out);
}

static s64 from_of(const struct watch *watch, const struct dump *dump)
{
	return dump->first_ns - watch->options.before_ns;
}

static void describe(const struct watch *watch, const struct dump *dump, FILE *out)
{
	const struct trigger *worst = &dump->worst;
	s64 oldest_ns = watch__oldest(watch);
	size_t nr;
	const struct segment *segments = history__segments(watch->history, &nr);

	if (worst->duration_ns >= 0)
		fprintf(out, "%s, %.3f ms: ", reasons[worst->kind], worst->duration_ns / 1e6);
	else
		fprintf(out, "%s: ", reasons[worst->kind]);
	escape__print_text(out, worst->text, strlen(worst->text));
	fprintf(out, "\n%" PRIu64 " trigger%s in a recording of %.1f s.\n", dump->nr_triggers,
		dump->nr_triggers == 1 ? "" : "s",
		(segments[nr - 1].end_ns - max(oldest_ns, from_of(watch, dump))) / 1e9);

	if (worst->kind == TRIGGER_REQUEST && worst->duration_ns < 0)
		fprintf(out,
			"The begin of this span is not among the markers that were held, so it may be longer than the recording.\n");
	else if (worst->kind != TRIGGER_SIGNAL && worst->start_ns == START_UNKNOWN)
		fprintf(out,
			"Its stamp is outside the time that was held, so the recording may not have it.\n");
	else if (worst->start_ns != START_UNKNOWN && worst->start_ns < oldest_ns)
		fprintf(out,
			"It is longer than what was held: up to %.1f s of its start are missing%s.\n",
			(oldest_ns - worst->start_ns) / 1e9,
			oldest_ns == watch->started_ns ? ", from before the watch began" :
							 "; raise --hold or --memory");

	for (size_t i = 0; i < watch->nr_logs; i++) {
		if (watched_log__lost_ns(watch->logs[i]) > max(oldest_ns, from_of(watch, dump)))
			fprintf(out, "%s lacks some of its first lines; raise --memory.\n",
				dump_files[DUMP_LOG + i]);
	}
}

static void write_trigger(const void *context, FILE *out)
{
	const struct saving *saving = context;
	struct words words;

	fputs(DUMP_SIGNATURE, out);
	describe(saving->watch, saving->dump, out);
	fputs("To explain it, run this here:\n   ", out);
	find_words(&words, saving->watch, saving->dump);
	/* The perf on the user's path may be the distribution's. */
	words.at[0] = saving->watch->perf_path;
	for (size_t i = 0; i < words.nr; i++)
		print_word(out, words.at[i]);
	fputc('\n', out);
}

static void write_recording(const void *context, FILE *out)
{
	history_cut__write(((const struct saving *)context)->cut, out);
}

static void write_log(const void *context, FILE *out)
{
	const struct saving *saving = context;

	watched_log__write(saving->log, from_of(saving->watch, saving->dump), out);
}

/* There may have been no room left for the longest. */
static void write_stalls(const void *context, FILE *out)
{
	const struct dump *dump = context;

	fputs(dump->stall_lines, out);
	if (!strstr(dump->stall_lines, dump->worst.stall_line))
		fputs(dump->worst.stall_line, out);
}

/*
 * --time also narrows the ordinary requests. So it is left out if the slowest requests of the
 * dump are sure to be its own triggers. Its newest markers have not been looked at yet.
 */
static bool needs_time(const struct watch *watch, const struct dump *dump)
{
	return !dump->sources || dump->sources & BIT(SOURCE_MARKERS) ||
	       (dump->earlier_ns && dump->earlier_ns >= from_of(watch, dump)) ||
	       dump->last_number != watch->nr_triggers;
}

static void find_time(struct dump *dump, const struct history_cut *cut, s64 first_ns)
{
	char *end = clock_text__seconds(dump->time, history_cut__sample_time(cut, first_ns), 6);

	*end++ = ',';
	if (dump->last_ns < history_cut__end(cut))
		end = clock_text__seconds(end, history_cut__sample_time(cut, dump->last_ns), 6);
	*end = '\0';
}

static int save(struct watch *watch, struct dump *dump)
{
	const struct dump_store *store = &watch->store;
	s64 from_ns = from_of(watch, dump);
	struct saving saving = { watch, dump, NULL, history__cut(watch->history, from_ns, true) };
	bool has_durations = false;
	int dir_fd, err = 0;
	u64 size;

	if (!saving.cut)
		return -1;
	if (needs_time(watch, dump))
		find_time(dump, saving.cut, dump->worst.duration_ns < 0 ? from_ns : dump->first_ns);
	memcpy(watch->results->time, dump->time, sizeof(dump->time));

	size = history_cut__size(saving.cut);
	for (size_t i = 0; i < watch->nr_logs; i++)
		size += watched_log__size(watch->logs[i], from_ns, &has_durations);
	dir_fd = dump_store__begin(store, dump->name, size);
	if (dir_fd < 0)
		return -1;

	for (size_t i = 0; !err && i < watch->nr_logs; i++) {
		saving.log = watch->logs[i];
		err = dump_store__write(store, dir_fd, DUMP_LOG + i, write_log, &saving);
	}
	if (!err && *dump->stall_lines)
		err = dump_store__write(store, dir_fd, DUMP_STALLS, write_stalls, dump);
	err = err ?: dump_store__write(store, dir_fd, DUMP_RECORDING, write_recording, &saving) ?:
	      dump_store__write(store, dir_fd, DUMP_TRIGGER, write_trigger, &saving);
	if (dump_store__end(store, dump->name, !err))
		return -1;

	printf("\nSaved %s/%s\n", store->path, dump->name);
	describe(watch, dump, stdout);
	fflush(stdout);
	return 0;
}

static int explain(struct watch *watch, struct dump *dump)
{
	int dir_fd = dump_store__enter(&watch->store, dump->name);
	struct words words;

	dup2(watch->explanation_fd, STDOUT_FILENO);
	dup2(watch->explanation_fd, STDERR_FILENO);
	if (dir_fd < 0 || fchdir(dir_fd)) {
		pr_err("It was removed before it could be explained.\n");
		return -1;
	}
	find_words(&words, watch, dump);
	execv("/proc/self/exe", (char **)words.at);
	pr_err("Cannot run perf: %m.\n");
	return -1;
}

/* timeout(1) passes our SIGTERM on to the whole process group, and then kills that. */
static int run_command(struct watch *watch, struct dump *dump)
{
	char *store = realpath(watch->store.path, NULL), *path, duration[24] = "";

	if (!store || asprintf(&path, "%s/%s", store, dump->name) < 0)
		return -1;
	if (dump->worst.duration_ns >= 0)
		snprintf(duration, sizeof(duration), "%" PRId64, dump->worst.duration_ns);
	setenv("PERF_WATCH_DUMP", path, 1);
	setenv("PERF_WATCH_REASON", reasons[dump->worst.kind], 1);
	setenv("PERF_WATCH_TEXT", dump->worst.text, 1);
	setenv("PERF_WATCH_DURATION_NS", duration, 1);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	execlp("timeout", "timeout", "-k", "1", EXEC_SECONDS, "/bin/sh", "-c",
	       watch->options.command, NULL);
	pr_err("--exec: cannot run timeout: %m.\n");
	return -1;
}

pid_t watch__fork(struct watch *watch, int number)
{
	pid_t pid = child__fork(number == STAGE_EXEC ? SIGTERM : SIGKILL);

	if (pid < 0)
		pr_debug("fork: %m\n");
	if (pid > 0) {
		watch->jobs[number].pid = pid;
		watch->own_pids[watch->nr_own_pids++ % ARRAY_SIZE(watch->own_pids)] = pid;
	}
	if (!pid && (number == STAGE_EXPLAIN || number == JOB_SCAN))
		setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + JOB_NICENESS);
	return pid;
}

/* If no trigger had a duration, the slowest requests of that time are explained, if any. */
static void choose_logs(const struct watch *watch, struct dump *dump)
{
	for (size_t i = 0; dump->worst.duration_ns < 0 && i < watch->nr_logs; i++) {
		bool has_durations = false;

		watched_log__size(watch->logs[i], from_of(watch, dump), &has_durations);
		dump->sources |= has_durations ? BIT(i) : 0;
	}
}

void watch__start_job(struct watch *watch, struct dump *dump)
{
	if (dump->stage == STAGE_SAVE) {
		dump_store__name(&watch->store, dump->name);
		choose_logs(watch, dump);
	}
	watch->jobs[dump->stage].dump = dump;
	if (!watch__fork(watch, dump->stage))
		_exit(!!(dump->stage == STAGE_SAVE ? save(watch, dump) :
			 dump->stage == STAGE_EXPLAIN ? explain(watch, dump) :
							run_command(watch, dump)));
}

static void copy_explanation(const void *watch, FILE *out)
{
	int fd = ((const struct watch *)watch)->explanation_fd;
	char text[4096];
	ssize_t len;

	for (off_t at = 0; (len = pread(fd, text, sizeof(text), at)) > 0; at += len)
		fwrite(text, len, 1, out);
}

static void show_explanation(struct watch *watch, const struct dump *dump, int status)
{
	int dir_fd = dump_store__enter(&watch->store, dump->name);

	if (WIFSIGNALED(status))
		dprintf(watch->explanation_fd, "perf clocks slowest was ended by signal %d.\n",
			WTERMSIG(status));
	if (dir_fd >= 0) {
		dump_store__write(&watch->store, dir_fd, DUMP_EXPLANATION, copy_explanation, watch);
		close(dir_fd);
	}
	printf("\n%s %s/%s:\n", status ? "Cannot explain" : "Explanation of", watch->store.path,
	       dump->name);
	copy_explanation(watch, stdout);
	fflush(stdout);
	if (ftruncate(watch->explanation_fd, 0) || lseek(watch->explanation_fd, 0, SEEK_SET))
		pr_debug("explanation: %m\n");
}

void watch__end_job(struct watch *watch, enum dump_stage stage, int status)
{
	struct dump *dump = watch->jobs[stage].dump;

	if (stage == STAGE_SAVE && status) {
		watch_info("skipped a dump that could not be saved");
		watch->nr_skipped += dump->nr_triggers;
		watch->nr_skipped_told += dump->nr_triggers;
	} else if (stage == STAGE_SAVE) {
		memcpy(dump->time, watch->results->time, sizeof(dump->time));
		watch->nr_saved++;
	} else if (stage == STAGE_EXPLAIN) {
		show_explanation(watch, dump, status);
	} else if (status) {
		watch_info("--exec %s for %s",
			   WIFEXITED(status) && WEXITSTATUS(status) == STATUS_TIMED_OUT ?
			   "was ended after " EXEC_SECONDS " s" : "failed", dump->name);
	}

	if ((stage == STAGE_SAVE && status) ||
	    ++dump->stage == (watch->options.command ? STAGE_NR : STAGE_EXEC)) {
		list_del(&dump->node);
		free(dump);
	}
}
