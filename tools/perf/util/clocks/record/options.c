// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/err.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>
#include <clocks/meta.h>
#include <clocks/parse.h>

#include "../../debug.h"
#include "../../record.h"
#include "generator.h"
#include "host.h"
#include "options.h"
#include "source.h"

#define MIN_PERIOD_NS		(100 * NSEC_PER_USEC)
#define MAX_PERIOD_NS		(3600 * (s64)NSEC_PER_SEC)

int clock_record_opts__parse_clocks(const struct option *opt, const char *arg, int unset)
{
	struct clock_record_opts *opts = opt->value;
	char error[256];
	u64 mask = 0;

	if (!unset && clk__parse_list(arg ?: "all", CLK_SYSTEM_MASK | CLK_AUX_MASK | CLK_PTP_MASK,
				      &mask, error, sizeof(error))) {
		pr_err("--clocks: %s\n", error);
		return -1;
	}

	opts->off = unset;
	opts->mask = unset ? 0 : opts->mask | mask;
	return 0;
}

int clock_record_opts__parse_period(const struct option *opt, const char *arg, int unset)
{
	struct clock_record_opts *opts = opt->value;
	const char *error = NULL;
	s64 ns = 0;

	if (!unset) {
		error = clock_parse__duration(arg, NSEC_PER_MSEC, &ns);
		if (!error && (ns < MIN_PERIOD_NS || ns > MAX_PERIOD_NS))
			error = "it must be from 100us to 3600s";
		opts->off = false;
	}
	if (error) {
		pr_err("--clocks-period %s: %s\n", arg, error);
		return -1;
	}

	opts->period_ns = ns;
	return 0;
}

int clock_record_opts__defer_clockid(const struct clock_record_opts *opts,
				     struct record_opts *record_opts)
{
	if (!record_opts->use_clockid)
		return 0;

	if (clk__from_clockid(record_opts->clockid) == CLK_NONE) {
		pr_err("-k %d: with a hardware trace the clock must be mono, mono_raw, realtime, boottime or tai.\n",
		       record_opts->clockid);
		return -EINVAL;
	}
	if (opts->off) {
		pr_err("-k with a hardware trace needs sync points, and they are off. Add --clocks.\n");
		return -EINVAL;
	}

	record_opts->use_clockid = false;
	record_opts->clockid_on_output = true;
	return 0;
}

void clock_record_opts__say_ptp_error(const char *what, enum clk clk, int err)
{
	char buf[STRERR_BUFSIZE];

	pr_err("%s /dev/%s: %s. See the PTP clocks and their permissions with 'ls -l /dev/ptp*'.\n",
	       what, clk__name(clk), str_error_r(-err, buf, sizeof(buf)));
}

static int check_generator(const char *spec)
{
	struct clock_generator *generator = clock_generator__open(spec);
	struct clock_pair pair;
	bool is_readable = generator && !clock_generator__read(generator, &pair);

	clock_generator__close(generator);
	return is_readable ? 0 : -EINVAL;
}

int clock_record_opts__check(const struct clock_record_opts *opts)
{
	if (opts->off && opts->generator) {
		pr_err("--clocks-generator needs sync points, and they are off. Add --clocks.\n");
		return -EINVAL;
	}

	if (opts->mask & CLK_AUX_MASK && !clock_host__aux_mask()) {
		pr_err("--clocks: cannot record auxiliary clocks: %s. If they follow a PTP clock, record its /dev/ptpN instead.\n",
		       clock_host__why_no_aux());
		return -EINVAL;
	}

	for_each_clk(clk, opts->mask & CLK_PTP_MASK) {
		struct clock_source_config config = { };
		struct clock_source *source = clock_source__open_ptp(&config, clk);

		if (IS_ERR(source)) {
			clock_record_opts__say_ptp_error("Cannot read", clk, PTR_ERR(source));
			return PTR_ERR(source);
		}
		source->close(source);
	}

	if (opts->generator)
		return check_generator(opts->generator);
	return 0;
}
