/* SPDX-License-Identifier: GPL-2.0 */
/* What log_writes.bpf.c shares with user space. None of it is in the file. */
#ifndef __PERF_BPF_SKEL_LOG_WRITES_H
#define __PERF_BPF_SKEL_LOG_WRITES_H

#define LOG_WRITES_MAX_LOGS	16
/* So much of the text of a write is passed on. */
#define LOG_WRITE_TEXT_MAX	4096

/**
 * struct log_target - how a log is known
 * @directory: the inode number of its directory
 * @device: its file system, as the kernel numbers it
 * @inodes: the file that has the name, and the one that had it before a rotation
 * @name: the start of its name, padded with zeros
 *
 * stat() gives another device than the kernel's on btrfs and overlayfs, so a file counts if
 * either its directory or its device fits. A wrong file only makes notes that fit no line.
 */
struct log_target {
	__u64 directory, device, inodes[2], name[8];
};

/* A write of @size bytes, whose text follows. The times are on CLOCK_MONOTONIC. */
struct log_write {
	__u64 start_ns, end_ns;
	__u64 inode, offset;
	__u32 tid, size;
};

#endif /* __PERF_BPF_SKEL_LOG_WRITES_H */
