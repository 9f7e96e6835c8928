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

struct nspids_list {
	struct nspid *ids;
	ssize_t nr;
};

static void read_record(void *context, const union perf_event *event)
{
	size_t offset = CLOCK_RECORD_BODY;
	struct nspids_list *list = context;

	if (event->header.type != PERF_RECORD_EVENT_UPDATE || event->header.size < offset ||
	    event->event_update.type != PERF_EVENT_UPDATE__NSPIDS)
		return;

	for (; list->nr >= 0 && offset + sizeof(struct nspid) <= event->header.size;
	     offset += sizeof(struct nspid)) {
		struct nspid *id = array__push(list->ids, list->nr);

		if (!id) {
			list->nr = -ENOMEM;
			return;
		}
		memcpy(id, (const void *)event + offset, sizeof(*id));
		id->tid = le32toh(id->tid);
		id->inner_tid = le32toh(id->inner_tid);
		id->inode = le64toh(id->inode);
	}
}

ssize_t nspids__read(struct perf_session *session, struct nspid **ids)
{
	struct nspids_list list = { };

	clock_walk__session(session, read_record, &list);
	*ids = list.ids;
	return list.nr;
}
