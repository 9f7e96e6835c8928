// SPDX-License-Identifier: GPL-2.0
/* The study, for people. */
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <clocks/text.h>

#include "util/latency/analysis/study.h"
#include "util/latency/model/units.h"

#define WIDTH		100
#define TOP_STACKS	3
/* A stack or a state with less than 1 part in this is left out. */
#define SMALL_PARTS	20
#define TEXT_SHOWN	160

static const char *plural(u64 nr)
{
	return nr == 1 ? "" : "s";
}

static void print_name(const char *name)
{
	log_print_text(stdout, name, strlen(name));
}

/* The parts of @text that end in @end, with @joint between them, in lines that fit. */
static void print_wrapped(const char *text, char end, const char *joint, int column, int indent)
{
	for (bool first = true; *text; first = false) {
		int len = strchrnul(text, end) - text;

		if (!first && column + (int)strlen(joint) + len > WIDTH)
			column = printf("\n%*s%s", indent, "", joint + 1) - 1;
		else if (!first)
			column += printf("%s", joint);

		log_print_text(stdout, text, len);
		column += len;
		text += len + !!text[len];
	}
	putchar('\n');
}

static void print_frames(const struct stack *stack, int column)
{
	print_wrapped(stack->frames, '\n', " < ", column, 19);
}

static void print_notes(u32 notes, int indent)
{
	for (enum study_note note = 0; note < NOTE_NR; note++) {
		if (notes & BIT(note))
			print_wrapped(study_note__text(note), ' ', " ",
				      printf("%*sNote: ", indent, ""), indent + 6);
	}
}

static int print_thread(const char *comm, s32 tid)
{
	comm = *comm ? comm : "thread";
	print_name(comm);
	return strlen(comm) + printf(" %d", tid);
}

static void print_waker(const struct waker *waker)
{
	int column = printf("%15s  ", "woken by");

	if (waker->stack.is_timer) {
		puts("a timer");
		return;
	}

	if (waker->context == CONTEXT_HARDIRQ || waker->tid <= 0) {
		column += printf("an interrupt");
	} else {
		if (waker->context == CONTEXT_SOFTIRQ)
			column += printf("a soft interrupt on ");
		column += print_thread(waker->comm, waker->tid);
	}
	print_frames(&waker->stack, column + printf(": "));
}

static void print_stacks(const struct stack_tally *tally, bool blocked)
{
	char text[DURATION_TEXT_MAX];

	for (size_t i = 0; i < min_t(size_t, tally->nr, TOP_STACKS); i++) {
		const struct stack_count *count = tally->counts[i];

		if (i && count->weight < tally->total_weight / SMALL_PARTS)
			break;
		if (blocked)
			duration_text(text, count->weight);
		else
			snprintf(text, sizeof(text), "%" PRIu64, count->nr);

		print_frames(&count->stack, printf("%15s  ", text));
		if (count->waker.wait_ns)
			print_waker(&count->waker);
	}
}

static void print_split(const struct study *study, const struct request *request)
{
	const struct request_profile *profile = request->profile;
	char text[DURATION_TEXT_MAX];

	for (enum run_state state = 0; state < STATE_NR; state++) {
		const struct stack_tally *tally = state == STATE_RUNNING ? &profile->running :
						  state == STATE_BLOCKED ? &profile->blocked : NULL;
		u64 ns = profile->ns[state];

		if (state == STATE_UNKNOWN && !ns)
			continue;

		printf("   %-8s %12s", run_state__name(state),
		       study->timelines->has_switches || ns ? duration_text(text, ns) : "?");
		if (request__has_ordinary(request, study) && state != STATE_UNKNOWN)
			printf(", ordinarily %s",
			       duration_text(text, study__ordinary_ns(study, state)));
		if (state == STATE_RUNNING || (tally && tally->total_nr))
			printf("; %" PRIu64 " %s%s", tally->total_nr,
			       state == STATE_RUNNING ? "sample" : "wait", plural(tally->total_nr));
		putchar('\n');

		if (tally && (ns >= request__duration_ns(request) / SMALL_PARTS ||
			      !study->timelines->has_switches))
			print_stacks(tally, state == STATE_BLOCKED);
	}
}

static void print_verdict(const struct study *study, const struct request *request)
{
	char text[DURATION_TEXT_MAX];

	printf("%s: ", duration_text(text, request__duration_ns(request)));
	if (request->state == STATE_UNKNOWN) {
		puts("cause unknown");
		return;
	}

	printf("%s", request->state == STATE_RUNNABLE ? "waiting for a CPU" :
							run_state__name(request->state));
	if (request->function) {
		printf(" in ");
		print_name(request->function);
		if (request->function_samples)
			printf(" (%" PRIu64 " of %" PRIu64 " samples, about ",
			       request->function_samples, request->profile->running.total_nr);
		else
			printf(" (");
		printf("%s", duration_text(text, request->function_ns));
		if (request__has_ordinary(request, study))
			printf("; ordinarily %s",
			       duration_text(text, request->ordinary_function_ns));
		putchar(')');
	}
	putchar('\n');
}

static void print_line(const struct request *request)
{
	const struct log_entry *entry = &request->event.entry;
	const char *text = entry->text + entry->message;
	size_t len = entry->text_len - entry->message, shown = min_t(size_t, len, TEXT_SHOWN);

	/* Cut between characters. */
	while (shown && shown < len && (text[shown] & 0xc0) == 0x80)
		shown--;

	printf("   %s:%" PRIu64 ": ", request->path, entry->line);
	log_print_text(stdout, text, shown);
	puts(shown < len ? "..." : "");
}

static void print_span(const struct request *request)
{
	char start[CLOCK_TEXT_MAX], end[CLOCK_TEXT_MAX], bound[DURATION_TEXT_MAX];
	const struct log_event *event = &request->event;

	printf("   ");
	if (request->thread) {
		print_thread(request->thread->comm, request->thread->tid);
		printf("%s, ", request->thread_is_inferred ? " (inferred)" : "");
	}

	*clock_text__seconds(start, event->start, 6) = '\0';
	*clock_text__seconds(end, event->end, 6) = '\0';
	printf("--time %s,%s, to within %s\n", start, end,
	       duration_text(bound, clock_bound__add(event->span_bound, NSEC_PER_USEC)));
}

void study__print_text(const struct study *study)
{
	char text[DURATION_TEXT_MAX];

	printf("%" PRIu64 " request%s in the recording.", study->nr_requests,
	       plural(study->nr_requests));
	if (study->nr_profiled) {
		u64 total_ns = 0;

		for (enum run_state state = 0; state < STATE_NR; state++)
			total_ns += study__ordinary_ns(study, state);
		printf(" An ordinary one");
		if (study->ordinary_name) {
			printf(" named '");
			log_print_text(stdout, study->ordinary_name, strlen(study->ordinary_name));
			putchar('\'');
		}
		printf(" takes %s (the mean of %zu, with %" PRIu64 " sample%s).",
		       duration_text(text, total_ns), study->nr_profiled,
		       study->ordinary_profile.running.total_nr,
		       plural(study->ordinary_profile.running.total_nr));
	}
	putchar('\n');
	print_notes(study->notes, 0);

	for (size_t i = 0; i < study->nr_slow; i++) {
		const struct request *request = &study->slow[i];

		printf("\n%zu. ", i + 1);
		print_verdict(study, request);
		print_line(request);
		print_span(request);
		if (request->thread)
			print_split(study, request);
		print_notes(request->notes, 3);
	}
}
