// SPDX-License-Identifier: GPL-2.0
/*
 * Tell of each write to a log: the thread, the time, the offset and the text.
 *
 * The time is taken on entry, since a write can block. The offset is known only on return,
 * since O_APPEND picks it under the inode's lock. It is then read from the file's position, so
 * it is too high if another thread with that open file has just finished a write too.
 *
 * Not every kernel allows programs on its functions, so these are on the tracepoints of the
 * system calls. They return 1, since 0 would hide the event from perf's other users.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#include "log_writes.h"

#define S_IFMT		0170000
#define S_IFREG		0100000
#define MAX_PID_LEVELS	33
#define MAX_PIECES	16
#define AT_POSITION	(~0ULL)

struct super_block___log {
	__u32 s_dev;
} __attribute__((preserve_access_index));

struct inode___log {
	unsigned short i_mode;
	unsigned long i_ino;
	struct super_block___log *i_sb;
} __attribute__((preserve_access_index));

struct qstr___log {
	const char *name;
} __attribute__((preserve_access_index));

struct dentry___log {
	struct dentry___log *d_parent;
	struct qstr___log d_name;
	struct inode___log *d_inode;
} __attribute__((preserve_access_index));

struct path___log {
	struct dentry___log *dentry;
} __attribute__((preserve_access_index));

struct file___log {
	struct inode___log *f_inode;
	struct path___log f_path;
	long long f_pos;
} __attribute__((preserve_access_index));

struct fdtable___log {
	unsigned int max_fds;
	struct file___log **fd;
} __attribute__((preserve_access_index));

struct files_struct___log {
	struct fdtable___log *fdt;
} __attribute__((preserve_access_index));

struct ns_common___log {
	unsigned int inum;
} __attribute__((preserve_access_index));

struct pid_namespace___log {
	struct ns_common___log ns;
} __attribute__((preserve_access_index));

struct upid___log {
	int nr;
	struct pid_namespace___log *ns;
} __attribute__((preserve_access_index));

struct pid___log {
	unsigned int level;
	struct upid___log numbers[1];
} __attribute__((preserve_access_index));

struct task_struct___log {
	struct files_struct___log *files;
	struct pid___log *thread_pid;
} __attribute__((preserve_access_index));

struct enter_args {
	__u64 common[2], fd, data, count, offset;
};

struct exit_args {
	__u64 common[2];
	__s64 size;
};

/*
 * The write to a log that a thread is in, if @start_ns is not 0. @tid is the recorder's number
 * for the thread as long as the kernel's is @kernel_tid, which exec() can change.
 */
struct call {
	__u64 start_ns, file, inode, data, offset;
	__u32 tid, kernel_tid;
};

/* The verifier does not know that a piece is cut to what is left, so there is twice the room. */
struct draft {
	struct log_write write;
	char text[2 * LOG_WRITE_TEXT_MAX];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, struct draft);
} drafts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct call);
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} writes SEC(".maps");

__u32 nr_logs;
/* The inode of the recorder's pid namespace. */
__u32 pid_namespace;

struct log_target logs[LOG_WRITES_MAX_LOGS];
bool is_on;
__u64 nr_lost;

static __always_inline bool has_inode(const struct log_target *log, __u64 inode)
{
	return inode == log->inodes[0] || inode == log->inodes[1];
}

static __always_inline bool has_name(struct dentry___log *dentry, const struct log_target *log)
{
	__u64 name[sizeof(log->name) / sizeof(__u64)] = { }, difference = 0;

	bpf_probe_read_kernel_str(name, sizeof(name), BPF_CORE_READ(dentry, d_name.name));
	for (int i = 0; i < sizeof(name) / sizeof(__u64); i++)
		difference |= name[i] ^ log->name[i];
	return !difference;
}

/*
 * Returns the inode number of @file if it is a log, and else 0. A new file under the name of a
 * log is that log from its first write on.
 */
static __always_inline __u64 log_inode(struct file___log *file)
{
	struct inode___log *node = BPF_CORE_READ(file, f_inode);
	struct dentry___log *dentry;
	__u64 inode, directory;

	if ((BPF_CORE_READ(node, i_mode) & S_IFMT) != S_IFREG)
		return 0;

	inode = BPF_CORE_READ(node, i_ino);
	for (int i = 0; i < LOG_WRITES_MAX_LOGS && i < nr_logs; i++) {
		if (has_inode(&logs[i], inode) &&
		    BPF_CORE_READ(node, i_sb, s_dev) == logs[i].device)
			return inode;
	}

	dentry = BPF_CORE_READ(file, f_path.dentry);
	directory = BPF_CORE_READ(dentry, d_parent, d_inode, i_ino);
	for (int i = 0; i < LOG_WRITES_MAX_LOGS && i < nr_logs; i++) {
		struct log_target *log = &logs[i];

		if (directory != log->directory)
			continue;
		if (has_inode(log, inode))
			return inode;
		if (has_name(dentry, log)) {
			log->inodes[1] = log->inodes[0];
			log->inodes[0] = inode;
			return inode;
		}
	}
	return 0;
}

/* 0 if the recorder cannot see the thread. */
static __always_inline __u32 current_tid(void)
{
	struct task_struct___log *task = (void *)bpf_get_current_task();
	struct pid___log *pid = BPF_CORE_READ(task, thread_pid);
	struct upid___log *upid = (void *)pid + bpf_core_field_offset(struct pid___log, numbers);
	__u32 level = BPF_CORE_READ(pid, level);

	for (int i = 0; i < MAX_PID_LEVELS && i <= level; i++) {
		if (BPF_CORE_READ(upid, ns, ns.inum) == pid_namespace)
			return BPF_CORE_READ(upid, nr);
		upid = (void *)upid + bpf_core_type_size(struct upid___log);
	}
	return 0;
}

static __always_inline int enter(const struct enter_args *args, __u64 offset)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct fdtable___log *table = ((struct task_struct___log *)task)->files->fdt;
	struct file___log *file = NULL;
	__u32 fd = args->fd;
	struct call *call;
	__u64 inode;

	if (!is_on || fd >= table->max_fds ||
	    bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd))
		return 1;
	inode = file ? log_inode(file) : 0;
	if (!inode)
		return 1;

	call = bpf_task_storage_get(&calls, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!call) {
		__sync_fetch_and_add(&nr_lost, 1);
		return 1;
	}
	*call = (struct call) {
		bpf_ktime_get_ns(), (__u64)file, inode, args->data, offset,
		call->kernel_tid == task->pid ? call->tid : current_tid(), task->pid,
	};
	return 1;
}

/* Append to the *@length bytes of text as much of @size bytes at @data as was written and fits. */
static __always_inline bool add_text(struct draft *draft, __u64 *length, __u64 data, __u64 size)
{
	__u64 at = *length, all = draft->write.size;

	all = all < LOG_WRITE_TEXT_MAX ? all : LOG_WRITE_TEXT_MAX;
	size = size < all - at ? size : all - at;
	barrier_var(at);
	barrier_var(size);
	if (at >= LOG_WRITE_TEXT_MAX || size > LOG_WRITE_TEXT_MAX ||
	    bpf_probe_read_user(draft->text + at, size, (void *)data))
		return false;
	*length = at + size;
	return *length < all;
}

static __always_inline __u64 gather_text(struct draft *draft, __u64 pieces)
{
	__u64 length = 0, piece[2];

	for (int i = 0; i < MAX_PIECES; i++) {
		if (bpf_probe_read_user(piece, sizeof(piece), (void *)pieces + i * sizeof(piece)) ||
		    !add_text(draft, &length, piece[0], piece[1]))
			break;
	}
	return length;
}

static __always_inline int leave(const struct exit_args *args, bool is_vector)
{
	struct call *call = bpf_task_storage_get(&calls, bpf_get_current_task_btf(), 0, 0);
	struct file___log *file;
	struct draft *draft;
	__u64 length = 0;
	int zero = 0;

	draft = call && call->start_ns ? bpf_map_lookup_elem(&drafts, &zero) : NULL;
	if (!draft)
		return 1;

	file = (void *)call->file;
	draft->write = (struct log_write) {
		.start_ns = call->start_ns, .end_ns = bpf_ktime_get_ns(),
		.inode = call->inode, .offset = call->offset, .tid = call->tid, .size = args->size,
	};
	call->start_ns = 0;
	if (args->size <= 0)
		return 1;

	if (call->offset == AT_POSITION)
		draft->write.offset = BPF_CORE_READ(file, f_pos) - args->size;
	if (is_vector)
		length = gather_text(draft, call->data);
	else
		add_text(draft, &length, call->data, args->size);

	/* The recorder looks at the ring often enough, and is not woken. */
	barrier_var(length);
	if (length > LOG_WRITE_TEXT_MAX ||
	    bpf_ringbuf_output(&writes, draft, sizeof(draft->write) + length, BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&nr_lost, 1);
	return 1;
}

SEC("tp/syscalls/sys_enter_write")
int enter_write(struct enter_args *args)
{
	return enter(args, AT_POSITION);
}

SEC("tp/syscalls/sys_exit_write")
int leave_write(struct exit_args *args)
{
	return leave(args, false);
}

SEC("tp/syscalls/sys_enter_writev")
int enter_writev(struct enter_args *args)
{
	return enter(args, AT_POSITION);
}

SEC("tp/syscalls/sys_exit_writev")
int leave_writev(struct exit_args *args)
{
	return leave(args, true);
}

SEC("tp/syscalls/sys_enter_pwrite64")
int enter_pwrite64(struct enter_args *args)
{
	return enter(args, args->offset);
}

SEC("tp/syscalls/sys_exit_pwrite64")
int leave_pwrite64(struct exit_args *args)
{
	return leave(args, false);
}

char LICENSE[] SEC("license") = "GPL";
