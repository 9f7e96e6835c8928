// SPDX-License-Identifier: GPL-2.0
/* Fit waits.bpf.c to the running kernel, load it and attach it. It is idle until it is seeded. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>

#include "util/cgroup.h"
#include "util/cpumap.h"
#include "util/debug.h"
#include "waits-state.h"

struct kernel_text {
	struct text_range ranges[TEXT_NR];
	/* The range that ends at the next symbol. */
	struct text_range *open;
	bool has_exit_tracepoint;
	/* The compiler may have added a suffix to this name. */
	char finish_switch[64];
};

static int see_symbol(void *context, const char *name, char type __maybe_unused, u64 address)
{
	/* A range with no symbol for its end is one function. */
	static const char * const bounds[TEXT_NR][2] = {
		[TEXT_HARDIRQ] = { "__irqentry_text_start", "__irqentry_text_end" },
		[TEXT_FRED] = { "asm_fred_entrypoint_user", "asm_fred_entry_from_kvm" },
		[TEXT_SOFTIRQ] = { "__softirqentry_text_start", "__softirqentry_text_end" },
		[TEXT_HANDLE_SOFTIRQS] = { "handle_softirqs" },
	};
	struct kernel_text *text = context;

	if (text->open && address > text->open->start) {
		text->open->size = address - text->open->start;
		text->open = NULL;
	}
	for (int i = 0; i < TEXT_NR; i++) {
		struct text_range *range = &text->ranges[i];

		if (!strcmp(name, bounds[i][0])) {
			range->start = address;
			text->open = bounds[i][1] ? text->open : range;
		} else if (bounds[i][1] && range->start && !strcmp(name, bounds[i][1])) {
			range->size = address - range->start;
		}
	}

	text->has_exit_tracepoint |= !strcmp(name, "__traceiter_sched_exit_tp");
	if (strstarts(name, "finish_task_switch") && !strstr(name, ".cold"))
		scnprintf(text->finish_switch, sizeof(text->finish_switch), "%s", name);
	return 0;
}

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return veprintf(level == LIBBPF_WARN ? 1 : 3, verbose, format, args);
}

static void fit(struct waits_bpf *skel, const struct kernel_text *text, u64 cgroup_id)
{
	memcpy((void *)skel->rodata->interrupt_text, text->ranges, sizeof(text->ranges));
	skel->rodata->nr_online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	skel->rodata->cgroup_id = cgroup_id;
	skel->rodata->cgroup_is_v1 = cgroup_id && !cgroup_is_v2("perf_event");
	bpf_map__set_max_entries(skel->maps.outputs, cpu__max_cpu().cpu * OUTPUT_NR);

	bpf_program__set_autoload(skel->progs.on_resume, text->has_exit_tracepoint);
	bpf_program__set_autoload(skel->progs.on_finish_switch, !text->has_exit_tracepoint);
}

static const char *attach_all(struct waits_bpf *skel, const struct kernel_text *text)
{
	if (waits_bpf__attach(skel))
		return "the kernel refused to attach the BPF program; -v says why";

	if (!text->has_exit_tracepoint) {
		skel->links.on_finish_switch =
			bpf_program__attach_kprobe(skel->progs.on_finish_switch,
						   /*retprobe=*/false, text->finish_switch);
		if (!skel->links.on_finish_switch)
			return "this kernel has no kprobe for finish_task_switch()";
	}
	return NULL;
}

const char *waits__load(u64 cgroup_id)
{
	struct kernel_text text = { };
	const char *obstacle;
	int err;

	if (access("/sys/kernel/btf/vmlinux", R_OK))
		return "this kernel has no BTF";
	kallsyms__parse("/proc/kallsyms", &text, see_symbol);
	if (!text.ranges[TEXT_HARDIRQ].size)
		return geteuid() ? "BPF takes root" : "the kernel's addresses are hidden";

	libbpf_set_print(print_libbpf);
	waits.skel = waits_bpf__open();
	if (!waits.skel)
		return "the BPF program could not be opened";

	fit(waits.skel, &text, cgroup_id);
	err = waits_bpf__load(waits.skel);
	obstacle = err == -EPERM ? "BPF is not permitted" :
		   err ? "the kernel refused the BPF program; -v says why" :
		   attach_all(waits.skel, &text);
	if (!obstacle) {
		waits.news = ring_buffer__new(bpf_map__fd(waits.skel->maps.news), waits__take_news,
					      NULL, NULL);
		obstacle = waits.news ? NULL : "the BPF program's ring could not be mapped";
	}
	if (obstacle)
		waits__unload();
	return obstacle;
}

void waits__unload(void)
{
	ring_buffer__free(waits.news);
	waits_bpf__destroy(waits.skel);
	waits = (struct waits) { };
}
