// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

#include "../data.h"
#include "../header.h"
#include "../session.h"
#include "preamble.h"

#define PREAMBLE_MAGIC	"PREAMBLE"

/* A table of sections follows, as it does after the data, and then the sections. */
struct preamble {
	char magic[8];
	/* Feature N is bit N % 8 of byte N / 8. */
	u8 features[HEADER_FEAT_BITS / 8];
};

/* These are not known before the end, or are slow to collect. */
static const int late_features[] = {
	HEADER_BUILD_ID, HEADER_AUXTRACE, HEADER_SAMPLE_TIME, HEADER_BPF_PROG_INFO, HEADER_BPF_BTF,
	HEADER_CACHE, HEADER_MEM_TOPOLOGY,
};

/* Write the features as if the data, which is empty, started after a preamble at @offset. */
static int write_features(struct perf_session *session, int fd, u64 offset)
{
	struct preamble preamble = { .magic = PREAMBLE_MAGIC };
	struct perf_header *header = &session->header;
	DECLARE_BITMAP(all_features, HEADER_FEAT_BITS);
	int feature, err;

	memcpy(all_features, header->adds_features, sizeof(all_features));
	for (size_t i = 0; i < ARRAY_SIZE(late_features); i++)
		perf_header__clear_feat(header, late_features[i]);

	header->data_offset = offset + sizeof(preamble);
	err = perf_session__write_header(session, session->evlist, fd, /*at_exit=*/true);

	for_each_set_bit(feature, header->adds_features, HEADER_FEAT_BITS)
		preamble.features[feature / 8] |= 1 << feature % 8;
	memcpy(header->adds_features, all_features, sizeof(all_features));

	if (!err && pwrite(fd, &preamble, sizeof(preamble), offset) != sizeof(preamble))
		err = -EIO;
	return err;
}

int perf_session__write_preamble(struct perf_session *session)
{
	struct perf_header *header = &session->header;
	int err, fd = perf_data__fd(session->data);
	struct stat status;

	/* This puts the data right after the attributes. */
	header->data_offset = 0;
	err = perf_session__write_header(session, session->evlist, fd, /*at_exit=*/false);
	if (err || fstat(fd, &status) || !S_ISREG(status.st_mode))
		return err;

	err = write_features(session, fd, header->data_offset);
	if (err)
		return err;

	header->data_offset = round_up(lseek(fd, 0, SEEK_END), sizeof(u64));
	if (ftruncate(fd, header->data_offset))
		return -errno;
	return perf_session__write_header(session, session->evlist, fd, /*at_exit=*/false);
}

bool perf_header__use_preamble(struct perf_header *header, int fd, bool is_whole)
{
	DECLARE_BITMAP(features, HEADER_FEAT_BITS) = { };
	struct perf_file_section attrs;
	struct preamble preamble;
	u64 offset;

	if (pread(fd, &attrs, sizeof(attrs), offsetof(struct perf_file_header, attrs)) !=
	    sizeof(attrs))
		return false;

	offset = header->needs_swap ? bswap_64(attrs.offset) + bswap_64(attrs.size) :
				      attrs.offset + attrs.size;
	if (offset >= header->data_offset ||
	    pread(fd, &preamble, sizeof(preamble), offset) != sizeof(preamble) ||
	    memcmp(preamble.magic, PREAMBLE_MAGIC, sizeof(preamble.magic)))
		return false;

	for (int feature = 0; feature < HEADER_FEAT_BITS; feature++) {
		if (preamble.features[feature / 8] & 1 << feature % 8) {
			__set_bit(feature, features);
			is_whole &= perf_header__has_feat(header, feature);
		}
	}
	if (is_whole)
		return false;

	memcpy(header->adds_features, features, sizeof(features));
	header->feat_offset = offset + sizeof(preamble);
	return true;
}
