// SPDX-License-Identifier: GPL-2.0
/* The slowest requests, for people. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <clocks/escape.h>
#include <clocks/text.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "slowest.h"

#define TOP_STACKS	3
#define TOP_WAKERS	2
#define TOP_CAUSES	5
/* A stack, a waker or a state with less than 1 part in this is left out. */
#define SMALL_PARTS	20
#define TEXT_SHOWN	160

static void print_frames(const struct stack *stack, int column)
{
	for (u32 i = 0; i < stack->nr_frames; i++)
		column = text__print_wrapped(i ? " < " : "", stack->frames[i].name,
					     strlen(stack->frames[i].name), column, 19);
}

static void print_wakers(const struct slowest *slowest, const struct tally *wakers, s64 time)
{
	for (size_t i = 0; wakers && i < min_t(size_t, wakers->nr, TOP_WAKERS); i++) {
		const struct wake *wake = wakers->shares[i].example;
		const struct stack *stack;
		char text[TEXT_MAX];
		struct stack room;
		int column;

		if (wakers->shares[i].ns < wakers->ns / SMALL_PARTS)
			break;

		column = printf("%15s  ", "woken by");
		column += text__print(text__waker(text, wake, time));
		if (wakers->nr > 1)
			column += printf(" (%s)", text__ms(text, wakers->shares[i].ns));
		stack = wake__shown_stack(wake, slowest->model, &room);
		if (stack && wake->kind != WAKE_TIMER)
			print_frames(stack, column + printf(": "));
		putchar('\n');
	}
}

static void print_stacks(const struct slowest *slowest, const struct verdict *verdict,
			 enum thread_state state)
{
	const struct tally *stacks = &verdict->profile.stacks[state];
	char text[TEXT_MAX];

	for (size_t i = 0; i < min_t(size_t, stacks->nr, TOP_STACKS); i++) {
		const struct share *share = &stacks->shares[i];
		int column;

		if (i && share->ns < stacks->ns / SMALL_PARTS)
			break;
		if (state == STATE_BLOCKED)
			column = printf("%15s  ", text__ms(text, share->ns));
		else
			column = printf("%15" PRIu64 "  ", share->count);

		if (share->key)
			print_frames(share->key, column);
		else
			printf("a wait whose start is not in the recording");
		putchar('\n');
		print_wakers(slowest, share->parts, verdict->request->owner.end);
	}
	if (state == STATE_RUNNING && verdict->profile.unsampled_ns)
		printf("%15s  %snot sampled\n", text__ms(text, verdict->profile.unsampled_ns),
		       slowest->model->excludes_kernel ? "in the kernel, " : "");
}

static void print_split(const struct slowest *slowest, const struct finding *finding)
{
	const struct verdict *verdict = &finding->verdict;
	bool has_switches = slowest->model->has_switches;
	char text[TEXT_MAX];

	for (enum thread_state state = 0; state < STATE_NR; state++) {
		u64 nr = state <= STATE_BLOCKED ? verdict->profile.stacks[state].count : 0;
		u64 ns = verdict->ns[state];

		if (state == STATE_UNKNOWN && !ns)
			continue;

		printf("   %-8s %12s", text__state(state),
		       has_switches || ns ? text__ms(text, ns) : "?");
		if (finding->has_ordinary && state != STATE_UNKNOWN)
			printf(", ordinarily %s",
			       text__ms(text, slowest__ordinary_ns(slowest, state)));
		if (state == STATE_RUNNING || nr)
			printf("; %s%" PRIu64 " %s%s",
			       state == STATE_BLOCKED && verdict->notes & BIT(NOTE_SUMMED) ?
			       "at least " : "",
			       nr, state == STATE_RUNNING ? "sample" : "wait", text__plural(nr));
		putchar('\n');

		if (state <= STATE_BLOCKED &&
		    (verdict->profile.ns[state] >= span__ns(verdict->request->span) / SMALL_PARTS ||
		     !has_switches))
			print_stacks(slowest, verdict, state);
	}
	if (verdict->foreign.end > verdict->foreign.start)
		printf("   Of that, %s went to other requests, and has no stacks here.\n",
		       text__ms(text, verdict->foreign.end - verdict->foreign.start));
}

static void print_chain(const struct cause *cause)
{
	char text[TEXT_MAX];

	for (size_t i = 0; i < cause->nr_links; i++) {
		const struct model_thread *next = i + 1 < cause->nr_links ?
						  cause->links[i + 1].thread : cause->thread;

		printf("     ");
		text__print(text__thread(text, cause->links[i].thread, cause->end));
		printf(" waited%s", cause->links[i].function ? " in " : "");
		text__print(cause->links[i].function ?: "");
		printf(" for ");
		text__print(text__thread(text, next, cause->end));
		putchar('\n');
	}
	if (cause->nr_passed)
		printf("     (%zu more thread%s waited in between)\n", cause->nr_passed,
		       text__plural(cause->nr_passed));
	if (cause->nr_links && cause->stack) {
		int column = printf("     ");

		column += text__print(text__thread(text, cause->thread, cause->end));
		print_frames(cause->stack->shown, column + printf(": "));
		putchar('\n');
	}
}

static void print_line(const struct span *span)
{
	const char *text = span->text + span->message;
	size_t len = span->text_len - span->message, shown = min_t(size_t, len, TEXT_SHOWN);

	/* Cut between characters. */
	while (shown && shown < len && (text[shown] & 0xc0) == 0x80)
		shown--;

	printf("   ");
	text__print(span->source);
	printf(":%" PRIu64 ": ", span->line);
	escape__print_text(stdout, text, shown);
	puts(shown < len ? "..." : "");
}

static void print_place(const struct model *model, const struct owner *owner)
{
	char start[CLOCK_TEXT_MAX], end[CLOCK_TEXT_MAX], text[TEXT_MAX];
	u64 bound;

	printf("   ");
	if (owner->thread) {
		text__print(text__thread(text, owner->thread, owner->end));
		printf("%s, ", owner->basis == OWNER_NAMED ? "" :
			       owner->basis == OWNER_BY_NAME ? " (by its name)" : " (inferred)");
	}
	*clock_text__seconds(start, owner->start, 6) = '\0';
	*clock_text__seconds(end, owner->end, 6) = '\0';
	printf("--time %s,%s, to within %s\n", start, end,
	       text__ms(text, clock_bound__add(owner->bound, NSEC_PER_USEC)));

	if (text__wall_clock(text, &model->wall, owner->end, &bound)) {
		printf("   ended at %s", text);
		printf(", to within %s%s", text__ms(text, clock_bound__add(bound, owner->bound)),
		       model->host ? ", on " : "");
		text__print(model->host ?: "");
		putchar('\n');
	}

	for (size_t i = 0; i < owner->nr_candidates; i++) {
		printf("%s", i ? ", " : "   its thread is one of ");
		text__print(text__thread(text, owner->candidates[i], owner->end));
	}
	if (owner->nr_candidates)
		puts(owner->has_more_candidates ? " and more" : "");
}

static int print_finding(const struct slowest *slowest, const struct finding *finding)
{
	const struct verdict *verdict = &finding->verdict;
	char *headline = finding__headline(finding), text[TEXT_MAX];
	char *because = headline ? verdict__because(verdict) : NULL;

	if (!because) {
		free(headline);
		return -ENOMEM;
	}

	printf("\n%zu. %s: ", finding - slowest->findings + 1,
	       text__ms(text, span__ns(verdict->request->span)));
	text__print(headline);
	putchar('\n');
	free(headline);
	if (!slowest->options.has_no_chain) {
		printf("   ");
		text__print(because);
		putchar('\n');
	}
	free(because);
	print_chain(&verdict->cause);
	if (finding->nr_held_up)
		printf("   The same stall held up %" PRIu64 " more %s%s.\n", finding->nr_held_up,
		       slowest->requests ? "request" : "thread", text__plural(finding->nr_held_up));

	if (slowest->requests)
		print_line(verdict->request->span);
	print_place(slowest->model, &verdict->request->owner);
	if (verdict->request->owner.thread)
		print_split(slowest, finding);
	notes__print(slowest_notes, verdict->notes, 3);
	return 0;
}

static int print_tail(const struct tail *tail)
{
	char text[2][TEXT_MAX];

	putchar('\n');
	text__print(tail->name ?: "other names");
	printf(": %" PRIu64 " of %" PRIu64 " slow, with %s in all above an ordinary %s\n",
	       tail->nr_slow, tail->nr_requests, text__ms(text[0], tail->excess_ns),
	       text__ms(text[1], tail->ordinary_ns));

	for (size_t i = 0; i < min_t(size_t, tail->nr_causes, TOP_CAUSES); i++) {
		const struct tail_cause *sum = &tail->causes[i];
		char *words = cause__describe(&sum->cause, sum->is_foreign);

		if (!words)
			return -ENOMEM;
		printf("   %3.0f%% %14s %6" PRIu64 " request%-1s  ",
		       100.0 * sum->ns / tail->excess_ns, text__ms(text[0], sum->ns),
		       sum->nr_requests, text__plural(sum->nr_requests));
		text__print(words);
		putchar('\n');
		free(words);
	}
	return 0;
}

static void print_heading(const struct slowest *slowest)
{
	u64 total_ns = 0, nr_samples = slowest->ordinary.stacks[STATE_RUNNING].count;
	char text[TEXT_MAX];

	if (!slowest->requests) {
		puts(slowest->nr_findings ?
			     "The longest stalls in that time, without idle threads." :
			     "No thread was held up for a millisecond in that time.");
		return;
	}

	printf("%" PRIu64 " request%s in the recording.", slowest->nr_requests,
	       text__plural(slowest->nr_requests));
	if (slowest->options.sums_up)
		printf(" A slow one takes over twice as long as an ordinary one%s.",
		       slowest->tail_is_cut ? "; only the slowest few thousand are counted" :
		       slowest->nr_tails ? "" : ", and none does");
	if (slowest->nr_ordinary) {
		for (enum thread_state state = 0; state < STATE_NR; state++)
			total_ns += slowest__ordinary_ns(slowest, state);
		printf(" An ordinary one%s", slowest->ordinary_name ? " named '" : "");
		text__print(slowest->ordinary_name ?: "");
		printf("%s takes %s (the mean of %zu, with %" PRIu64 " sample%s).",
		       slowest->ordinary_name ? "'" : "", text__ms(text, total_ns),
		       slowest->nr_ordinary, nr_samples, text__plural(nr_samples));
	}
	putchar('\n');
}

int slowest__print_text(const struct slowest *slowest)
{
	int err = 0;

	print_heading(slowest);
	notes__print(slowest_notes, slowest->notes, 0);
	if (slowest->notes & BIT(NOTE_REBUILT)) {
		printf("      It is ");
		text__print(slowest->model->rebuilt_file);
		puts(".");
	}

	for (size_t i = 0; !err && i < slowest->nr_findings; i++)
		err = print_finding(slowest, &slowest->findings[i]);
	for (size_t i = 0; !err && i < min(slowest->nr_tails, slowest->options.nr_wanted); i++)
		err = print_tail(&slowest->tails[i]);
	return err;
}
