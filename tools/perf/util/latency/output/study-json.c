// SPDX-License-Identifier: GPL-2.0
/* The study, for programs. */
#include <inttypes.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/latency/analysis/study.h"

#define TOP_STACKS	20

static void print_string(const char *text)
{
	if (text)
		log_print_json(stdout, text, strlen(text));
	else
		printf("null");
}

static void print_number(const char *key, bool is_known, u64 value)
{
	if (is_known)
		printf(", \"%s\": %" PRIu64, key, value);
	else
		printf(", \"%s\": null", key);
}

static void print_stack(const struct stack *stack)
{
	printf("\"function\": ");
	print_string(stack->function);
	printf(", \"frames\": ");
	stack__print_json_frames(stack);
}

static void print_thread(s32 pid, s32 tid, const char *comm)
{
	printf("\"pid\": %d, \"tid\": %d, \"comm\": ", pid, tid);
	print_string(*comm ? comm : NULL);
}

static void print_waker(const struct waker *waker)
{
	bool is_interrupt = waker->context == CONTEXT_HARDIRQ || waker->tid <= 0;

	if (!waker->wait_ns) {
		printf("null");
		return;
	}

	printf("{\"kind\": \"%s\", ", waker->stack.is_timer ? "timer" :
	       is_interrupt ? "interrupt" :
	       waker->context == CONTEXT_SOFTIRQ ? "softirq" : "thread");
	if (!is_interrupt && !waker->stack.is_timer) {
		print_thread(waker->pid, waker->tid, waker->comm);
		printf(", ");
	}
	print_stack(&waker->stack);
	putchar('}');
}

static void print_stacks(const struct stack_tally *tally, bool blocked)
{
	print_number(blocked ? "waits" : "samples", true, tally->total_nr);
	printf(",\n     \"%s_stacks\": [", blocked ? "blocked" : "running");

	for (size_t i = 0; i < min_t(size_t, tally->nr, TOP_STACKS); i++) {
		const struct stack_count *count = tally->counts[i];

		printf("%s\n      {", i ? "," : "");
		print_stack(&count->stack);
		print_number(blocked ? "waits" : "samples", true, count->nr);
		if (blocked) {
			print_number("ns", true, count->weight);
			printf(", \"waker\": ");
			print_waker(&count->waker);
		}
		putchar('}');
	}
	putchar(']');
}

static void print_notes(u32 notes)
{
	const char *comma = "";

	printf("\"notes\": {");
	for (enum study_note note = 0; note < NOTE_NR; note++) {
		if (!(notes & BIT(note)))
			continue;
		printf("%s\"%s\": ", comma, study_note__name(note));
		print_string(study_note__text(note));
		comma = ", ";
	}
	putchar('}');
}

static void print_cause(const struct study *study, const struct request *request)
{
	if (request->state == STATE_UNKNOWN) {
		printf("null");
		return;
	}

	printf("{\"state\": \"%s\", \"function\": ", run_state__name(request->state));
	print_string(request->function);
	print_number("ns", request->function, request->function_ns);
	print_number("ordinary_ns", request->function && request__has_ordinary(request, study),
		     request->ordinary_function_ns);
	print_number("samples", request->function_samples, request->function_samples);
	putchar('}');
}

static void print_request(const struct study *study, const struct request *request)
{
	const struct log_event *event = &request->event;

	printf("    {\"log\": ");
	print_string(request->path);
	printf(", \"line\": %" PRIu64 ", \"text\": ", event->entry.line);
	log_print_json(stdout, event->entry.text, event->entry.text_len);

	printf(",\n     \"start_ns\": %" PRId64 ", \"end_ns\": %" PRId64, event->start, event->end);
	print_number("duration_ns", true, request__duration_ns(request));
	print_number("bound_ns", event->span_bound != CLOCK_BOUND_UNKNOWN, event->span_bound);

	printf(",\n     \"thread\": ");
	if (request->thread) {
		putchar('{');
		print_thread(request->thread->pid, request->thread->tid, request->thread->comm);
		printf(", \"inferred\": %s}", request->thread_is_inferred ? "true" : "false");
	} else {
		printf("null");
	}

	printf(",\n     \"cause\": ");
	print_cause(study, request);
	for (enum run_state state = 0; state < STATE_NR; state++)
		printf(",%s\"%s_ns\": %" PRIu64, state ? " " : "\n     ", run_state__name(state),
		       request->profile->ns[state]);

	print_stacks(&request->profile->running, /*blocked=*/false);
	print_stacks(&request->profile->blocked, /*blocked=*/true);
	printf(",\n     ");
	print_notes(request->notes);
	putchar('}');
}

static void print_ordinary(const struct study *study)
{
	if (!study->nr_profiled) {
		printf("null");
		return;
	}

	printf("{\"requests\": %zu", study->nr_profiled);
	if (study->ordinary_name) {
		printf(", \"name\": ");
		print_string(study->ordinary_name);
	}
	print_number("samples", true, study->ordinary_profile.running.total_nr);
	for (enum run_state state = 0; state < STATE_UNKNOWN; state++)
		printf(", \"%s_ns\": %" PRIu64, run_state__name(state),
		       study__ordinary_ns(study, state));
	putchar('}');
}

void study__print_json(const struct study *study)
{
	printf("{\n  \"requests\": %" PRIu64 ",\n  \"ordinary\": ", study->nr_requests);
	print_ordinary(study);
	printf(",\n  ");
	print_notes(study->notes);
	printf(",\n  \"slowest\": [\n");
	for (size_t i = 0; i < study->nr_slow; i++) {
		print_request(study, &study->slow[i]);
		puts(i + 1 < study->nr_slow ? "," : "");
	}
	puts("  ]\n}");
}
