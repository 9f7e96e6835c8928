// SPDX-License-Identifier: GPL-2.0
/* A root cause in one sentence, and the notes that go with an answer. */
#include <inttypes.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "slowest.h"

const struct note_text slowest_notes[NOTE_NR] = {
	[NOTE_NO_SWITCHES] = {
		"no_switches",
		"The recording has no context switches, so time cannot be split. Record with 'perf clocks record'.",
	},
	[NOTE_NO_CPU_SAMPLES] = {
		"no_cpu_samples",
		"The recording has no cpu-clock or cycles samples. Record with 'perf clocks record'.",
	},
	[NOTE_NO_BLOCKED_STACKS] = {
		"no_blocked_stacks",
		"The recording has no stacks of waits. Run 'perf clocks record' as root, or with kernel.perf_event_paranoid at 1.",
	},
	[NOTE_NO_WAKERS] = {
		"no_wakers",
		"The recording has no wake-ups: wakers are unknown, and blocked time includes the wait for a CPU after one. Run 'perf clocks record' as root.",
	},
	[NOTE_NO_ORDINARY] = {
		"no_ordinary",
		"There are too few requests on known threads to say what is ordinary. Log the fast ones too.",
	},
	[NOTE_ORDINARY_COARSE] = {
		"ordinary_coarse",
		"Ordinary requests are too short for the log's digits, so their split is an estimate.",
	},
	[NOTE_ORDINARY_SUMMED] = {
		"ordinary_summed",
		"Ordinary requests are too short to be split, since the short waits of busy threads were summed. Record with --every-switch for that.",
	},
	[NOTE_REBUILT] = {
		"rebuilt",
		"A file was rebuilt after the recording, so its functions have no names. Put the recorded build back, or add it with 'perf buildid-cache -a'.",
	},
	[NOTE_NOT_RECORDED] = {
		"not_recorded",
		"Its thread is not in the recording. Record its process with -p, or all with -a.",
	},
	[NOTE_NO_THREAD] = {
		"no_thread",
		"The line does not say which thread it was, and none is seen to fit its times. Log the tid.",
	},
	[NOTE_SEVERAL_THREADS] = {
		"several_threads",
		"The line does not say which thread it was, and several fit its times. Log the tid.",
	},
	[NOTE_GLOBAL] = {
		"global",
		"A span of 'perf clocks mark' has no thread. This is the main one of those that started and ended inside it, if any did.",
	},
	[NOTE_OTHER_NAME] = {
		"other_name",
		"The ordinary requests have another name, so it is not compared with them. Choose its own with --during.",
	},
	[NOTE_OFF_CPU] = {
		"off_cpu",
		"Its thread was not on a CPU at the stamp. If it wrote the line itself, check --events-clock and --events-stamped.",
	},
	[NOTE_WAKER_UNSEEN] = {
		"waker_unseen",
		"Its wake-up is not in the recording, so blocked time may include a wait for a CPU. Record with -a.",
	},
	[NOTE_COARSE] = {
		"coarse",
		"The log is too coarse: its span may be off by over a tenth of its length. Log times and durations with more digits.",
	},
	[NOTE_FEW_SAMPLES] = {
		"few_samples",
		"There are too few samples to be sure of the function. Record with a higher -F.",
	},
	[NOTE_IN_KERNEL] = {
		"in_kernel",
		"Only user space could be sampled, so its time in the kernel has no functions. Run 'perf clocks record' as root.",
	},
	[NOTE_PARTLY_RECORDED] = {
		"partly_recorded",
		"Part of it is not in the recording. Start recording earlier, or stop later.",
	},
	[NOTE_LOST] = {
		"lost",
		"Records from that time were lost or overwritten. Record with a larger -m, or with --call-graph fp.",
	},
	[NOTE_SUMMED] = {
		"summed",
		"Short waits of busy threads were summed. The totals are exact, but where those waits were is sampled, and time near the two ends is unknown. --every-switch keeps them all.",
	},
	[NOTE_GOROUTINES] = {
		"goroutines",
		"Goroutines share threads, and the recording shows a request's own only while it computes. Go's execution tracer shows where it waits.",
	},
	[NOTE_SHARED_LOOP] = {
		"shared_loop",
		"Its event loop had other requests in flight, and nothing shows which of them this work was for.",
	},
	[NOTE_JVM_NAMES] = {
		"jvm_names",
		"Java methods have no names. Run 'jcmd PID Compiler.perfmap' before the JVM exits, or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.",
	},
	[NOTE_NODE_NAMES] = {
		"node_names",
		"JavaScript functions have no names. Start node with --perf-basic-prof.",
	},
	[NOTE_PYTHON_NAMES] = {
		"python_names",
		"Python functions have no names. Start Python 3.12 or later with -X perf.",
	},
};

static void put_thread(FILE *out, const struct model_thread *thread, s64 time)
{
	char text[TEXT_MAX];

	fputs(text__thread(text, thread, time), out);
}

static void put_activity(FILE *out, const struct cause *cause)
{
	static const char * const words[STEP_NR][2] = {
		[STEP_RUNNING] = { "was running", "" },
		[STEP_RUNNABLE] = { "was waiting for a CPU", "" },
		[STEP_TIMER] = { "was waiting", " until a timer expired" },
		[STEP_DISK] = { "was waiting for a disk", "" },
		[STEP_NETWORK] = { "was waiting for the network", "" },
		[STEP_INTERRUPT] = { "was waiting for an interrupt", "" },
		[STEP_BLOCKED] = { "was blocked", ", and what woke it was not recorded" },
		[STEP_EVENTS] = { "was waiting for events", ", perhaps those of other requests" },
	};

	if (cause->is_own)
		fputs("its thread", out);
	else
		put_thread(out, cause->thread, cause->end);
	if (cause->nr_threads > 1)
		fprintf(out, ", like %zu more of its process,", cause->nr_threads - 1);

	if (cause->quota)
		fprintf(out,
			" was throttled by the quota of cgroup %s, %" PRIu64
			" us in every %" PRIu64,
			cause->quota->path, cause->quota->quota_ns / 1000,
			cause->quota->period_ns / 1000);
	else
		fprintf(out, " %s", words[cause->kind][0]);
	if (cause->function == function_in_kernel)
		fputs(" in the kernel, where it was not sampled", out);
	else if (cause->function)
		fprintf(out, " in %s", cause->function);

	if (!cause->is_summed || cause->kind != STEP_BLOCKED) {
		fputs(words[cause->kind][1], out);
		return;
	}
	fputs(cause->waker ? ", in many short waits for " : ", in many short waits", out);
	if (cause->waker)
		put_thread(out, cause->waker, cause->end);
}

static void put_rivals(FILE *out, const struct cause *cause)
{
	char text[TEXT_MAX];
	u64 named_ns = 0;

	if (cause->kind == STEP_RUNNABLE && !cause->nr_rivals && !cause->quota)
		fputs(cause->is_summed || cause->has_summed_rivals ?
		      ", and which threads had it is not known" :
		      ", which no recorded thread had (-a records them all)", out);

	for (size_t i = 0; i < cause->nr_rivals; i++) {
		const struct rival *rival = &cause->rivals[i];

		fputs(i ? " and " : cause->quota ? ", which was used up by " :
		      cause->kind == STEP_DISK ? ", as was " : ", which was taken by ", out);
		put_thread(out, rival->thread, cause->end);
		if (rival->function)
			fprintf(out, " in %s", rival->function);
		fprintf(out, " (%s)", text__ms(text, rival->ns));
		named_ns += rival->ns;
	}
	if (named_ns && 2 * named_ns < cause->ns && cause->has_summed_rivals)
		fputs(", but mostly by threads that are not known", out);
}

static void put_rule(FILE *out, const struct cause *cause)
{
	if (cause->rule && cause->rule->words)
		fprintf(out, "of %s: ", cause->rule->words);
}

static void put_foreign(FILE *out, const struct foreign_work *foreign)
{
	char subject[SPAN_SUBJECT_MAX];

	if (!foreign->span) {
		fputs("it was queued behind earlier work, for which ", out);
		return;
	}

	fprintf(out, "it was %s another request, %s:%" PRIu64,
		foreign->is_queue ? "queued behind" : "held up by", foreign->span->source,
		foreign->span->line);
	if (span__subject(foreign->span, subject) != SUBJECT_NONE)
		fprintf(out, " (%.60s)", subject);
	fputs(", for which ", out);
}

static void put_unknown(FILE *out, const struct verdict *verdict)
{
	const struct kept_span *request = verdict->request;
	char text[TEXT_MAX];

	if (!request->owner.thread)
		fputs("its thread is not known, the cause is unknown", out);
	else if (!span__can_be_judged(request->span))
		fputs("its times are too coarse, the cause is unknown", out);
	else
		fprintf(out, "%s of its path is not in the recording, the cause is unknown",
			text__ms(text, verdict->cause.unknown_ns));
}

static void put_because(FILE *out, const struct verdict *verdict)
{
	const struct cause *cause = &verdict->cause;
	char text[TEXT_MAX];

	fputs("because ", out);
	if (verdict->is_foreign)
		put_foreign(out, &verdict->foreign);
	if (cause->kind == STEP_UNKNOWN) {
		if (verdict->is_foreign)
			fputs("the cause is unknown", out);
		else
			put_unknown(out, verdict);
		return;
	}

	if (verdict->may_be_others)
		fprintf(out, "its thread also serves other %s, the cause is unknown; ",
			verdict->notes & BIT(NOTE_GOROUTINES) ? "goroutines" : "requests");
	else if (!verdict->is_foreign && cause->kind != STEP_OUTSIDE)
		put_rule(out, cause);

	if (cause->kind == STEP_OUTSIDE) {
		fputs(verdict->is_foreign || verdict->may_be_others ? "its thread waited for " :
								      "of ",
		      out);
		put_thread(out, cause->thread, cause->end);
		fprintf(out, ", which is not in the recording (%s; add -p %d, or record with -a)",
			text__ms(text, cause->ns), cause->thread->pid);
	} else {
		put_activity(out, cause);
		fprintf(out, " (%s%s",
			(cause->kind == STEP_RUNNING && cause->function) ||
			(cause->is_summed && cause->kind != STEP_RUNNABLE) ? "about " : "",
			text__ms(text, cause->ns));
		if (cause->caller)
			fprintf(out, ", of %s in its caller %s", text__ms(text, cause->caller_ns),
				cause->caller);
		fputc(')', out);
		put_rivals(out, cause);
	}

	for (size_t i = cause->nr_links; i--;) {
		fputs(i + 1 == cause->nr_links ? ", holding up " : ", which held up ", out);
		if (i)
			put_thread(out, cause->links[i].thread, cause->end);
		else
			fputs(verdict->is_foreign ? "that request" :
			      verdict->request->span->source ? "this request" : "this thread", out);
	}
}

char *verdict__because(const struct verdict *verdict)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out)
		put_because(out, verdict);
	if (out && fclose(out))
		zfree(&text);
	return text;
}

static void put_headline(FILE *out, const struct finding *finding)
{
	const struct verdict *verdict = &finding->verdict;
	char text[TEXT_MAX];

	if (verdict->is_foreign) {
		fprintf(out, "%s (%s)", verdict->foreign.is_queue ? "queued" : "held up",
			text__ms(text, verdict->foreign.end - verdict->foreign.start));
		return;
	}
	if (verdict->state == STATE_UNKNOWN) {
		fputs("cause unknown", out);
		return;
	}

	fputs(verdict->state == STATE_RUNNABLE ? "waiting for a CPU" : text__state(verdict->state),
	      out);
	if (verdict->function == function_in_kernel)
		fputs(" in the kernel, not sampled", out);
	else if (verdict->function)
		fprintf(out, " in %s", verdict->function);
	if (!verdict->function_ns)
		return;

	fputs(" (", out);
	if (verdict->nr_samples)
		fprintf(out, "%" PRIu64 " of %" PRIu64 " samples, about ", verdict->nr_samples,
			max(verdict->nr_samples, verdict->profile.stacks[STATE_RUNNING].count));
	fputs(text__ms(text, verdict->function_ns), out);
	if (finding->has_ordinary)
		fprintf(out, "; ordinarily %s", text__ms(text, finding->ordinary_ns));
	fputc(')', out);
}

char *finding__headline(const struct finding *finding)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out)
		put_headline(out, finding);
	if (out && fclose(out))
		zfree(&text);
	return text;
}

char *cause__describe(const struct cause *cause, bool is_foreign)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;

	if (cause->kind == STEP_UNKNOWN) {
		fputs("other or unknown causes", out);
	} else if (cause->kind == STEP_OUTSIDE) {
		put_thread(out, cause->thread, cause->end);
		fputs(", which is not in the recording", out);
	} else {
		if (is_foreign)
			fputs("another request, for which ", out);
		else if (cause->rule && cause->rule->words)
			fprintf(out, "%s: ", cause->rule->words);
		put_activity(out, cause);
	}
	if (fclose(out))
		zfree(&text);
	return text;
}
