// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "spool.h"

/* 64 MiB. If the disk is slower than the markers, it is the program that drops and counts. */
#define MAX_SHEETS	256

bool marker_spool__start(struct marker_spool *spool)
{
	struct marker_sheet *sheet = NULL;

	marker_packer__start(&spool->packer);
	if (spool->last && spool->last->size + MARKER_RECORD_MAX <= MARKER_SHEET_SIZE)
		return true;

	if (spool->nr_sheets < MAX_SHEETS || spool->is_unlimited) {
		sheet = malloc(sizeof(*sheet));
		spool->nr_sheets += !!sheet;
	} else if (spool->overwrite) {
		sheet = spool->first;
		spool->first = sheet->next;
	}
	if (!sheet)
		return false;

	sheet->next = NULL;
	sheet->size = 0;
	*(spool->last ? &spool->last->next : &spool->first) = sheet;
	spool->last = sheet;
	return true;
}

void marker_spool__finish(struct marker_spool *spool, const struct marker_block *block)
{
	size_t size = marker_packer__finish(&spool->packer, block, spool->event_id);

	memcpy(spool->last->records + spool->last->size, spool->packer.record, size);
	spool->last->size += size;
}

struct marker_sheet *marker_spool__take(struct marker_spool *spool)
{
	struct marker_sheet *first = spool->first;

	spool->first = NULL;
	spool->last = NULL;
	spool->nr_sheets = 0;
	return first;
}
