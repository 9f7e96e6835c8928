// SPDX-License-Identifier: GPL-2.0
/* A log that perf clocks watch follows: its last lines, and the triggers among them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>

#include "util/latency/input/load.h"
#include "util/latency/input/log/follow.h"
#include "util/latency/input/log/sieve.h"
#include "watch.h"

/* After so many blocks in a row, the watcher has its other work to do. */
#define BLOCKS_AT_ONCE		16
/* The same kind of complaint is not made again for this long. */
#define COMPLAINT_NS		(600 * (s64)NSEC_PER_SEC)
/* With so many lines and no duration, the log is probably not understood. */
#define LINES_WITHOUT_DURATION	20
/* A stamp that is further ahead of the clock is in another zone, or from another machine. */
#define AHEAD_NS		(2 * (s64)NSEC_PER_SEC)
#define FAST_BITS		6

/* Lines that were read at one time. Those with a trigger are the last to be forgotten. */
struct lines {
	struct list_head node;
	s64 read_ns;
	bool has_durations, has_trigger;
	size_t len;
	char text[];
};

struct watched_log {
	const struct event_log *log;
	int source;
	struct log_follower *follower;
	struct log_sieve *sieve;
	/* Oldest first. */
	struct list_head held;
	u64 size, nr_lines;
	bool has_durations;
	int error;
	s64 lost_ns, unreadable_told_ns, skipped_told_ns, stamp_told_ns;
};

static bool may_complain(s64 *told_ns)
{
	if (*told_ns && watch__now() - *told_ns < COMPLAINT_NS)
		return false;
	*told_ns = watch__now();
	return true;
}

static void check_file(struct watched_log *log)
{
	int error = log_follower__check(log->follower);

	/* In the middle of a rotation, there is no file for a moment. */
	if (error && error != log->error && (error != -ENOENT || !log->nr_lines))
		watch_info("%s: %s; waiting for it", log->log->path,
			   error == -EINVAL ? "neither a file nor a pipe" : strerror(-error));
	log->error = error;
}

struct watched_log *watched_log__new(const struct event_log *options, int source)
{
	struct watched_log *log = calloc(1, sizeof(*log));
	struct log_block block;
	const char *error;

	if (log) {
		log->log = options;
		log->source = source;
		INIT_LIST_HEAD(&log->held);
		log->follower = log_follower__new(options->path);
		log->sieve = log_sieve__new(options->path, &options->options);
	}
	if (!log || !log->follower || !log->sieve) {
		latency__out_of_memory();
		goto failed;
	}

	log->error = log_follower__check(log->follower);
	if (log->error && log->error != -ENOENT) {
		pr_err("%s: %s. Name a log that this user may read.\n", options->path,
		       log->error == -EINVAL ? "neither a file nor a pipe" : strerror(-log->error));
		goto failed;
	}
	if (log->error)
		watch_info("%s does not exist yet; waiting for it", options->path);

	for (int first = 1; first >= 0; first--) {
		if (log_follower__peek(log->follower, first, &block))
			log_sieve__learn(log->sieve, block.text, block.len);
	}
	error = log_sieve__take_error(log->sieve);
	if (!error)
		return log;
	pr_err("%s\n", error);
failed:
	watched_log__delete(log);
	return NULL;
}

static void forget(struct watched_log *log, struct lines *lines)
{
	log->size -= lines->len;
	list_del(&lines->node);
	free(lines);
}

void watched_log__delete(struct watched_log *log)
{
	if (!log)
		return;
	watched_log__trim(log, INT64_MAX, 0);
	log_follower__delete(log->follower);
	log_sieve__delete(log->sieve);
	free(log);
}

const struct event_log *watched_log__options(const struct watched_log *log)
{
	return log->log;
}

int watched_log__fd(const struct watched_log *log)
{
	return log_follower__pipe(log->follower);
}

/*
 * The request had ended when its line was read. Its stamp says how much earlier, which matters
 * if the log is buffered. If the stamp does not fit, the start stays unknown.
 */
static void place(struct watched_log *log, const struct watch *watch, struct trigger *trigger)
{
	const struct log_entry *entry = log_sieve__entry(log->sieve);
	s64 duration_ns = clamp(trigger->duration_ns, (s64)0, CLOCK_TIME_MAX / 4);
	s64 now_ns = watch__now(), stamp_ns;

	trigger->end_ns = now_ns;
	trigger->start_ns = now_ns - duration_ns;
	if (!entry || entry->clock == LOG_CLOCK_PERF)
		return;

	stamp_ns = now_ns - (log_clock__now(entry->clock) - entry->time_ns);
	if (stamp_ns > now_ns + AHEAD_NS ||
	    stamp_ns + duration_ns + entry->resolution_ns < watch__oldest(watch) - AHEAD_NS) {
		if (may_complain(&log->stamp_told_ns))
			watch_info("%s: a new line has a stamp %.1f s in the %s; check --%s, or raise --hold if the log is buffered",
				   log->log->path, llabs(now_ns - stamp_ns) / 1e9,
				   stamp_ns > now_ns ? "future" : "past", LOG_OPT_ZONE);
		trigger->start_ns = START_UNKNOWN;
		return;
	}

	if (entry->stamped == LOG_STAMPED_START)
		stamp_ns += duration_ns;
	trigger->start_ns = min(stamp_ns - duration_ns - entry->duration_resolution_ns -
				(entry->truncates ? 0 : entry->resolution_ns), trigger->start_ns);
	trigger->end_ns = clamp(stamp_ns + entry->resolution_ns, now_ns, now_ns + AHEAD_NS);
}

/* Returns true if the line has a duration and is no trigger. */
static bool sift(struct watched_log *log, struct watch *watch, struct lines *lines,
		 const char *text, size_t len)
{
	const struct watch_options *options = &watch->options;
	struct trigger trigger;
	s64 duration_ns;
	const char *line = log_sieve__sift(log->sieve, text, len, &duration_ns);
	bool is_slow = options->slower_than_ns && duration_ns > options->slower_than_ns &&
		       !(options->during && regexec(&options->during_regex, line, 0, NULL, 0));

	lines->has_durations |= duration_ns >= 0;
	if (++log->nr_lines == LINES_WITHOUT_DURATION && options->slower_than_ns &&
	    !log->has_durations && !lines->has_durations)
		watch_info("%s: none of %d lines had a duration; log one, or show where it is with --%s",
			   log->log->path, LINES_WITHOUT_DURATION, LOG_OPT_FORMAT);
	if (!is_slow && !(options->match && !regexec(&options->match_regex, line, 0, NULL, 0)))
		return duration_ns >= 0;

	trigger = (struct trigger) {
		.kind = is_slow ? TRIGGER_REQUEST : TRIGGER_MATCH, .source = log->source,
		.duration_ns = duration_ns,
	};
	scnprintf(trigger.text, sizeof(trigger.text), "%s", line);
	place(log, watch, &trigger);
	lines->has_trigger |= watch__trigger(watch, &trigger);
	return false;
}

/*
 * A server that writes very many lines a second often writes the same one, stamp and all. If that
 * was no trigger, it need not be parsed again. An entry can have several lines, so this holds
 * only for a line that follows the end of an entry.
 */
static void sift_all(struct watched_log *log, struct watch *watch, struct lines *lines)
{
	struct { const char *text; size_t len; } fast[1 << FAST_BITS] = { }, *known;
	bool is_between_entries = false, is_fast;
	const char *end;

	for (const char *line = lines->text; line < lines->text + lines->len; line = end + 1) {
		u64 last_bytes = 0;
		size_t len;

		end = rawmemchr(line, '\n');
		len = end - line;
		if (len >= sizeof(last_bytes))
			memcpy(&last_bytes, end - sizeof(last_bytes), sizeof(last_bytes));
		known = &fast[hash_64(last_bytes + len, FAST_BITS)];
		if (is_between_entries && len && known->len == len &&
		    !memcmp(known->text, line, len))
			continue;

		is_fast = sift(log, watch, lines, line, len);
		if (is_fast && is_between_entries) {
			known->text = line;
			known->len = len;
		}
		is_between_entries = is_fast;
	}
}

static void take_block(struct watched_log *log, struct watch *watch, const struct log_block *block)
{
	struct lines *lines = malloc(sizeof(*lines) + block->len);

	if ((block->nr_skipped || !lines) && may_complain(&log->skipped_told_ns))
		watch_info("%s: skipped %llu bytes: a line was too long, or more was written than could be read",
			   log->log->path, (unsigned long long)block->nr_skipped ?: block->len);
	if (!lines)
		return;

	*lines = (struct lines) { .read_ns = watch__now(), .len = block->len };
	memcpy(lines->text, block->text, block->len);
	list_add_tail(&lines->node, &log->held);
	log->size += block->len;

	/* A new file may have a new format. */
	if (log->nr_lines && !block->offset)
		log_sieve__restart(log->sieve);
	log_sieve__learn(log->sieve, block->text, block->len);
	sift_all(log, watch, lines);
	log->has_durations |= lines->has_durations;
}

bool watched_log__read(struct watched_log *log, struct watch *watch)
{
	struct log_block block;
	const char *error;
	int nr = 0;

	check_file(log);
	for (; nr < BLOCKS_AT_ONCE && log_follower__next(log->follower, &block); nr++)
		take_block(log, watch, &block);

	error = log_sieve__take_error(log->sieve);
	if (error && may_complain(&log->unreadable_told_ns))
		watch_info("%s", error);
	return nr == BLOCKS_AT_ONCE;
}

void watched_log__trim(struct watched_log *log, s64 from_ns, u64 size)
{
	struct lines *lines, *next;
	u64 spared = 0;

	list_for_each_entry_safe(lines, next, &log->held, node) {
		if (lines->read_ns >= from_ns) {
			if (log->size <= size)
				break;
			spared += lines->has_trigger ? lines->len : 0;
			if (lines->has_trigger && spared <= size / 2)
				continue;
			log->lost_ns = max(log->lost_ns, lines->read_ns);
		}
		forget(log, lines);
	}
}

s64 watched_log__lost_ns(const struct watched_log *log)
{
	return log->lost_ns;
}

u64 watched_log__size(const struct watched_log *log, s64 from_ns, bool *has_durations)
{
	struct lines *lines;
	u64 size = 0;

	list_for_each_entry(lines, &log->held, node) {
		size += lines->read_ns >= from_ns ? lines->len : 0;
		*has_durations |= lines->read_ns >= from_ns && lines->has_durations;
	}
	return size;
}

void watched_log__write(const struct watched_log *log, s64 from_ns, FILE *out)
{
	const char *header = log_sieve__header(log->sieve) ?: "";
	size_t header_len = strlen(header);
	struct lines *lines;

	fputs(header, out);
	list_for_each_entry(lines, &log->held, node) {
		size_t skipped = header_len;

		if (lines->len < header_len || memcmp(lines->text, header, header_len))
			skipped = 0;
		if (lines->read_ns >= from_ns)
			fwrite(lines->text + skipped, lines->len - skipped, 1, out);
	}
}
