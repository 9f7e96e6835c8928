// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests that feed made-up PEBS records to the driver's drain functions
 * and read the samples from a ring buffer. They stand in for the PMU, so they
 * run only on a machine that has none.
 *
 * Each record gets the TSC value of a clock snapshot, which is then the truth
 * that its sample is held against.
 */
#include <kunit/clock_snapshot.h>
#include <kunit/test.h>
#include <linux/clocksource_ids.h>
#include <linux/delay.h>
#include <linux/perf_event.h>

#include <asm/intel_ds.h>
#include <asm/tsc.h>

#include "../../../../kernel/events/internal.h"
#include "../../../../kernel/time/clock_snapshot_internal.h"
#include "../perf_event.h"
#include "pebs_clocks.h"

#define MAX_RECORDS	24
#define FIRST_IP	0x401000
#define STEP_NS		(11LL * NSEC_PER_SEC + 321)
#define ALL_CLOCKS	(BIT(PERF_CLOCK_MAX) - 1)

/* The size of a record and the places of its fields, in u64s, from the SDM. */
struct format {
	const char	*name;
	unsigned int	number, size, ip, status, tsc;
	void		(*drain)(struct pt_regs *iregs, struct perf_sample_data *data);
};

static const struct format formats[] = {
	{ "format 3", 3, 25, 22, 18, 24, intel_pmu_drain_pebs_nhm },
	{ "format 4", 4,  4,  1,  2,  3, intel_pmu_drain_pebs_icl },
};

KUNIT_ARRAY_PARAM_DESC(formats, formats, name);

struct sample {
	struct perf_event_header	header;
	u64				ip, time;
	u64				info, sync, value[PERF_CLOCK_MAX];
};

struct rig {
	const struct format	*format;
	struct x86_pmu		real_pmu;
	struct perf_event	*event;
	struct perf_buffer	*rb;
	struct debug_store	ds;
	u64			records[MAX_RECORDS * 25];
	struct clock_snapshot	truth[MAX_RECORDS];
	unsigned int		nr_records, sample_size;
};

static u64 no_update(struct perf_event *event)
{
	return 0;
}

static int no_set_period(struct perf_event *event)
{
	return 1;
}

static void close_event(struct rig *rig)
{
	if (rig->event) {
		rig->event->rb = NULL;
		perf_event_release_kernel(rig->event);
	}
	if (rig->rb)
		rb_free(rig->rb);
	rig->event = NULL;
	rig->rb = NULL;
}

/* @clocks is all or none, and @clockid is negative for the perf clock. */
static void open_event(struct kunit *test, u16 clocks, int clockid)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_IP | PERF_SAMPLE_TIME |
				  (clocks ? PERF_SAMPLE_CLOCKS : 0),
		.sample_clocks	= clocks,
		.use_clockid	= clockid >= 0,
		.clockid	= max(clockid, 0),
		.precise_ip	= 2,
		.disabled	= 1,
	};
	struct rig *rig = test->priv;
	struct perf_event *event;

	close_event(rig);
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	rig->event = event;
	event->hw.flags = PERF_X86_EVENT_LARGE_PEBS;

	/* Only the system call sizes an event's samples. */
	rig->sample_size = clocks ? sizeof(struct sample) : offsetof(struct sample, info);
	event->header_size = rig->sample_size - sizeof(struct perf_event_header);

	rig->rb = rb_alloc(1, 0, -1, RING_BUFFER_WRITABLE);
	KUNIT_ASSERT_NOT_NULL(test, rig->rb);
	event->rb = rig->rb;
}

static u64 *add_record(struct rig *rig)
{
	const struct format *format = rig->format;
	u64 *record = rig->records + rig->nr_records * format->size;

	rig->truth[rig->nr_records] = clock_test_take();
	if (format->number >= 4)
		record[0] = (u64)format->size * sizeof(u64) << 48;
	record[format->ip] = FIRST_IP + rig->nr_records;
	record[format->status] = BIT(0);
	record[format->tsc] = rig->truth[rig->nr_records++].cycles;
	return record;
}

/* Ticks update the timekeeper between the records. */
static void add_records(struct rig *rig, int count, unsigned int ms)
{
	while (count--) {
		add_record(rig);
		msleep(ms);
	}
}

static const struct sample *sample_at(struct rig *rig, unsigned int index)
{
	return rig->rb->data_pages[0] + index * rig->sample_size;
}

static void drain(struct kunit *test)
{
	struct rig *rig = test->priv;
	size_t size = rig->format->size * sizeof(u64);
	struct perf_sample_data data;
	struct cpu_hw_events *cpuc;
	struct pt_regs regs = { };

	rig->ds.pebs_buffer_base = (unsigned long)rig->records;
	rig->ds.pebs_index = rig->ds.pebs_buffer_base + rig->nr_records * size;

	scoped_guard(irqsave) {
		cpuc = this_cpu_ptr(&cpu_hw_events);
		cpuc->ds = &rig->ds;
		cpuc->events[0] = rig->event;
		cpuc->pebs_enabled = BIT(0);
		cpuc->pebs_record_size = size;

		rig->format->drain(&regs, &data);

		cpuc->ds = NULL;
		cpuc->events[0] = NULL;
		cpuc->pebs_enabled = 0;
		cpuc->pebs_record_size = 0;
	}

	KUNIT_ASSERT_PTR_EQ(test, (void *)sample_at(rig, rig->nr_records),
			    rig->rb->data_pages[0] + local_read(&rig->rb->head));
	for (unsigned int i = 0; i < rig->nr_records; i++)
		KUNIT_ASSERT_EQ(test, sample_at(rig, i)->ip, FIRST_IP + i);
}

static u64 distance(u64 a, u64 b)
{
	return abs((s64)(a - b));
}

/* Return the bound of the steered clocks. */
static u64 expect_converted(struct kunit *test, unsigned int index)
{
	struct rig *rig = test->priv;
	const struct clock_snapshot *truth = &rig->truth[index];
	const struct sample *sample = sample_at(rig, index);
	const u64 *value = sample->value;
	u64 mono = value[PERF_CLOCK_MONOTONIC], bound = PERF_CLOCKS_SKEW(sample->sync);

	KUNIT_EXPECT_EQ(test, PERF_CLOCKS_FLAGS(sample->info), PERF_CLOCKS_FLAG_EARLIER);
	KUNIT_EXPECT_EQ(test, PERF_CLOCKS_GENERATION(sample->sync), truth->generation);
	KUNIT_EXPECT_EQ(test, value[PERF_CLOCK_COUNTER], truth->cycles);
	KUNIT_EXPECT_LE(test, distance(value[PERF_CLOCK_PERF], truth->local_ns), 1);
	KUNIT_EXPECT_EQ(test, sample->time, value[PERF_CLOCK_PERF]);
	KUNIT_EXPECT_LE(test, distance(value[PERF_CLOCK_MONOTONIC_RAW], truth->raw_ns), 1);

	KUNIT_EXPECT_LE(test, distance(mono, truth->mono_ns), bound);
	KUNIT_EXPECT_EQ(test, value[PERF_CLOCK_REALTIME], mono + truth->offs_real);
	KUNIT_EXPECT_EQ(test, value[PERF_CLOCK_BOOTTIME], mono + truth->offs_boot);
	KUNIT_EXPECT_EQ(test, value[PERF_CLOCK_TAI], mono + truth->offs_tai);
	return bound;
}

static void expect_all_converted(struct kunit *test)
{
	struct rig *rig = test->priv;

	for (unsigned int i = 0; i < rig->nr_records; i++)
		expect_converted(test, i);
}

static void late_records_keep_their_time(struct kunit *test)
{
	struct rig *rig = test->priv;
	u64 age_ns, oldest, newest;

	open_event(test, ALL_CLOCKS, -1);
	add_records(rig, MAX_RECORDS - 1, 20);
	add_record(rig);
	drain(test);
	age_ns = clock_test_take().raw_ns - rig->truth[0].raw_ns;
	expect_all_converted(test);

	/* The bound grows with the age, as fast as the dither and no faster. */
	oldest = expect_converted(test, 0);
	newest = expect_converted(test, MAX_RECORDS - 1);
	KUNIT_EXPECT_GT(test, oldest, newest);
	KUNIT_EXPECT_LE(test, oldest, div_u64(age_ns * rig->truth[0].dither_ppb, NSEC_PER_SEC) + 4);
	kunit_info(test, "%llu ms old: mono off by %llu ns, bound %llu ns\n",
		   div_u64(age_ns, NSEC_PER_MSEC),
		   distance(sample_at(rig, 0)->value[PERF_CLOCK_MONOTONIC], rig->truth[0].mono_ns),
		   oldest);
}

static void records_cross_steps_and_slews(struct kunit *test)
{
	struct rig *rig = test->priv;

	clock_test_need_disturb(test);
	open_event(test, ALL_CLOCKS, -1);
	add_records(rig, 4, 10);
	clock_test_step(STEP_NS);
	add_records(rig, 4, 10);
	clock_test_set_frequency(400);
	add_records(rig, 4, 10);
	clock_test_step(-STEP_NS);
	add_records(rig, 4, 10);
	clock_test_set_frequency(0);
	add_records(rig, 4, 10);
	drain(test);

	KUNIT_EXPECT_GE(test, rig->truth[19].generation - rig->truth[0].generation, 4);
	expect_all_converted(test);
}

static void record_from_before_the_log_is_flagged(struct kunit *test)
{
	struct rig *rig = test->priv;
	const struct sample *sample;

	clock_test_need_disturb(test);
	open_event(test, ALL_CLOCKS, -1);
	add_record(rig);
	for (int i = 0; i < CLOCK_BREAK_LOG_SIZE + 2; i++)
		clock_test_step(i & 1 ? -STEP_NS : STEP_NS);
	add_record(rig);
	drain(test);

	sample = sample_at(rig, 0);
	KUNIT_EXPECT_EQ(test, PERF_CLOCKS_FLAGS(sample->info),
			PERF_CLOCKS_FLAG_UNCONVERTED | PERF_CLOCKS_FLAG_UNAVAILABLE);
	KUNIT_EXPECT_LE(test, distance(sample->value[PERF_CLOCK_PERF], rig->truth[0].local_ns), 1);
	KUNIT_EXPECT_EQ(test, sample->value[PERF_CLOCK_COUNTER], rig->truth[0].cycles);
	for (int id = PERF_CLOCK_REALTIME; id <= PERF_CLOCK_TAI; id++)
		KUNIT_EXPECT_EQ(test, sample->value[id], 0);
	expect_converted(test, 1);
}

static void record_from_before_a_reset_has_no_bound(struct kunit *test)
{
	struct rig *rig = test->priv;

	open_event(test, ALL_CLOCKS, -1);
	add_record(rig)[rig->format->tsc] += 1000000ULL * tsc_khz;
	drain(test);

	KUNIT_EXPECT_EQ(test, PERF_CLOCKS_FLAGS(sample_at(rig, 0)->info), PERF_CLOCKS_FLAG_EARLIER);
	KUNIT_EXPECT_EQ(test, PERF_CLOCKS_SKEW(sample_at(rig, 0)->sync), PERF_CLOCKS_SKEW_UNKNOWN);
}

/* As the BTS driver writes its samples. */
static void sample_without_a_stamp_has_no_bound(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct perf_output_handle handle;
	struct perf_event_header header;
	struct perf_sample_data data;
	struct pt_regs regs = { };
	u64 before_ns = ktime_get_raw_ns();

	open_event(test, ALL_CLOCKS, -1);
	perf_sample_data_init(&data, 0, 1);
	perf_prepare_sample(&data, rig->event, &regs);
	perf_prepare_header(&header, &data, rig->event, &regs);
	KUNIT_ASSERT_EQ(test, perf_output_begin(&handle, &data, rig->event, header.size), 0);
	perf_output_sample(&handle, &header, &data, rig->event);
	perf_output_end(&handle);

	KUNIT_EXPECT_EQ(test, PERF_CLOCKS_FLAGS(sample_at(rig, 0)->info), PERF_CLOCKS_FLAG_EARLIER);
	KUNIT_EXPECT_EQ(test, PERF_CLOCKS_SKEW(sample_at(rig, 0)->sync), PERF_CLOCKS_SKEW_UNKNOWN);
	KUNIT_EXPECT_GE(test, sample_at(rig, 0)->value[PERF_CLOCK_MONOTONIC_RAW], before_ns);
}

static void time_is_the_clockid_of_the_record(struct kunit *test)
{
	struct rig *rig = test->priv;

	open_event(test, ALL_CLOCKS, CLOCK_MONOTONIC_RAW);
	add_records(rig, 8, 10);
	drain(test);

	for (unsigned int i = 0; i < rig->nr_records; i++)
		KUNIT_EXPECT_LE(test, distance(sample_at(rig, i)->time, rig->truth[i].raw_ns), 1);
}

/* Without the payload, nothing could say that a converted time is an estimate. */
static void clockid_alone_has_the_time_of_the_drain(struct kunit *test)
{
	struct rig *rig = test->priv;
	u64 before_ns;

	open_event(test, 0, CLOCK_MONOTONIC_RAW);
	/* Only the system call sets an event's clock. */
	rig->event->clock = ktime_get_raw_fast_ns;
	KUNIT_EXPECT_FALSE(test, rig->event->clocks.holds_snapshot);
	add_records(rig, 1, 10);
	before_ns = ktime_get_raw_ns();
	drain(test);

	KUNIT_EXPECT_GE(test, sample_at(rig, 0)->time, before_ns);
}

static bool stays_large(struct kunit *test, u16 clocks, int clockid)
{
	struct rig *rig = test->priv;

	open_event(test, clocks, clockid);
	return !(rig->event->attr.sample_type & ~intel_pmu_large_pebs_flags(rig->event));
}

static void large_pebs_stays_on(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, stays_large(test, ALL_CLOCKS, -1));
	KUNIT_EXPECT_TRUE(test, stays_large(test, ALL_CLOCKS, CLOCK_MONOTONIC));

	/* Large PEBS takes rdpmc away, so an event that did not ask does not get it. */
	KUNIT_EXPECT_FALSE(test, stays_large(test, 0, CLOCK_MONOTONIC_RAW));
	KUNIT_EXPECT_FALSE(test, stays_large(test, 0, CLOCK_MONOTONIC));

	/* Before format 3, a record has no TSC value. */
	x86_pmu.large_pebs_flags = LARGE_PEBS_FLAGS;
	KUNIT_EXPECT_FALSE(test, stays_large(test, ALL_CLOCKS, -1));
}

static int test_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	if (x86_pmu.handle_irq)
		kunit_skip(test, "the PMU is real");

	clock_snapshot_get();
	if (clock_test_take().skew_ns) {
		clock_snapshot_put();
		kunit_skip(test, "the TSC is not the clocksource, or not stable");
	}

	test->priv = rig;
	rig->format = test->param_value ?: formats;
	rig->real_pmu = x86_pmu;

	x86_pmu.pebs_active = 1;
	x86_pmu.pebs_events_mask = BIT(0);
	x86_pmu.pebs_record_size = rig->format->size * sizeof(u64);
	x86_pmu.intel_cap.pebs_format = rig->format->number;
	x86_pmu.large_pebs_flags = LARGE_PEBS_FLAGS | PERF_SAMPLE_TIME;
	static_call_update(x86_pmu_update, no_update);
	static_call_update(x86_pmu_set_period, no_set_period);
	return 0;
}

static void test_exit(struct kunit *test)
{
	struct rig *rig = test->priv;

	if (!rig)
		return;

	close_event(rig);
	x86_pmu = rig->real_pmu;
	static_call_update(x86_pmu_update, x86_pmu.update);
	static_call_update(x86_pmu_set_period, x86_pmu.set_period);
	clock_snapshot_put();
}

/* The clocksource settles when the TSC has been calibrated once more. */
static int suite_init(struct kunit_suite *suite)
{
	clock_snapshot_get();
	for (int i = 0; i < 50 && clock_test_take().cs_id != CSID_X86_TSC; i++)
		msleep(100);
	clock_snapshot_put();
	return 0;
}

static struct kunit_case pebs_clocks_cases[] = {
	KUNIT_CASE_PARAM(late_records_keep_their_time, formats_gen_params),
	KUNIT_CASE_PARAM(records_cross_steps_and_slews, formats_gen_params),
	KUNIT_CASE_PARAM(record_from_before_the_log_is_flagged, formats_gen_params),
	KUNIT_CASE_PARAM(record_from_before_a_reset_has_no_bound, formats_gen_params),
	KUNIT_CASE_PARAM(time_is_the_clockid_of_the_record, formats_gen_params),
	KUNIT_CASE_PARAM(clockid_alone_has_the_time_of_the_drain, formats_gen_params),
	KUNIT_CASE(sample_without_a_stamp_has_no_bound),
	KUNIT_CASE(large_pebs_stays_on),
	{}
};

static struct kunit_suite pebs_clocks_suite = {
	.name		= "clock_snapshot_pebs",
	.suite_init	= suite_init,
	.init		= test_init,
	.exit		= test_exit,
	.test_cases	= pebs_clocks_cases,
};

kunit_test_suite(pebs_clocks_suite);
