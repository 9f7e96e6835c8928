// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>

#include "../debug.h"
#include "../evsel.h"
#include "../evsel_config.h"
#include "../off_cpu.h"
#include "../record.h"
#include "attr.h"
#include "record/host.h"

u16 clock_attr__parse_term(const char *list, char **error)
{
	char message[256];
	u64 mask;

	if (!clk__parse_list(list, CLK_SYSTEM_MASK | CLK_AUX_MASK, &mask, message, sizeof(message)))
		return mask;

	if (error)
		*error = strdup(message);
	return 0;
}

/* The clocks that the term and -k ask for. With them, PEBS samples get true times. */
static u16 wanted_clocks(struct evsel *evsel, const struct record_opts *opts)
{
	struct evsel_config_term *term = evsel__get_config_term(evsel, CLOCKS);
	bool has_clockid = opts->use_clockid || opts->clockid_on_output;
	enum clk clk = has_clockid ? clk__from_clockid(opts->clockid) : CLK_NONE;
	u16 mask = term ? term->val.clocks : 0;

	/* The kernel writes no samples for what goes to the AUX area. */
	if (evsel->needs_auxtrace_mmap || evsel->core.attr.aux_output)
		return mask;

	/* perf writes the samples of the off-CPU event itself. */
	if (opts->sample_perf_clock && clk != CLK_NONE && !evsel__is_dummy_event(evsel) &&
	    !evsel__name_is(evsel, OFFCPU_EVENT))
		mask |= CLK_BIT(CLK_PERF) | CLK_BIT(clk);
	return mask;
}

void clock_attr__config(struct evsel *evsel, const struct record_opts *opts)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	u16 wanted = wanted_clocks(evsel, opts);
	char names[128];

	if (!wanted)
		return;

	if (wanted & CLK_AUX_MASK & ~clock_host__aux_mask()) {
		pr_warning("%s: left out %s: %s.\n", evsel__name(evsel),
			   clk__list(wanted & CLK_AUX_MASK, names, sizeof(names)),
			   clock_host__why_no_aux());
		wanted &= ~CLK_AUX_MASK;
	}

	attr->sample_clocks = wanted & (clock_host__sample_mask() | CLK_AUX_MASK);
	if (!attr->sample_clocks)
		return;

	attr->sample_type |= PERF_SAMPLE_CLOCKS;
	if (wanted != attr->sample_clocks)
		pr_warning("%s: left out %s: reading this clocksource takes CAP_PERFMON.\n",
			   evsel__name(evsel),
			   clk__list(wanted & ~attr->sample_clocks, names, sizeof(names)));
}

enum clk clock_attr__time_clock(const struct perf_event_attr *attr)
{
	return attr->use_clockid ? clk__from_clockid(attr->clockid) : CLK_PERF;
}

struct perf_event_attr clock_attr__scrubbed(const struct perf_event_attr *attr)
{
	struct perf_event_attr copy = *attr;

	copy.sample_type &= ~PERF_SAMPLE_CLOCKS;
	copy.sample_clocks = 0;
	return copy;
}

void clock_attr__print_mask(char *buf, size_t size, u64 mask)
{
	size_t len = 0;

	for_each_clk(clk, mask)
		len += scnprintf(buf + len, size - len, "%s%s", len ? "|" : "", clk__name(clk));
}
