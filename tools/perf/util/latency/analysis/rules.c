// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "rules.h"

static const struct rule rules[] = {
	{
		"gc", "a garbage collection",
		{
			"G1Full", "G1CollectedHeap::", "G1ParScan", "G1Evacuate",
			"G1YoungCollector", "VM_G1", "VM_ParallelGC", "VM_GenCollect",
			"PSParallelCompact::", "PSScavenge::", "v8::internal::Heap::CollectGarbage",
			"runtime.gcBgMarkWorker", "runtime.gcAssistAlloc", "gc_collect_main",
		},
		.is_lock = true,
	},
	{
		"safepoint", "a safepoint of the JVM",
		{ "SafepointSynchronize::", "SafepointMechanism::", "VM_Operation::evaluate" },
		.is_lock = true,
	},
	{
		"gil", "Python's GIL",
		{ "take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread", "PyGILState_Ensure" },
		.is_wait = true, .is_lock = true,
	},
	{
		"monitor", "a Java monitor",
		{ "ObjectMonitor::enter", "ObjectMonitor::EnterI", "ObjectSynchronizer::enter" },
		.is_wait = true, .is_lock = true,
	},
	{
		"page_faults", "major page faults",
		{ "filemap_fault", "do_swap_page", "handle_mm_fault", "do_user_addr_fault" },
		.is_wait = true, .is_lock = true,
	},
	{
		"fault_handling", "page faults",
		{ "filemap_fault", "handle_mm_fault", "do_user_addr_fault", "do_page_fault" },
		.is_common = true,
	},
	{
		"fsync", "fsync()",
		{ "vfs_fsync", "do_fsync", "__x64_sys_fsync", "__x64_sys_fdatasync", "ksys_sync" },
		.is_wait = true, .is_lock = true,
	},
	{
		"dirty_pages", "writes that the disk cannot keep up with",
		{ "balance_dirty_pages" }, .is_wait = true, .is_lock = true,
	},
	{
		"lock", NULL,
		{
			"pthread_mutex_lock", "__pthread_mutex_lock", "___pthread_mutex_lock",
			"__GI___pthread_mutex_lock", "pthread_rwlock_", "___pthread_rwlock_",
			"__lll_lock_wait", "__GI___lll_lock_wait", "__mutex_lock", "rwsem_down_",
			"locks_lock_inode_wait",
		},
		.is_wait = true, .is_lock = true,
	},
};

const struct rule *rule__find(const struct stack *stack, bool is_wait)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if ((is_wait || !rules[i].is_wait) && stack__find(stack, rules[i].frames))
			return &rules[i];
	}
	return NULL;
}

enum runtime stack__hidden_by(const struct stack *stack)
{
	static const char * const compiled[] = { "[JIT]", "[perf-", "[anon", NULL };
	static const char * const jvm[] = {
		"JavaCalls::", "JVM_", "ObjectMonitor::", "SharedRuntime::", "Unsafe_", NULL,
	};
	static const char * const node[] = { "v8::", "node::", "Builtins_", NULL };
	static const char * const python[] = { "_PyEval_EvalFrame", NULL };
	static const char * const named[] = { "py::", NULL };

	if (stack__find(stack, python) && !stack__find(stack, named))
		return RUNTIME_PYTHON;
	if (!stack__find(stack, compiled))
		return RUNTIME_NONE;
	return stack__find(stack, node) ? RUNTIME_NODE :
	       stack__find(stack, jvm) || stack->nr_frames < 3 ? RUNTIME_JVM : RUNTIME_NONE;
}

bool stack__is_go(const struct stack *stack)
{
	static const char * const go[] = {
		"runtime.goexit", "runtime.mcall", "runtime.futex", "runtime.mstart",
		"runtime.main", "runtime.systemstack", "runtime.netpoll", "main.", "net/http.",
		NULL,
	};

	return stack__find(stack, go);
}
