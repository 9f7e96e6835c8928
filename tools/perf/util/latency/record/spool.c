// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "spool.h"

#define BUFFER_SIZE	(256 * 1024)
/* 64 MiB in all. If the disk cannot keep up, the programs drop markers and count them. */
#define MAX_BUFFERS	256
#define HEAD_SIZE	offsetof(struct perf_record_event_update, name)

struct spool_buffer {
	struct spool_buffer *next;
	size_t size;
	u8 records[BUFFER_SIZE] __aligned(8);
};

struct spool {
	u64 event_id;
	bool overwrite, is_unlimited;
	/* The oldest and the newest buffer. */
	struct spool_buffer *first, *last;
	size_t nr_buffers, size;
};

struct spool *spool__new(u64 event_id, bool overwrite)
{
	struct spool *spool = malloc(sizeof(*spool));

	if (spool)
		*spool = (struct spool) { .event_id = event_id, .overwrite = overwrite };
	return spool;
}

void spool__delete(struct spool *spool)
{
	if (spool)
		spool_buffer__write(spool->first, NULL, NULL);
	free(spool);
}

void *spool__start(struct spool *spool)
{
	struct spool_buffer *buffer = NULL;

	if (spool->last && spool->last->size + HEAD_SIZE + SPOOL_BODY_MAX <= BUFFER_SIZE)
		return spool->last->records + spool->last->size + HEAD_SIZE;

	if (spool->nr_buffers < MAX_BUFFERS || spool->is_unlimited) {
		buffer = malloc(sizeof(*buffer));
		spool->nr_buffers += !!buffer;
	} else if (spool->overwrite) {
		buffer = spool->first;
		spool->first = buffer->next;
	}
	if (!buffer)
		return NULL;

	buffer->next = NULL;
	buffer->size = 0;
	*(spool->last ? &spool->last->next : &spool->first) = buffer;
	spool->last = buffer;
	return buffer->records + HEAD_SIZE;
}

void spool__finish(struct spool *spool, u64 subtype, size_t size)
{
	u8 *at = spool->last->records + spool->last->size;
	size_t padded = round_up(HEAD_SIZE + size, sizeof(u64));
	struct perf_record_event_update head = {
		.header	= { .type = PERF_RECORD_EVENT_UPDATE, .size = padded },
		.type	= subtype,
		.id	= spool->event_id,
	};

	memcpy(at, &head, HEAD_SIZE);
	memset(at + HEAD_SIZE + size, 0, padded - HEAD_SIZE - size);
	spool->last->size += padded;
	spool->size += padded;
}

void spool__lift_limit(struct spool *spool)
{
	spool->is_unlimited = true;
}

size_t spool__size(const struct spool *spool)
{
	return spool->size;
}

struct spool_buffer *spool__take(struct spool *spool)
{
	struct spool_buffer *first = spool->first;

	*spool = (struct spool) { .event_id = spool->event_id, .overwrite = spool->overwrite };
	return first;
}

int spool_buffer__write(struct spool_buffer *buffer,
			int (*write)(void *context, void *records, size_t size), void *context)
{
	int err = 0;

	for (struct spool_buffer *next; buffer; buffer = next) {
		next = buffer->next;
		if (write && !err && buffer->size)
			err = write(context, buffer->records, buffer->size);
		free(buffer);
	}
	return err;
}
