/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_KEY_H
#define __PERF_LATENCY_INPUT_LOG_KEY_H

#include "log.h"

enum log_role {
	LOG_ROLE_TIME,
	LOG_ROLE_DATE,
	LOG_ROLE_DURATION,
	LOG_ROLE_PID,
	LOG_ROLE_TID,
	LOG_ROLE_MESSAGE,
	LOG_ROLE_NR,
};

/*
 * What the name of a field says about its value. Of two fields in one role the
 * one of higher @rank is used; no known name has rank 0. @unit_ns may be 0.
 */
struct log_key {
	enum log_role role;
	int rank;
	s64 unit_ns;
	enum log_clock clock;
	bool start;
};

/*
 * Classify a JSON member, a CSV column or the key of a key=value pair. Case and
 * punctuation do not count. A time on the @wanted clock outranks the others.
 */
bool log_key__classify(const char *name, size_t len, enum log_clock wanted, struct log_key *key);

#endif /* __PERF_LATENCY_INPUT_LOG_KEY_H */
