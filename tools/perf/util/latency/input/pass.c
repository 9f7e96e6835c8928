// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <linux/err.h>
#include <linux/string.h>

#include "util/callchain.h"
#include "util/debug.h"
#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/clocks/recording.h"
#include "pass.h"

/* In common_flags; the kernel's enum trace_flag_type. */
#define FLAG_HARDIRQ	0x08
#define FLAG_SOFTIRQ	0x10

int event_pass__open(struct event_pass *pass, const char *path, bool force)
{
	struct perf_session *session;

	*pass = (struct event_pass) { .data = { .path = path, .force = force } };
	perf_tool__init(&pass->tool, /*ordered_events=*/true);
	pass->tool.comm = perf_event__process_comm;
	pass->tool.fork = perf_event__process_fork;
	pass->tool.ordering_requires_timestamps = true;

	session = clock_session__open(&pass->data, &pass->tool);
	if (IS_ERR(session))
		return PTR_ERR(session);

	pass->session = session;
	return 0;
}

void event_pass__close(struct event_pass *pass)
{
	clock_session__close(pass->session);
	pass->session = NULL;
}

int event_pass__read_stacks(struct event_pass *pass, struct perf_tool *tool)
{
	struct perf_session *session = pass->session;
	int err;

	symbol_conf.use_callchain = true;
	callchain_param.order = ORDER_CALLEE;
	callchain_param_setup(evlist__combined_sample_type(session->evlist),
			      perf_env__arch(&session->header.env));

	tool->mmap		= perf_event__process_mmap;
	tool->mmap2		= perf_event__process_mmap2;
	tool->exit		= perf_event__process_exit;
	tool->namespaces	= perf_event__process_namespaces;
	tool->ksymbol		= perf_event__process_ksymbol;

	session->tool = tool;
	err = perf_session__process_events(session);
	session->tool = &pass->tool;

	if (err)
		pr_err("%s: cannot collect its stacks: %s.\n", session->data->path,
		       err == -ENOMEM ? "out of memory" : "the file is damaged");
	return err ? -1 : 0;
}

static enum event_role fitting_role(struct evsel *evsel)
{
	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT) {
		if (strstarts(evsel__name(evsel), "sched:sched_switch"))
			return ROLE_SWITCH;
		return strstarts(evsel__name(evsel), "sched:sched_waking") ? ROLE_WAKING :
									     ROLE_OTHER;
	}
	if (evsel__match(evsel, SOFTWARE, SW_CONTEXT_SWITCHES))
		return ROLE_SWITCH;
	if (evsel__is_clock(evsel) || strstr(evsel__name(evsel), "cycles"))
		return ROLE_CPU;
	return ROLE_OTHER;
}

enum event_role event_role__of(struct evsel *evsel)
{
	enum event_role role = fitting_role(evsel);
	struct evsel *earlier;

	/* A hybrid CPU has one cycles event for each kind of core. */
	if (role == ROLE_WAKING || (role == ROLE_CPU && evsel__is_hybrid(evsel)))
		return role;

	evlist__for_each_entry(evsel->evlist, earlier) {
		if (earlier == evsel)
			break;
		if (fitting_role(earlier) == role)
			return ROLE_OTHER;
	}
	return role;
}

#ifdef HAVE_LIBTRACEEVENT
static u64 field(struct evsel *evsel, struct perf_sample *sample, const char *name)
{
	if (!evsel->tp_format || !sample->raw_data)
		return 0;
	return strstarts(name, "common_") ? evsel__intval_common(evsel, sample, name) :
					    evsel__intval(evsel, sample, name);
}
#else
static u64 field(struct evsel *evsel __maybe_unused, struct perf_sample *sample __maybe_unused,
		 const char *name __maybe_unused)
{
	return 0;
}
#endif

s32 event_role__woken(struct evsel *evsel, struct perf_sample *sample)
{
	return field(evsel, sample, "pid");
}

s32 event_role__current(struct evsel *evsel, struct perf_sample *sample)
{
	return field(evsel, sample, "common_pid");
}

enum event_context event_role__context(struct evsel *evsel, struct perf_sample *sample)
{
	u64 flags = field(evsel, sample, "common_flags");

	return flags & FLAG_HARDIRQ ? CONTEXT_HARDIRQ :
	       flags & FLAG_SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_THREAD;
}
