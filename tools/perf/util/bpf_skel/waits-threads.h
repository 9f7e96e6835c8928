/* SPDX-License-Identifier: GPL-2.0 */
/* What waits.bpf.c knows of each thread, and which threads it records. */
#ifndef __PERF_BPF_SKEL_WAITS_THREADS_H
#define __PERF_BPF_SKEL_WAITS_THREADS_H

#define PF_EXITING	0x00000004
#define PF_KTHREAD	0x00200000
/* How far up the parents of a process, and those of a cgroup, are searched. */
#define MAX_ANCESTORS	24

struct upid___waits {
	int nr;
	void *ns;
} __attribute__((preserve_access_index));

struct pid___waits {
	unsigned int level;
	struct upid___waits numbers[1];
} __attribute__((preserve_access_index));

struct task_struct___waits {
	unsigned int __state;
	int on_cpu;
	struct pid___waits *thread_pid;
	struct task_struct___waits *group_leader, *real_parent;
} __attribute__((preserve_access_index));

struct cgroup_subsys_state___waits {
	struct cgroup *cgroup;
	struct cgroup_subsys_state___waits *parent;
} __attribute__((preserve_access_index));

struct cgroup___waits {
	struct cgroup_subsys_state___waits self;
} __attribute__((preserve_access_index));

enum cgroup_subsys_id___waits { perf_event_cgrp_id___waits };

/**
 * struct thread - every thread has this, since any may turn out to have held up a target
 * @now: its record so far. While it runs, @out_ns is 0.
 * @followed_until_ns: an outsider is recorded until then
 * @busy_until_ns: it runs ahead of the clock as the thread switches
 * @unsampled_ns: its blocked time that no sample stands for yet
 * @cgroups: the css_set for which @is_target holds
 * @pid: its process in the recorder's namespace, or 0
 * @tid: its id, likewise
 * @cpu: where it last ran
 * @budget: who pays for the present wait, if that is to be kept
 * @distance: how many threads away from a target an outsider is
 * @dither: the next sample is due after so many 256ths of a period, and half a period
 * @is_target: it was asked for
 * @is_set: the members are valid
 * @has_exited: its last record is out
 * @has_unsent: @unsent is valid
 * @is_told: the iterator has told of its present wait
 * @keeps_next: it has not slept since a long wait
 * @writes_until_ns: it runs ahead of the clock as the thread's writes are kept
 * @long_ns: the length of its last long wait
 * @long_site: the stack pointer of that wait
 * @unsent: the last record that was not wanted or did not fit
 */
struct thread {
	struct wait_record now;
	__u64 followed_until_ns, busy_until_ns, unsampled_ns, cgroups;
	__u32 pid, tid, cpu;
	__u8 budget, distance, dither;
	bool is_target, is_set, has_exited, has_unsent, is_told, keeps_next;
	__u64 writes_until_ns, long_ns, long_site;
	struct wait_record unsent;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

/* The recorder puts the targets in. An entry outlives its process, as its records do. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 32768);
	__type(key, __u32);
	__type(value, struct wait_process);
} processes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} news SEC(".maps");

const volatile __u64 cgroup_id;
const volatile bool cgroup_is_v1;

/* The recorder sets these before it starts. The workload is a target from its exec on. */
__u32 recorder_pid, workload_pid;
bool wants_all, wants_children;

/* The recorder's pid namespace. Nothing is done until this is known. */
void *pid_namespace;
__u32 pid_level;
/* The targets that are alive, and the threads for which there was no memory. */
__s64 nr_targets, nr_missed;

static __always_inline struct thread *thread_of(struct task_struct *task)
{
	struct thread *thread = bpf_task_storage_get(&threads, task, 0, 0);

	return thread && thread->is_set ? thread : NULL;
}

static __always_inline struct thread *living_thread_of(struct task_struct *task)
{
	struct thread *thread = thread_of(task);

	return thread && !thread->has_exited ? thread : NULL;
}

static __always_inline bool is_followed(const struct thread *thread, __u64 now_ns)
{
	return thread->is_target || now_ns < thread->followed_until_ns;
}

static __always_inline struct upid___waits *upid_at(struct pid___waits *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid___waits, numbers) +
	       level * bpf_core_type_size(struct upid___waits);
}

static __noinline __u32 id_of(struct task_struct___waits *task)
{
	struct pid___waits *pid = BPF_CORE_READ(task, thread_pid);
	struct upid___waits *upid = upid_at(pid, pid_level);

	if (BPF_CORE_READ(pid, level) < pid_level || BPF_CORE_READ(upid, ns) != pid_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

static __always_inline void set_ids(struct thread *thread, void *task)
{
	thread->tid = id_of(task);
	thread->pid = id_of(BPF_CORE_READ((struct task_struct___waits *)task, group_leader));
}

/* Let the names and maps of its process into the file. With @is_known, it has those so far. */
static __always_inline void add_process(struct thread *thread, struct task_struct *task,
					bool is_known)
{
	struct wait_process *old = bpf_map_lookup_elem(&processes, &thread->pid);
	struct wait_process process = { thread->is_target };
	struct wait_news item = { thread->pid, thread->tid };

	if (old) {
		old->is_target |= thread->is_target;
	} else if (!wants_all && thread->pid &&
		   !bpf_map_update_elem(&processes, &item.pid, &process, BPF_NOEXIST) &&
		   !is_known) {
		BPF_CORE_READ_STR_INTO(&item.name, task, comm);
		bpf_ringbuf_output(&news, &item, sizeof(item), 0);
	}
}

static __always_inline void set_target(struct thread *thread, struct task_struct *task,
				       bool is_target, bool is_known)
{
	is_target &= thread->tid && (wants_all || thread->pid != recorder_pid);
	if (is_target != thread->is_target)
		__sync_fetch_and_add(&nr_targets, is_target ? 1 : -1);
	thread->is_target = is_target;
	thread->distance = 0;
	if (is_target)
		add_process(thread, task, is_known);
}

static __noinline bool is_in_cgroup(struct css_set *set)
{
	struct cgroup *cgroup = BPF_CORE_READ(set, dfl_cgrp);
	struct cgroup_subsys_state___waits *state;

	if (cgroup_is_v1) {
		int id = bpf_core_enum_value(enum cgroup_subsys_id___waits,
					     perf_event_cgrp_id___waits);

		bpf_probe_read_kernel(&state, sizeof(state), &set->subsys[id]);
		cgroup = BPF_CORE_READ(state, cgroup);
	}
	for (int i = 0; cgroup && i < MAX_ANCESTORS; i++) {
		if (BPF_CORE_READ(cgroup, kn, id) == cgroup_id)
			return true;
		cgroup = BPF_CORE_READ((struct cgroup___waits *)cgroup, self.parent, cgroup);
	}
	return false;
}

/* A thread can be moved to another cgroup at any time. */
static __always_inline void check_cgroup(struct thread *thread, struct task_struct *task,
					 bool is_known)
{
	__u64 set = cgroup_id ? (__u64)BPF_CORE_READ(task, cgroups) : 0;

	if (set != thread->cgroups)
		set_target(thread, task, is_in_cgroup((void *)set), is_known);
	thread->cgroups = set;
}

static __noinline bool is_listed(__u32 key)
{
	struct wait_process *process = bpf_map_lookup_elem(&processes, &key);

	return process && process->is_target;
}

/* Did the recorder ask for it, or for a process that it descends from? */
static __always_inline bool is_asked_for(struct thread *thread, struct task_struct___waits *task)
{
	if (wants_all || is_listed(thread->tid | PROCESS_KEY_THREAD))
		return true;
	/* With single threads, their processes are listed for the sake of their maps. */
	if (is_listed(PROCESS_KEY_THREAD))
		return false;

	for (int i = 0; i < MAX_ANCESTORS; i++) {
		__u32 pid = id_of(BPF_CORE_READ(task, group_leader));

		if (!pid || pid == recorder_pid || (i && !wants_children))
			break;
		if (is_listed(pid))
			return true;
		task = BPF_CORE_READ(task, real_parent);
	}
	return false;
}

/* NULL if @task is known already. A new thread waits for a CPU. */
static __always_inline struct thread *new_thread(struct task_struct *task)
{
	struct thread *thread = bpf_task_storage_get(&threads, task, 0,
						     BPF_LOCAL_STORAGE_GET_F_CREATE);
	__u64 now_ns = bpf_ktime_get_ns();

	if (!thread)
		__sync_fetch_and_add(&nr_missed, 1);
	if (!thread || thread->now.since_ns)
		return NULL;

	thread->now.since_ns = now_ns;
	thread->now.in_ns = now_ns;
	thread->now.out_ns = now_ns;
	set_ids(thread, task);
	return thread;
}

#endif /* __PERF_BPF_SKEL_WAITS_THREADS_H */
