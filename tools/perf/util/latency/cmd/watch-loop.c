// SPDX-License-Identifier: GPL-2.0
/* The watcher's loop: what it holds, and when it asks the recorder and starts its jobs. */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <linux/kernel.h>

#include "util/latency/input/load.h"
#include "commands.h"
#include "watch.h"

#define TICK_MS		100
/* A request for a cut that has had no answer is made again after this time. */
#define ASK_AGAIN_NS	(500 * (s64)NSEC_PER_MSEC)
/* timeout(1), for one, signals its command and then the process group. */
#define SAME_SIGNAL_NS	(500 * (s64)NSEC_PER_MSEC)
/* Each has a descriptor. */
#define MAX_SEGMENTS	256
/* The least time between two messages that less is held than before. */
#define HELD_TOLD_NS	(60 * (s64)NSEC_PER_SEC)

struct loop {
	struct watch *watch;
	int signal_fd;
	bool has_failed, has_new_segment, is_short_of_memory;
	s64 stopped_ns, asked_ns, held_told_ns, told_at_ns;
};

static bool scans(const struct watch *watch)
{
	return watch->options.wants_markers || watch->options.stall_ns;
}

static void tell_state(const struct loop *loop)
{
	const struct watch *watch = loop->watch;
	u64 size = history__size(watch->history);
	bool has_durations = false;

	for (size_t i = 0; i < watch->nr_logs; i++)
		size += watched_log__size(watch->logs[i], 0, &has_durations);
	watch_info("holds %.1f s in %.1f MB%s; dumps saved: %" PRIu64
		   ", triggers skipped: %" PRIu64,
		   (watch__now() - watch__oldest(watch)) / 1e9, size / 1048576.0,
		   loop->is_short_of_memory ? ", which is all that --memory allows" : "",
		   watch->nr_saved, watch->nr_skipped);
}

/* The start of what must be held: the time of --hold, and more if a dump or a scan needs that. */
static s64 needed_from(const struct watch *watch)
{
	s64 from_ns = watch__now() - watch->options.hold_ns;
	struct dump *dump;

	list_for_each_entry(dump, &watch->dumps, node) {
		if (dump->stage <= STAGE_SAVE)
			from_ns = min(from_ns, dump->first_ns - watch->options.before_ns);
	}
	return scans(watch) ? min(from_ns, watch__scan_from(watch) - watch->options.before_ns) :
			      from_ns;
}

/* Two segments' worth of the memory is for the one that is being recorded, and its handing over. */
static int trim(struct loop *loop)
{
	struct watch *watch = loop->watch;
	s64 from_ns = needed_from(watch), held_ns;
	const struct segment *segments;
	bool has_dropped = false, has_shrunk;
	size_t nr;

	for (size_t i = 0; i < watch->nr_logs; i++)
		watched_log__trim(watch->logs[i], from_ns,
				  watch__log_memory(watch) / watch->nr_logs);

	while (segments = history__segments(watch->history, &nr), nr > 1) {
		bool is_needed = segments[1].start_ns > from_ns;

		if (is_needed && nr <= MAX_SEGMENTS &&
		    history__size(watch->history) <= 6 * watch__segment_size(watch))
			break;
		if (history__drop_oldest(watch->history))
			return -1;
		loop->is_short_of_memory = is_needed;
		has_dropped = true;
	}

	/* Say it when the first is dropped, and again when that has shrunk by a quarter. */
	held_ns = min(watch__now() - watch__oldest(watch), watch->options.hold_ns);
	has_shrunk = held_ns < loop->held_told_ns / 4 * 3 &&
		     watch__now() - loop->told_at_ns > HELD_TOLD_NS;
	if (has_dropped && (!loop->told_at_ns || has_shrunk)) {
		tell_state(loop);
		loop->held_told_ns = held_ns;
		loop->told_at_ns = watch__now();
	}
	return 0;
}

static int take_news(struct loop *loop)
{
	struct watch *watch = loop->watch;
	struct segment segment;

	switch (segment_source__take(&watch->recorder, &segment)) {
	case SEGMENT_STARTED:
		watch->started_ns = watch->recorder.start_ns;
		watch->scanned_ns = watch->started_ns;
		watch_info("watching; it holds the last %g s in up to %.0f MB, and saves dumps in %s",
			   watch->options.hold_ns / 1e9, watch->options.memory / 1048576.0,
			   watch->store.path);
		return 0;
	case SEGMENT_FINISHED:
		loop->asked_ns = 0;
		loop->has_new_segment = true;
		return history__add(watch->history, &segment);
	case SEGMENT_NO_MORE:
	default:
		close(watch->recorder.socket);
		watch->recorder.socket = -1;
		loop->has_new_segment = true;
		return 0;
	}
}

static void end_scan(struct watch *watch, int status)
{
	const struct job_results *results = watch->results;

	if (status)
		watch_info("skipped %.1f s in which markers and stalls could not be looked for",
			   (watch->recorder.start_ns - watch->scanned_ns) / 1e9);
	watch->scanned_ns = status ? watch->recorder.start_ns : results->scanned_ns;
	for (size_t i = 0; !status && i < results->nr_found; i++)
		watch__trigger(watch, &results->found[i]);
}

static void reap(struct loop *loop)
{
	struct watch *watch = loop->watch;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == watch->recorder.pid) {
			/* perf record ends by the signal that has stopped it. */
			loop->has_failed = status && !(WIFSIGNALED(status) && loop->stopped_ns);
			watch->recorder.pid = 0;
		}
		for (int job = 0; job < JOB_NR; job++) {
			if (watch->jobs[job].pid != pid)
				continue;
			watch->jobs[job].pid = 0;
			if (job == JOB_SCAN)
				end_scan(watch, status);
			else
				watch__end_job(watch, job, status);
		}
	}
}

/* Returns -1 if the user will wait no longer. */
static int take_signals(struct loop *loop)
{
	struct watch *watch = loop->watch;
	struct signalfd_siginfo info;

	while (read(loop->signal_fd, &info, sizeof(info)) > 0) {
		struct trigger trigger = {
			.kind = TRIGGER_SIGNAL, .start_ns = START_UNKNOWN, .end_ns = watch__now(),
			.duration_ns = -1,
		};

		if (info.ssi_signo == SIGCHLD) {
			reap(loop);
		} else if (info.ssi_signo == SIGUSR1 || info.ssi_signo == SIGUSR2) {
			snprintf(trigger.text, sizeof(trigger.text), "SIGUSR2 from process %u",
				 info.ssi_pid);
			if (watch->started_ns && info.ssi_signo == SIGUSR1)
				tell_state(loop);
			else if (watch->started_ns)
				watch__trigger(watch, &trigger);
		} else if (loop->stopped_ns && watch__now() - loop->stopped_ns > SAME_SIGNAL_NS) {
			watch_info("ended before its dumps were finished");
			return -1;
		} else if (!loop->stopped_ns) {
			loop->stopped_ns = watch__now();
			segment_source__stop(&watch->recorder);
			if (!list_empty(&watch->dumps))
				watch_info("finishing its dumps; another signal ends it at once");
		}
	}
	return 0;
}

/* Move the dumps on, and ask for a cut if a dump or the passing of time calls for one. */
static void advance(struct loop *loop)
{
	struct watch *watch = loop->watch;
	bool has_ended = watch->recorder.socket < 0, wants_cut;
	s64 now_ns = watch__now();
	struct dump *dump, *next;
	size_t nr;
	const struct segment *segments = history__segments(watch->history, &nr);

	/* Most of the cost of a scan is that of reading symbols, so it takes two segments. */
	if (scans(watch) && nr && loop->has_new_segment && !watch->jobs[JOB_SCAN].pid &&
	    (has_ended ||
	     watch->recorder.start_ns - watch->scanned_ns >= watch->options.hold_ns / 2)) {
		loop->has_new_segment = false;
		if (!watch__fork(watch, JOB_SCAN))
			_exit(!!watch__scan(watch));
	}

	wants_cut = now_ns - watch->recorder.start_ns >= watch->options.hold_ns / 4;
	list_for_each_entry_safe(dump, next, &watch->dumps, node) {
		if (dump->stage == STAGE_OPEN && (has_ended || now_ns >= dump->due_ns))
			watch__close_dump(watch, dump);
		if (dump->stage == STAGE_CLOSED && nr &&
		    (has_ended || segments[nr - 1].start_ns >= dump->due_ns))
			dump->stage = STAGE_SAVE;
		wants_cut |= dump->stage == STAGE_CLOSED;
		if (dump->stage >= STAGE_SAVE && !watch->jobs[dump->stage].pid)
			watch__start_job(watch, dump);
	}

	if (wants_cut && now_ns - loop->asked_ns >= ASK_AGAIN_NS) {
		segment_source__cut(&watch->recorder);
		loop->asked_ns = now_ns;
	}
}

static bool is_done(const struct watch *watch)
{
	size_t nr;

	history__segments(watch->history, &nr);
	return watch->recorder.socket < 0 && !watch->recorder.pid &&
	       (!nr || (list_empty(&watch->dumps) && !watch->jobs[JOB_SCAN].pid));
}

static int run_loop(struct loop *loop)
{
	struct watch *watch = loop->watch;
	bool is_behind = false;

	while (!is_done(watch)) {
		struct pollfd fds[2 + DUMP_MAX_LOGS] = {
			{ watch->recorder.socket, POLLIN, 0 }, { loop->signal_fd, POLLIN, 0 },
		};
		bool is_recording = watch->started_ns && watch->recorder.socket >= 0;
		size_t nr_logs = is_recording ? watch->nr_logs : 0;

		for (size_t i = 0; i < nr_logs; i++)
			fds[2 + i] = (struct pollfd) { watched_log__fd(watch->logs[i]), POLLIN, 0 };
		poll(fds, 2 + nr_logs, is_behind ? 0 : TICK_MS);

		if ((fds[0].revents && take_news(loop)) || take_signals(loop))
			return -1;
		if (!watch->started_ns)
			continue;

		is_behind = false;
		for (size_t i = 0; i < nr_logs; i++)
			is_behind |= watched_log__read(watch->logs[i], watch);
		if (trim(loop))
			return -1;
		advance(loop);
		watch__tell_skipped(watch);
	}

	if (watch->started_ns) {
		if (!loop->stopped_ns)
			watch_info("%s", loop->has_failed ? "the recorder has failed" :
							    "the processes have ended");
		tell_state(loop);
	}
	return loop->has_failed ? -1 : 0;
}

static int catch_signals(void)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGUSR1);
	sigaddset(&set, SIGUSR2);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static int open_all(struct watch *watch)
{
	const struct event_logs *logs = &watch->options.logs;

	for (size_t i = 0; i < logs->nr; i++) {
		watch->logs[i] = watched_log__new(&logs->log[i], i);
		if (!watch->logs[i])
			return -1;
		watch->nr_logs++;
	}
	if (dump_store__open(&watch->store))
		return -1;

	watch->history = history__new();
	watch->closed_ns = calloc(watch->options.per_hour, sizeof(*watch->closed_ns));
	watch->explanation_fd = memfd_create("explanation", MFD_CLOEXEC);
	watch->results = mmap(NULL, sizeof(*watch->results), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return watch->history && watch->closed_ns && watch->explanation_fd >= 0 &&
	       watch->results != MAP_FAILED ? 0 : latency__out_of_memory();
}

int watch__run(struct watch *watch, int argc, const char **record_argv)
{
	struct loop loop = { .watch = watch, .signal_fd = catch_signals() };
	int err;

	/* The recorder comes first, so that it inherits neither a log nor the store's lock. */
	if (loop.signal_fd < 0 || segment_source__start(&watch->recorder, clocks__record, argc,
							record_argv, watch__segment_size(watch))) {
		pr_err("Cannot start the recorder: %m.\n");
		return -1;
	}

	INIT_LIST_HEAD(&watch->dumps);
	err = open_all(watch) ?: run_loop(&loop);
	if (watch->recorder.pid) {
		kill(watch->recorder.pid, SIGKILL);
		waitpid(watch->recorder.pid, NULL, 0);
	}

	for (size_t i = 0; i < watch->nr_logs; i++)
		watched_log__delete(watch->logs[i]);
	history__delete(watch->history);
	free(watch->closed_ns);
	return err;
}
