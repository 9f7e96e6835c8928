// SPDX-License-Identifier: GPL-2.0
/* The second phase: the samples whose stacks are wanted are unwound, and their frames named. */
#include <errno.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/addr_location.h"
#include "util/build-id.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/map.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/latency/model/ids.h"
#include "util/latency/record/unwinder.h"
#include "inlines.h"
#include "load.h"
#include "pass.h"

#define MAX_INLINED	16

/* The frames at one address: innermost first, and the real function last. */
struct place {
	int nr;
	struct frame frames[];
};

/* A file with code in it. */
struct binary {
	struct dso *dso;
	struct inlines *inlines;
	/* By address. */
	struct hashmap places;
};

struct unwinder {
	struct pass pass;
	struct model *model;
	/* By dso. */
	struct hashmap binaries;
	bool names_inlined;
};

static enum frame_kind kind_of(const char *name, const char *file, bool in_kernel)
{
	static const char * const scheduler[] = {
		"__sched", "schedule", "perf_trace_", "do_perf_trace_", "__traceiter_",
		"trace_sched_", "try_to_wake_up", "wake_up_", "__wake_up", "default_wake_function",
		"autoremove_wake_function", "ep_autoremove_wake_function", "bpf_", "__bpf_",
		"finish_task_switch", "__trace_", "trace_event_", "trace_call_bpf", "kprobe_",
		"ftrace_", "arch_ftrace_", NULL,
	};
	static const char * const libc[] = {
		"libc.so", "libc-2", "libpthread", "librt.so", "ld-", NULL,
	};
	static const char * const runtime_files[] = {
		"libm.so", "libm-2", "[vdso]", "libstdc++", "libc++", "libgcc_s", "libjvm.so",
		"libjava.so", "libnio.so", "libnode.so", "libpython", "python3", NULL,
	};
	static const char * const runtime[] = {
		"__", "std::", "core::", "runtime.", "_start", "Interpreter", "StubRoutines",
		"v8::", "node::", "Builtins_", "uv_", NULL,
	};

	if (in_kernel)
		return !name || starts_with_any(name, scheduler) ? FRAME_SCHEDULER : FRAME_KERNEL;
	if (starts_with_any(file, libc))
		return FRAME_LIBC;
	if (!name)
		return FRAME_NAMELESS;
	return starts_with_any(file, runtime_files) || starts_with_any(name, runtime) ||
	       strstr(name, "@plt") ? FRAME_RUNTIME : FRAME_OWN;
}

/* A compiler's copies of a function count as that function: two builds need not have the same. */
static int length_without_suffix(const char *name)
{
	static const char * const suffixes[] = {
		".constprop.", ".isra.", ".part.", ".cold", ".llvm.", ".lto_priv.",
	};
	size_t len = strcspn(name, "@\n");

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(name, suffixes[i]);

		if (suffix && !isalpha(suffix[strlen(suffixes[i])]))
			len = min(len, (size_t)(suffix - name));
	}
	return len;
}

/* @name is NULL if there is no symbol. So is the name of the result if memory has run out. */
static struct frame frame_of(struct model *model, const char *name, const char *file,
			     bool in_kernel)
{
	char text[1024];

	if (name)
		scnprintf(text, sizeof(text), "%.*s%s", length_without_suffix(name), name,
			  in_kernel ? " [k]" : "");
	else
		scnprintf(text, sizeof(text), *file == '[' && !in_kernel ? "%s" : "[%s]",
			  in_kernel ? "kernel" : file);
	return (struct frame) { model__name(model, text), kind_of(name, file, in_kernel) };
}

/* perf takes no symbols from another build, so the names are missing rather than wrong. */
static bool was_rebuilt(struct dso *dso)
{
	struct build_id id;
	char path[PATH_MAX];

	symbol__join_symfs(path, dso__long_name(dso));
	return dso__has_build_id(dso) && !dso__has_symbols(dso) &&
	       filename__read_build_id(path, &id) > 0 && !dso__build_id_equal(dso, &id);
}

static struct binary *findnew_binary(struct unwinder *unwinder, struct dso *dso)
{
	struct binary *binary;

	if (hashmap__find(&unwinder->binaries, dso, &binary))
		return binary;

	binary = calloc(1, sizeof(*binary));
	if (!binary || hashmap__add(&unwinder->binaries, dso, binary)) {
		free(binary);
		return NULL;
	}
	binary->dso = dso__get(dso);
	id_map__init(&binary->places);
	if (dso__kernel(dso) != DSO_SPACE__USER)
		return binary;

	/* Nothing that is inlined in libc is shown. */
	if (unwinder->names_inlined && kind_of(NULL, dso__short_name(dso), false) != FRAME_LIBC)
		binary->inlines = inlines__new(dso);
	if (was_rebuilt(dso))
		unwinder->model->rebuilt_file = model__name(unwinder->model, dso__long_name(dso));
	return binary;
}

static void delete_binary(struct binary *binary)
{
	struct hashmap *places = &binary->places;
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(places, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(places);
	inlines__delete(binary->inlines);
	dso__put(binary->dso);
	free(binary);
}

/* NULL: out of memory. */
static const struct place *findnew_place(struct unwinder *unwinder, struct map *map,
					 const struct symbol *symbol, u64 ip)
{
	struct dso *dso = map__dso(map);
	struct binary *binary = findnew_binary(unwinder, dso);
	const char *names[MAX_INLINED + 1] = { symbol ? symbol->name : NULL };
	u64 address = map__map_ip(map, ip);
	struct place *place = NULL;
	int nr = 1;

	if (!binary || hashmap__find(&binary->places, address, &place))
		return place;

	if (symbol && binary->inlines)
		nr += inlines__find(binary->inlines, map__rip_2objdump(map, address),
				    unwinder->model, names + 1, MAX_INLINED);
	place = malloc(sizeof(*place) + nr * sizeof(*place->frames));
	if (!place || hashmap__add(&binary->places, address, place)) {
		free(place);
		return NULL;
	}
	for (place->nr = 0; place->nr < nr; place->nr++)
		place->frames[place->nr] = frame_of(unwinder->model, names[nr - 1 - place->nr],
						    dso__short_name(dso),
						    dso__kernel(dso) != DSO_SPACE__USER);
	return place;
}

/* Append the frames at @ip to the @nr in @frames. Returns their new number, or -ENOMEM. */
static int add_frames(struct unwinder *unwinder, struct frame *frames, int nr, struct map *map,
		      const struct symbol *symbol, u64 ip, bool in_kernel)
{
	const struct place *place;

	if (!map || !map__dso(map)) {
		frames[nr] = frame_of(unwinder->model, NULL, "unknown", in_kernel);
		return frames[nr].name ? nr + 1 : -ENOMEM;
	}

	place = findnew_place(unwinder, map, symbol, ip);
	for (int i = 0; place && i < place->nr && nr < STACK_MAX_FRAMES; i++) {
		if (!place->frames[i].name)
			return -ENOMEM;
		frames[nr++] = place->frames[i];
	}
	return place ? nr : -ENOMEM;
}

/* What lies beyond such a frame is left over on Go's other stack, and is not its caller. */
static bool switches_stacks(const struct symbol *symbol)
{
	static const char * const names[] = {
		"runtime.systemstack", "runtime.mcall", "runtime.morestack", NULL,
	};

	return symbol && starts_with_any(symbol->name, names);
}

static int unwind(struct unwinder *unwinder, struct perf_sample *sample, struct evsel *evsel,
		  struct machine *machine, struct frame *frames)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct callchain_cursor_node *node;
	bool is_truncated = false;
	struct addr_location al;
	int nr = 0;

	addr_location__init(&al);
	if (!cursor || machine__resolve(machine, &al, sample) < 0)
		nr = -ENOMEM;

	if (!nr && sample->callchain &&
	    !thread__resolve_callchain(al.thread, cursor, evsel, sample, NULL, NULL,
				       STACK_MAX_FRAMES)) {
		callchain_cursor_commit(cursor);
		while (nr >= 0 && nr < STACK_MAX_FRAMES && !is_truncated &&
		       (node = callchain_cursor_current(cursor))) {
			is_truncated = node->ip == CHAIN_TRUNCATED;
			if (is_truncated)
				break;
			nr = add_frames(unwinder, frames, nr, node->ms.map, node->ms.sym, node->ip,
					machine__kernel_ip(machine, node->ip));
			is_truncated = switches_stacks(node->ms.sym);
			callchain_cursor_advance(cursor);
		}
	}

	if (!nr)
		nr = add_frames(unwinder, frames, 0, al.map, al.sym, sample->ip,
				sample->cpumode == PERF_RECORD_MISC_KERNEL);
	if (nr == STACK_MAX_FRAMES || (nr > 0 && is_truncated)) {
		nr = min(nr, STACK_MAX_FRAMES - 1);
		frames[nr] = frame_of(unwinder->model, NULL, FRAME_TRUNCATED, false);
		nr = frames[nr].name ? nr + 1 : -ENOMEM;
	}
	addr_location__exit(&al);
	return nr;
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct unwinder *unwinder = container_of(tool, struct unwinder, pass.tool);
	struct stacks *stacks = unwinder->model->stacks;
	struct frame frames[STACK_MAX_FRAMES];
	u32 ref = ++unwinder->pass.nr_samples;
	int nr;

	if (!stacks__is_wanted(stacks, ref))
		return 0;

	nr = unwind(unwinder, sample, evsel, machine, frames);
	return nr < 0 ? nr : stacks__set(stacks, ref, frames, nr);
}

int model__load_stacks(struct model *model, struct perf_session *session)
{
	struct unwinder unwinder = { .model = model, .names_inlined = symbol_conf.inline_name };
	struct hashmap *binaries = &unwinder.binaries;
	struct perf_tool *tool = &unwinder.pass.tool;
	struct hashmap_entry *entry;
	size_t bucket;
	int err;

	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = false;
	callchain_param.order = ORDER_CALLEE;
	callchain_param_setup(evlist__combined_sample_type(session->evlist),
			      perf_env__arch(&session->header.env));
	id_map__init(binaries);

	err = pass__open(&unwinder.pass, session->data->path, /*force=*/true);
	tool->sample		= process_sample;
	tool->comm		= perf_event__process_comm;
	tool->fork		= perf_event__process_fork;
	tool->exit		= perf_event__process_exit;
	tool->mmap		= perf_event__process_mmap;
	tool->mmap2		= perf_event__process_mmap2;
	tool->namespaces	= perf_event__process_namespaces;
	tool->ksymbol		= perf_event__process_ksymbol;
	err = err ?: pass__run(&unwinder.pass, "Unwinding stacks");
	if (!err && stacks__nr_wanted(model->stacks)) {
		pr_err("%s has changed while it was being read.\n", session->data->path);
		err = -1;
	}

	hashmap__for_each_entry(binaries, entry, bucket)
		delete_binary(entry->pvalue);
	hashmap__clear(binaries);
	pass__close(&unwinder.pass);
	symbol_conf.inline_name = unwinder.names_inlined;
	return err;
}

int model__analyse(struct model *model, struct perf_session *session, int (*analyse)(void *data),
		   void *data)
{
	for (;;) {
		if (analyse(data))
			return latency__out_of_memory();
		if (!stacks__nr_wanted(model->stacks))
			return 0;
		if (model__load_stacks(model, session))
			return -1;
	}
}
