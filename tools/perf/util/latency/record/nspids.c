// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/format.h>

#include "util/event.h"
#include "util/clocks/walk.h"
#include "nspids.h"

#define IDS_PER_RECORD	256

struct nspids_record {
	struct perf_event_header header;
	u64 type;
	u64 event_id;
	struct nspid ids[IDS_PER_RECORD];
};

int nspids__write(const struct clock_writer *writer, const struct nspid *ids, size_t nr)
{
	struct nspids_record record = {
		.header.type = PERF_RECORD_EVENT_UPDATE,
		.type = PERF_EVENT_UPDATE__NSPIDS,
		.event_id = writer->event_id,
	};

	for (size_t done = 0; done < nr; done += IDS_PER_RECORD) {
		size_t count = min_t(size_t, nr - done, IDS_PER_RECORD);
		int err;

		for (size_t i = 0; i < count; i++) {
			const struct nspid *id = &ids[done + i];

			record.ids[i] = (struct nspid) {
				htole32(id->tid), htole32(id->inner_tid), htole64(id->inode),
			};
		}
		record.header.size = offsetof(struct nspids_record, ids) + count * sizeof(*ids);
		err = writer->write(writer->context, &record, record.header.size);
		if (err < 0)
			return err;
	}
	return 0;
}

struct nspids_list {
	struct nspid *ids;
	ssize_t nr;
};

static void read_record(void *context, const union perf_event *event)
{
	size_t offset = offsetof(struct nspids_record, ids);
	struct nspids_list *list = context;

	if (event->header.type != PERF_RECORD_EVENT_UPDATE || event->header.size < offset ||
	    event->event_update.type != PERF_EVENT_UPDATE__NSPIDS)
		return;

	for (; list->nr >= 0 && offset + sizeof(struct nspid) <= event->header.size;
	     offset += sizeof(struct nspid)) {
		struct nspid id, *ids = array__grow(list->ids, list->nr, sizeof(id));

		if (!ids) {
			list->nr = -ENOMEM;
			return;
		}
		memcpy(&id, (const void *)event + offset, sizeof(id));
		list->ids = ids;
		ids[list->nr++] = (struct nspid) {
			le32toh(id.tid), le32toh(id.inner_tid), le64toh(id.inode),
		};
	}
}

ssize_t nspids__read(struct perf_session *session, struct nspid **ids)
{
	struct nspids_list list = { };

	clock_walk__session(session, read_record, &list);
	*ids = list.ids;
	return list.nr;
}
