// SPDX-License-Identifier: GPL-2.0
/* From a sample to the names of the frames that a reader needs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/addr_location.h"
#include "util/callchain.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/latency/input/log/log.h"
#include "stack.h"

#define MAX_FRAMES	127
#define KERNEL_FRAMES	2

struct frame {
	/* NULL if there is no symbol. */
	const char *name;
	const char *dso;
	bool in_kernel;
};

static bool starts_with_any(const char *name, const char * const *prefixes)
{
	while (name && *prefixes) {
		if (strstarts(name, *prefixes++))
			return true;
	}
	return false;
}

/* Every wait and every wake-up goes through these. */
static bool is_scheduler(const struct frame *frame)
{
	static const char * const names[] = {
		"__schedule", "schedule", "perf_trace_", "__traceiter_", "try_to_wake_up",
		"wake_up_", "__wake_up", "default_wake_function", "autoremove_wake_function",
		"ep_autoremove_wake_function", NULL,
	};

	return !frame->name || starts_with_any(frame->name, names);
}

static bool is_own(const struct frame *frame)
{
	static const char * const dsos[] = {
		"libc.so", "libc-2", "libm.so", "libm-2", "libpthread", "librt.so", "ld-", "[vdso]",
		"libstdc++", "libc++", "libgcc_s", NULL,
	};
	static const char * const names[] = { "__", "std::", "core::", "runtime.", "_start", NULL };

	return frame->name && !frame->in_kernel && !starts_with_any(frame->dso, dsos) &&
	       !starts_with_any(frame->name, names) && !strstr(frame->name, "@plt");
}

static struct frame frame_of(struct map *map, const struct symbol *sym, bool in_kernel)
{
	const struct dso *dso = map ? map__dso(map) : NULL;

	return (struct frame) {
		.name = sym ? sym->name : NULL,
		.dso = dso ? dso__short_name(dso) : NULL,
		.in_kernel = dso ? dso__kernel(dso) != DSO_SPACE__USER : in_kernel,
	};
}

static int resolve(struct perf_sample *sample, struct evsel *evsel, struct machine *machine,
		   struct frame *frames)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct callchain_cursor_node *node;
	struct addr_location al;
	int nr = 0;

	addr_location__init(&al);
	if (!cursor || machine__resolve(machine, &al, sample) < 0) {
		addr_location__exit(&al);
		return -ENOMEM;
	}

	if (sample->callchain &&
	    !thread__resolve_callchain(al.thread, cursor, evsel, sample, NULL, NULL, MAX_FRAMES)) {
		callchain_cursor_commit(cursor);
		while (nr < MAX_FRAMES && (node = callchain_cursor_current(cursor))) {
			frames[nr++] = frame_of(node->ms.map, node->ms.sym,
						machine__kernel_ip(machine, node->ip));
			callchain_cursor_advance(cursor);
		}
	}

	if (!nr)
		frames[nr++] = frame_of(al.map, al.sym, sample->cpumode == PERF_RECORD_MISC_KERNEL);
	addr_location__exit(&al);
	return nr;
}

static void print_frame(FILE *fp, const struct frame *frame)
{
	if (frame->name)
		fprintf(fp, "%.*s%s", (int)strcspn(frame->name, "@\n"), frame->name,
			frame->in_kernel ? " [k]" : "");
	else if (frame->in_kernel)
		fputs("[kernel]", fp);
	else
		fprintf(fp, frame->dso && *frame->dso == '[' ? "%s" : "[%s]",
			frame->dso ?: "unknown");
}

/* Leave out what says nothing: the scheduler, repeats, and the code that starts a thread. */
static int prune(struct frame *frames, int nr, int depth)
{
	int kept = 0, nr_kernel = 0, end = nr;

	while (end && !is_own(&frames[end - 1]))
		end--;

	for (int i = 0; i < (end ?: nr); i++) {
		const struct frame *frame = &frames[i], *last = kept ? &frames[kept - 1] : NULL;

		if (!frame->in_kernel && kept - nr_kernel == depth)
			break;
		if (frame->in_kernel && (is_scheduler(frame) || nr_kernel == KERNEL_FRAMES))
			continue;
		if (last && !frame->name && !last->name && frame->dso == last->dso)
			continue;
		nr_kernel += frame->in_kernel;
		frames[kept++] = *frame;
	}
	return kept ?: 1;
}

static char *text_of(const struct frame *frames, int nr, const char *end)
{
	char *text = NULL;
	size_t size;
	FILE *fp = open_memstream(&text, &size);

	if (!fp)
		return NULL;
	for (int i = 0; i < nr; i++) {
		print_frame(fp, &frames[i]);
		fputs(end, fp);
	}
	if (fclose(fp))
		zfree(&text);
	return text;
}

int stack__of_sample(struct stack *stack, struct perf_sample *sample, struct evsel *evsel,
		     struct machine *machine, int depth)
{
	static const char * const timers[] = { "hrtimer_wakeup", "process_timeout", NULL };
	struct frame frames[MAX_FRAMES], own = { };
	int nr = resolve(sample, evsel, machine, frames);

	*stack = (struct stack) { };
	if (nr < 0)
		return nr;

	for (int i = nr; i--;) {
		stack->is_timer |= frames[i].in_kernel && starts_with_any(frames[i].name, timers);
		if (depth && is_own(&frames[i]))
			own = frames[i];
	}

	nr = prune(frames, nr, depth);
	stack->frames = text_of(frames, nr, "\n");
	stack->function = text_of(own.name ? &own : frames, 1, "");
	if (stack->frames && stack->function)
		return 0;

	stack__exit(stack);
	return -ENOMEM;
}

int stack__copy(struct stack *to, const struct stack *from)
{
	*to = (struct stack) { strdup(from->frames), strdup(from->function), from->is_timer };
	if (to->frames && to->function)
		return 0;

	stack__exit(to);
	return -ENOMEM;
}

void stack__exit(struct stack *stack)
{
	zfree(&stack->frames);
	zfree(&stack->function);
}

void stack__print_json_frames(const struct stack *stack)
{
	putchar('[');
	for (const char *frame = stack->frames; *frame; frame++) {
		size_t len = strcspn(frame, "\n");

		printf("%s", frame == stack->frames ? "" : ", ");
		log_print_json(stdout, frame, len);
		frame += len;
	}
	putchar(']');
}
