// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <clocks/array.h>
#include <clocks/format.h>
#include <linux/kernel.h>

#include "util/clocks/recording.h"
#include "util/clocks/walk.h"
#include "util/event.h"
#include "util/latency/model/model.h"
#include "util/latency/record/quota-watch.h"
#include "quotas.h"

struct reader {
	struct model *model;
	struct clock_recording *recording;
	int err;
};

/* A quota that was changed during the recording counts as its last value. */
static struct quota *findnew_quota(struct model *model, const char *path)
{
	struct quota *quota;

	for (size_t i = 0; i < model->nr_quotas; i++) {
		if (model->quotas[i]->path == path)
			return model->quotas[i];
	}

	quota = path ? calloc(1, sizeof(*quota)) : NULL;
	if (!quota || !array__push(model->quotas, model->nr_quotas)) {
		free(quota);
		return NULL;
	}
	quota->path = path;
	model->quotas[model->nr_quotas - 1] = quota;
	return quota;
}

/* A reading just outside the sync points counts as @otherwise. */
static s64 sample_time(const struct reader *reader, s64 raw_ns, s64 otherwise)
{
	u64 time;

	return clock_time__in_range(raw_ns) &&
	       clock_recording__to_sample_time(reader->recording, CLK_MONO_RAW, raw_ns, &time) ?
	       (s64)time : otherwise;
}

static int add_throttle(struct reader *reader, const struct quota_record *record, const void *tids)
{
	u32 nr_tids = le32toh(record->nr_tids), tid;
	struct model *model = reader->model;
	struct quota *quota = findnew_quota(model, names__add(model->names,
							      tids + nr_tids * sizeof(tid),
							      le32toh(record->path_len)));
	struct throttle *throttle = quota ? array__push(quota->throttles, quota->nr_throttles) :
					    NULL;

	if (!throttle)
		return -ENOMEM;

	quota->quota_ns = le64toh(record->quota_ns);
	quota->period_ns = min_t(u64, le64toh(record->period_ns), CLOCK_TIME_MAX / 4);
	*throttle = (struct throttle) {
		sample_time(reader, le64toh(record->start_ns), model->first),
		sample_time(reader, le64toh(record->end_ns), model->last),
		le64toh(record->throttled_ns),
	};

	for (u32 i = 0; i < nr_tids; i++) {
		struct model_thread *thread;

		memcpy(&tid, tids + i * sizeof(tid), sizeof(tid));
		thread = model__thread(model, le32toh(tid), throttle->end);
		if (!thread || thread->cgroup)
			continue;
		if (!array__push(quota->threads, quota->nr_threads))
			return -ENOMEM;
		quota->threads[quota->nr_threads - 1] = thread;
		thread->cgroup = quota;
	}
	return 0;
}

static void read_record(void *context, const union perf_event *event)
{
	const void *body = (const void *)event + CLOCK_RECORD_BODY;
	struct reader *reader = context;
	struct quota_record record;

	if (reader->err || event->header.type != PERF_RECORD_EVENT_UPDATE ||
	    event->header.size < CLOCK_RECORD_BODY + sizeof(record) ||
	    event->event_update.type != PERF_EVENT_UPDATE__QUOTA)
		return;

	memcpy(&record, body, sizeof(record));
	if ((u64)le32toh(record.nr_tids) * sizeof(u32) + le32toh(record.path_len) <=
	    event->header.size - CLOCK_RECORD_BODY - sizeof(record))
		reader->err = add_throttle(reader, &record, body + sizeof(record));
}

int quotas__read(struct perf_session *session, struct model *model)
{
	struct reader reader = { .model = model, .recording = perf_session__clocks(session) };

	/* Converting a time may walk the file too, so have that done beforehand. */
	if (!(clock_recording__known(reader.recording) & CLK_BIT(CLK_MONO_RAW)) ||
	    !model->has_switches)
		return 0;
	clock_walk__session(session, read_record, &reader);
	return reader.err;
}
