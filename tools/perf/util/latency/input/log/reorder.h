/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_REORDER_H
#define __PERF_LATENCY_INPUT_LOG_REORDER_H

#include "log.h"

/* The entries read but not yet returned, in order of time and then of arrival. */
struct log_window {
	bool keep_order;
	size_t head, nr, bytes;
	/* The entry added last, which may still get more lines. */
	struct log_held *open;
	/* The entry returned last, whose text the caller may still be reading. */
	struct log_held *returned;
	s64 latest_ns;
	struct log_held *ring[2 * LOG_REORDER_ENTRIES];
};

/* Add a copy of @entry to a window that is not full. Return false if out of memory. */
bool log_window__add(struct log_window *win, const struct log_entry *entry);
/* Add a line to the entry added last. Return false if out of memory. */
bool log_window__continue(struct log_window *win, const char *text, size_t len);
/* No more lines will be added to the entry added last. */
void log_window__seal(struct log_window *win);
bool log_window__full(const struct log_window *win);
/* Take the earliest sealed entry; its text lasts until the next take. False if none. */
bool log_window__take(struct log_window *win, struct log_entry *entry);
void log_window__clear(struct log_window *win);

#endif /* __PERF_LATENCY_INPUT_LOG_REORDER_H */
