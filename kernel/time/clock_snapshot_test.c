// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for clock snapshots.
 *
 * Most of them set the system clock, and run only with
 * clock_snapshot_test.disturb=1. Use that in a virtual machine.
 */
#include <kunit/clock_snapshot.h>
#include <kunit/test.h>
#include <linux/clocksource.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/moduleparam.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/timex.h>

#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#include "clock_snapshot_internal.h"
#include "timekeeping.h"
#include "timekeeping_internal.h"

static bool disturb;
module_param(disturb, bool, 0);
MODULE_PARM_DESC(disturb, "Run the tests that step and slew the system clock");

static bool sabotage;
module_param(sabotage, bool, 0);
MODULE_PARM_DESC(sabotage, "Send readers to the copy that is being written: the tests must fail");

#define STEP_NS		(7LL * NSEC_PER_SEC + 123)
#define SLIP_NS		(500LL * NSEC_PER_MSEC)
#define STRESS_MS	2000
#define STALL_MS	20
/* More reads than a narrowest snapshot takes, so that it meets one stall at most. */
#define STALL_EVERY	7

/* Keeps the core timekeeper from changing. */
DEFINE_LOCK_GUARD_0(no_updates, _T->flags = timekeeper_lock_irqsave(),
		    timekeeper_unlock_irqrestore(_T->flags), unsigned long flags)

/* Sources of snapshots. Each has its own record on each CPU, so none nests. */
enum context { IN_TASK, IN_IRQ, IN_NMI, IN_UPDATE, NR_CONTEXTS };

static DEFINE_PER_CPU(struct clock_snapshot, last_seen[NR_CONTEXTS]);
static atomic_t nr_taken[NR_CONTEXTS];
static atomic_t nr_torn;
static struct clock_snapshot first;

struct clock_snapshot clock_test_take(void)
{
	struct clock_snapshot snap;

	guard(preempt)();
	clock_snapshot_take(&snap);
	return snap;
}

void clock_test_step(s64 ns)
{
	struct timespec64 ts = ns_to_timespec64(ktime_get_real_ns() + ns);

	do_settimeofday64(&ts);
}

void clock_test_set_frequency(long ppm)
{
	struct __kernel_timex tx = { .modes = ADJ_FREQUENCY, .freq = ppm * 65536 };

	do_adjtimex(&tx);
}

static void set_tai_offset(long seconds)
{
	struct __kernel_timex tx = { .modes = ADJ_TAI, .constant = seconds };

	do_adjtimex(&tx);
}

/* Could @snap be a mix of two updates, given the last one from its source? */
static bool is_torn(const struct clock_snapshot *snap, const struct clock_snapshot *last)
{
	s64 raw = snap->raw_ns - last->raw_ns, mono = snap->mono_ns - last->mono_ns;

	if (snap->offs_boot != first.offs_boot ||
	    snap->offs_tai - snap->offs_real != first.offs_tai - first.offs_real)
		return true;
	if (snap->generation == last->generation && snap->offs_real != last->offs_real)
		return true;

	/* Slews stay below 1/1000. A stalled update can add 1/1000 of the stall. */
	return raw < 0 || abs(mono - raw) > (raw >> 9) + NSEC_PER_MSEC;
}

static void check_snapshot(enum context context)
{
	struct clock_snapshot *last = this_cpu_ptr(&last_seen[context]);
	struct clock_snapshot snap;

	clock_snapshot_take(&snap);
	atomic_inc(&nr_taken[context]);
	if (is_torn(&snap, last))
		atomic_inc(&nr_torn);
	else
		*last = snap;
}

#ifdef CONFIG_X86_LOCAL_APIC
static DEFINE_PER_CPU(int, nmi_wanted);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	int context = this_cpu_read(nmi_wanted);

	if (!context)
		return NMI_DONE;

	check_snapshot(context);
	this_cpu_write(nmi_wanted, 0);
	return NMI_HANDLED;
}

static void check_from_nmi(enum context context)
{
	guard(irqsave)();

	this_cpu_write(nmi_wanted, context);
	__apic_send_IPI(smp_processor_id(), NMI_VECTOR);
	while (this_cpu_read(nmi_wanted))
		cpu_relax();
}

static int claim_nmi(void)
{
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, "clock_snapshot_test");
}

static void release_nmi(void)
{
	unregister_nmi_handler(NMI_LOCAL, "clock_snapshot_test");
}
#else
/* Without NMIs, a nested call still interrupts the writer. */
static void check_from_nmi(enum context context)
{
	guard(irqsave)();
	check_snapshot(context);
}

static int claim_nmi(void) { return 0; }
static void release_nmi(void) { }
#endif

/* Leave the copy half written for as long as an NMI takes. */
static void interrupt_update(struct clock_latch *latch, int index)
{
	struct clock_lines *lines = &latch->lines[index];

	lines->fixed.offs_real += STEP_NS;
	if (sabotage)
		raw_write_seqcount_latch(&latch->seq);

	check_from_nmi(IN_UPDATE);

	if (sabotage)
		raw_write_seqcount_latch(&latch->seq);
	lines->fixed.offs_real -= STEP_NS;
}

void clock_test_need_disturb(struct kunit *test)
{
	if (!disturb)
		kunit_skip(test, "sets the clock; needs clock_snapshot_test.disturb=1");
}

/* The first break since @generation that has @cause. */
static struct clock_break break_since(struct kunit *test, u32 generation, unsigned int cause)
{
	struct clock_break brk;

	do {
		KUNIT_ASSERT_NE(test, generation, clock_snapshot_generation());
		KUNIT_ASSERT_TRUE(test, clock_snapshot_find_break(&generation, &brk));
	} while (!(brk.causes & cause));

	KUNIT_EXPECT_EQ(test, brk.before.generation + 1, brk.after.generation);
	KUNIT_EXPECT_LE(test, brk.before.raw_ns, brk.after.raw_ns);
	return brk;
}

static void clocks_match_their_accessors(struct kunit *test)
{
	static u64 (* const accessors[])(void) = {
		local_clock, ktime_get_raw_ns, ktime_get_ns, ktime_get_real_ns,
		ktime_get_boottime_ns, ktime_get_clocktai_ns,
	};

	for (int i = 0; i < 6000; i++) {
		int clock = i % ARRAY_SIZE(accessors);
		struct clock_snapshot snap;
		u64 before, after;

		scoped_guard(preempt) {
			before = accessors[clock]();
			clock_snapshot_take(&snap);
			after = accessors[clock]();
		}

		const u64 values[] = {
			snap.local_ns, snap.raw_ns, snap.mono_ns, snap.mono_ns + snap.offs_real,
			snap.mono_ns + snap.offs_boot, snap.mono_ns + snap.offs_tai,
		};

		KUNIT_ASSERT_LE(test, before, values[clock]);
		KUNIT_ASSERT_LE(test, values[clock], after);
	}
}

/* A peek takes the short way, in 64 bits. It must come to the same nanosecond. */
static void a_peek_is_exact(struct kunit *test)
{
	int nr_peeks = 0;

	if (first.skew_ns)
		kunit_skip(test, "needs one counter for all clocks");

	for (int i = 0; i < 1000; i++) {
		struct clock_snapshot snap = { };
		const struct clock_fixed *fixed;
		struct clock_lines lines;
		unsigned int seq;
		bool peeked;
		u64 delta;

		scoped_guard(no_updates) {
			peeked = clock_snapshot_peek(&snap, &fixed, &seq);
			peeked &= !clock_snapshot_peek_failed(seq);
			lines = clock_latch.lines[0];
		}
		usleep_range(20, 40);
		if (!peeked)
			continue;

		nr_peeks++;
		delta = (snap.cycles - lines.arch.base_cycles) & lines.mask;
		KUNIT_ASSERT_EQ(test, snap.local_ns - lines.arch.base_ns,
				mul_u64_u32_shr(delta, lines.arch.mult, lines.arch.shift));
		delta = (snap.cycles - lines.cycle_last) & lines.mask;
		KUNIT_ASSERT_EQ(test, snap.mono_ns, clock_line_at(&lines.mono, delta, lines.shift));
		KUNIT_ASSERT_EQ(test, snap.raw_ns, clock_line_at(&lines.raw, delta, lines.shift));
	}
	KUNIT_EXPECT_GT(test, nr_peeks, 0);
}

static void step_is_logged_with_both_sides(struct kunit *test)
{
	struct clock_break brk;

	clock_test_need_disturb(test);
	clock_test_step(STEP_NS);
	brk = break_since(test, first.generation, CLOCK_BREAK_STEP);
	clock_test_step(-STEP_NS);

	KUNIT_EXPECT_EQ(test, brk.before.offs_real, first.offs_real);
	/* clock_test_step() loses the time between its read and its write. */
	KUNIT_EXPECT_LE(test, brk.after.offs_real - first.offs_real, STEP_NS);
	KUNIT_EXPECT_GT(test, brk.after.offs_real - first.offs_real, STEP_NS - NSEC_PER_SEC);
}

static void frequency_change_is_a_break(struct kunit *test)
{
	struct clock_break brk;

	clock_test_need_disturb(test);
	clock_test_set_frequency(100);
	brk = break_since(test, first.generation, CLOCK_BREAK_FREQUENCY);
	clock_test_set_frequency(0);

	KUNIT_EXPECT_EQ(test, brk.after.offs_real, brk.before.offs_real);
}

#define BAND_MULT	8000000

/* A timekeeper whose NTP mult is BAND_MULT, and which adds @correction to it. */
static struct clock_lines corrected_lines(s32 correction)
{
	struct clock_lines lines = { .mono.mult = BAND_MULT + correction, .raw.mult = BAND_MULT };

	clock_lines_set_band(&lines, correction);
	return lines;
}

/* From 0 to 1 is what the tick does today. 400 steps are 50 ppm. */
static void dither_holds_for_any_correction(struct kunit *test)
{
	static const struct { s32 from, to; bool is_break; u16 ppb; } cases[] = {
		{ 0, 1, false, 126 },		{ 1, 0, false, 126 },
		{ 1, 2, true, 251 },		{ 0, -1, true, 251 },
		{ 1, 400, true, 50001 },	{ 400, 300, false, 50001 },
		{ -400, -300, false, 50126 },	{ 400, -1, true, 251 },
		{ 400, 1, true, 126 },		{ 1, 800, true, 0 },
		{ 800, 800, false, 0 },		{ 800, 799, true, 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct clock_lines old = corrected_lines(cases[i].from);
		struct clock_lines new = corrected_lines(cases[i].to);

		KUNIT_EXPECT_EQ_MSG(test, !clock_lines_keep_band(&old, &new), cases[i].is_break,
				    "case %d", i);
		KUNIT_EXPECT_EQ_MSG(test, new.fixed.dither_ppb, cases[i].ppb, "case %d", i);
		KUNIT_EXPECT_LE(test, new.mono.mult - new.band_low, new.band_steps);
	}
}

static void tai_offset_is_a_break(struct kunit *test)
{
	s64 old = div_s64(first.offs_tai - first.offs_real, NSEC_PER_SEC);
	struct clock_break brk;

	clock_test_need_disturb(test);
	set_tai_offset(old + 5);
	brk = break_since(test, first.generation, CLOCK_BREAK_TAI);
	set_tai_offset(old);

	KUNIT_EXPECT_EQ(test, brk.after.offs_tai - brk.before.offs_tai, 5LL * NSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, brk.after.offs_real, brk.before.offs_real);
}

static void log_overrun_is_reported(struct kunit *test)
{
	u32 generation = first.generation;
	struct clock_break brk;
	int found = 0;

	clock_test_need_disturb(test);
	for (int i = 0; i < 2 * CLOCK_BREAK_LOG_SIZE; i++)
		clock_test_step(i & 1 ? -STEP_NS : STEP_NS);

	KUNIT_EXPECT_FALSE(test, clock_snapshot_find_break(&generation, &brk));
	while (generation != clock_snapshot_generation())
		found += clock_snapshot_find_break(&generation, &brk);
	KUNIT_EXPECT_GE(test, found, CLOCK_BREAK_LOG_SIZE - 1);
}

/* Like a clocksource whose read takes a lock, it must not be read for a snapshot. */
static DEFINE_PER_CPU(unsigned int, nr_unsafe_reads);

static u64 read_unsafe(struct clocksource *cs)
{
	this_cpu_inc(nr_unsafe_reads);
	return sched_clock();
}

static struct clocksource unsafe_clocksource = {
	.name	= "clock_snapshot_test",
	.rating	= 499,
	.read	= read_unsafe,
	.mask	= CLOCKSOURCE_MASK(64),
	.flags	= CLOCK_SOURCE_IS_CONTINUOUS,
};

static void unsafe_clocksource_is_not_read(struct kunit *test)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_type	= PERF_SAMPLE_CLOCKS,
		.sample_clocks	= 1,
	};
	struct clock_snapshot snap;
	struct perf_event *event;
	unsigned int nr_reads;

	clock_test_need_disturb(test);
	KUNIT_ASSERT_EQ(test, clocksource_register_hz(&unsafe_clocksource, NSEC_PER_SEC), 0);

	scoped_guard(irqsave) {
		nr_reads = this_cpu_read(nr_unsafe_reads);
		clock_snapshot_take(&snap);
		nr_reads = this_cpu_read(nr_unsafe_reads) - nr_reads;
	}
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (!IS_ERR(event))
		perf_event_release_kernel(event);
	clocksource_unregister(&unsafe_clocksource);

	KUNIT_EXPECT_EQ(test, nr_reads, 0);
	KUNIT_EXPECT_TRUE(test, snap.flags & CLOCK_SNAPSHOT_UNAVAILABLE);
	KUNIT_EXPECT_GT(test, snap.local_ns, first.local_ns);
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(event), -EOPNOTSUPP);
	KUNIT_EXPECT_FALSE(test, clock_test_take().flags & CLOCK_SNAPSHOT_UNAVAILABLE);
}

/* Like a clocksource in a guest whose CPU is taken away now and then. */
static struct task_struct *stalled_task;
static unsigned int nr_stalling_reads;

static u64 read_stalling(struct clocksource *cs)
{
	if (in_task() && current == READ_ONCE(stalled_task) && !(++nr_stalling_reads % STALL_EVERY))
		mdelay(STALL_MS);
	return sched_clock();
}

static struct clocksource stalling_clocksource = {
	.name	= "clock_snapshot_stalls",
	.rating	= 499,
	.read	= read_stalling,
	.mask	= CLOCKSOURCE_MASK(64),
	.flags	= CLOCK_SOURCE_IS_CONTINUOUS | CLOCK_SOURCE_NMI_SAFE,
};

static void a_stalled_reading_is_left_out(struct kunit *test)
{
	u32 plain_ns = 0, narrowest_ns = 0, sides_ns = 0, nr_breaks = 0, generation;
	struct clock_snapshot snap;
	struct clock_break brk;

	clock_test_need_disturb(test);
	if (first.flags)
		kunit_skip(test, "needs a stable local_clock()");

	KUNIT_ASSERT_EQ(test, clocksource_register_hz(&stalling_clocksource, NSEC_PER_SEC), 0);
	generation = clock_snapshot_generation();
	WRITE_ONCE(stalled_task, current);

	/* Each read of each way has its turn to stall. */
	for (int turn = 0; turn < STALL_EVERY; turn++) {
		/* An update during the stall would make the reader try again. */
		scoped_guard(no_updates) {
			nr_stalling_reads = turn;
			clock_snapshot_take(&snap);
			plain_ns = max(plain_ns, snap.skew_ns);

			nr_stalling_reads = turn;
			clock_snapshot_take_narrowest(&snap);
			narrowest_ns = max(narrowest_ns, snap.skew_ns);
		}

		nr_stalling_reads = turn;
		clock_test_step(STEP_NS);
		clock_test_step(-STEP_NS);
	}

	WRITE_ONCE(stalled_task, NULL);
	while (generation != clock_snapshot_generation() &&
	       clock_snapshot_find_break(&generation, &brk)) {
		sides_ns = max3(sides_ns, brk.before.skew_ns, brk.after.skew_ns);
		nr_breaks++;
	}
	clocksource_unregister(&stalling_clocksource);

	KUNIT_EXPECT_GT(test, plain_ns, STALL_MS * NSEC_PER_MSEC / 2);
	KUNIT_EXPECT_LT(test, narrowest_ns, STALL_MS * NSEC_PER_MSEC / 2);
	KUNIT_EXPECT_LT(test, sides_ns, STALL_MS * NSEC_PER_MSEC / 2);
	KUNIT_EXPECT_GE(test, nr_breaks, 2 * STALL_EVERY);
}

/*
 * Like the ACPI PM timer, a counter that wraps within seconds. It runs
 * @narrow_ppm faster than local_clock(), and is @narrow_lead_ns ahead of that.
 */
static u64 narrow_lead_ns, narrow_since_ns;
static u32 narrow_ppm;
/* Only this CPU sees this lead, so that a test can take it back. */
static DEFINE_PER_CPU(u32, own_lead_ns);

static u64 read_narrow(struct clocksource *cs)
{
	u32 ppm = smp_load_acquire(&narrow_ppm); /* pairs with a_change_of_rate_is_a_slip() */
	u64 ns = sched_clock();

	ns += div_u64((ns - narrow_since_ns) * ppm, USEC_PER_SEC);
	return (u32)(ns + READ_ONCE(narrow_lead_ns) + raw_cpu_read(own_lead_ns));
}

static struct clocksource narrow_clocksource = {
	.name	= "clock_snapshot_narrow",
	.rating	= 499,
	.read	= read_narrow,
	.mask	= CLOCKSOURCE_MASK(32),
	.flags	= CLOCK_SOURCE_IS_CONTINUOUS | CLOCK_SOURCE_NMI_SAFE,
};

static void drop_narrow_clocksource(void *unused)
{
	clocksource_unregister(&narrow_clocksource);
}

/* Let @ms pass, and then make sure of a timekeeping update. */
static void update_after(unsigned int ms)
{
	msleep(ms);
	clock_test_set_frequency(0);
}

/* Returns once the rate between the counters has been measured. */
static void use_narrow_clocksource(struct kunit *test, u32 ppm)
{
	clock_test_need_disturb(test);
	if (first.flags)
		kunit_skip(test, "needs a stable local_clock()");

	narrow_ppm = ppm;
	narrow_since_ns = sched_clock();
	KUNIT_ASSERT_EQ(test, clocksource_register_hz(&narrow_clocksource, NSEC_PER_SEC), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, drop_narrow_clocksource, NULL), 0);
	update_after(100);
}

static int slips_since(u32 generation)
{
	struct clock_break brk;
	int nr = 0;

	while (generation != clock_snapshot_generation() &&
	       clock_snapshot_find_break(&generation, &brk))
		nr += !!(brk.causes & CLOCK_BREAK_SLIP);
	return nr;
}

static s64 offset_of(const struct clock_snapshot *snap)
{
	return snap->raw_ns - snap->local_ns;
}

static void a_long_delta_is_no_lag(struct kunit *test)
{
	use_narrow_clocksource(test, 0);

	for (u32 lead_ms = 500; lead_ms <= 4000; lead_ms += 500) {
		struct clock_snapshot snap;
		u64 before_ns, after_ns;

		scoped_guard(no_updates) {
			this_cpu_write(own_lead_ns, lead_ms * (u32)NSEC_PER_MSEC);
			before_ns = ktime_get_raw_fast_ns();
			clock_snapshot_take(&snap);
			after_ns = ktime_get_raw_fast_ns();
			this_cpu_write(own_lead_ns, 0);
		}

		/* A stall of the machine can take the counter all the way round. */
		if (after_ns < before_ns)
			continue;
		KUNIT_EXPECT_LE(test, before_ns, snap.raw_ns);
		KUNIT_EXPECT_LE(test, snap.raw_ns, after_ns);
	}
}

static void a_steady_difference_in_rate_is_no_slip(struct kunit *test)
{
	use_narrow_clocksource(test, 5000);
	clock_test_step(STEP_NS);
	clock_test_step(-STEP_NS);
	update_after(300);

	KUNIT_EXPECT_EQ(test, slips_since(first.generation), 0);
}

/* The break that @generation ended with has one side on each line. */
static void expect_one_slip(struct kunit *test, u32 generation)
{
	struct clock_break brk = break_since(test, generation, CLOCK_BREAK_SLIP);

	KUNIT_EXPECT_EQ(test, slips_since(generation), 1);
	KUNIT_EXPECT_LE(test, abs(offset_of(&brk.after) - offset_of(&brk.before) - SLIP_NS),
			(s64)brk.before.skew_ns + brk.after.skew_ns + 10);
}

static void an_update_reports_a_slip(struct kunit *test)
{
	use_narrow_clocksource(test, 0);
	scoped_guard(no_updates)
		WRITE_ONCE(narrow_lead_ns, narrow_lead_ns + SLIP_NS);
	update_after(100);

	expect_one_slip(test, first.generation);
}

static void a_step_does_not_hide_a_slip(struct kunit *test)
{
	use_narrow_clocksource(test, 0);
	scoped_guard(no_updates)
		WRITE_ONCE(narrow_lead_ns, narrow_lead_ns + SLIP_NS);
	clock_test_step(STEP_NS);
	clock_test_step(-STEP_NS);

	expect_one_slip(test, first.generation);
}

static void a_checked_snapshot_does_not_wait_for_the_tick(struct kunit *test)
{
	struct clock_snapshot before, after;

	use_narrow_clocksource(test, 0);
	scoped_guard(no_updates) {
		clock_snapshot_take_checked(&before);
		WRITE_ONCE(narrow_lead_ns, narrow_lead_ns + SLIP_NS);
		clock_snapshot_take_checked(&after);
	}

	KUNIT_EXPECT_EQ(test, after.generation, before.generation + 1);
	expect_one_slip(test, before.generation);
}

static void a_change_of_rate_is_a_slip(struct kunit *test)
{
	use_narrow_clocksource(test, 0);
	narrow_since_ns = sched_clock();
	/* Pairs with read_narrow(), which needs the start of the new rate. */
	smp_store_release(&narrow_ppm, 20000);
	update_after(100);
	update_after(100);

	/* The new rate is learned, so the breaks end. */
	KUNIT_EXPECT_GE(test, slips_since(first.generation), 1);
	KUNIT_EXPECT_LE(test, slips_since(first.generation), 2);
}

static void nmi_inside_an_update_is_not_torn(struct kunit *test)
{
	WRITE_ONCE(clock_snapshot_test_hook, interrupt_update);
	for (int i = 0; i < 20; i++)
		msleep(20);

	KUNIT_EXPECT_GT(test, atomic_read(&nr_taken[IN_UPDATE]), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&nr_torn), 0);
}

static int disturb_thread(void *arg)
{
	for (unsigned int i = 0; !kthread_should_stop() || i & 1; i++) {
		clock_test_step(i & 1 ? -STEP_NS : STEP_NS);
		clock_test_set_frequency(i & 1 ? -400 : 400);
		cond_resched();
	}
	clock_test_set_frequency(0);
	return 0;
}

static void on_irq(struct irq_work *work)
{
	check_snapshot(IN_IRQ);
}

static void steps_on_another_cpu_tear_nothing(struct kunit *test)
{
	unsigned long end = jiffies + msecs_to_jiffies(STRESS_MS);
	unsigned int cpu = cpumask_first(cpu_online_mask);
	struct irq_work work = IRQ_WORK_INIT_HARD(on_irq);
	struct task_struct *thread;

	clock_test_need_disturb(test);
	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");

	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
	thread = kthread_run_on_cpu(disturb_thread, NULL, cpumask_next(cpu, cpu_online_mask),
				    "clock_disturb/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);

	WRITE_ONCE(clock_snapshot_test_hook, interrupt_update);

	while (time_before(jiffies, end)) {
		scoped_guard(preempt)
			check_snapshot(IN_TASK);
		check_from_nmi(IN_NMI);
		irq_work_queue(&work);
		cond_resched();
	}

	irq_work_sync(&work);
	kthread_stop(thread);

	kunit_info(test, "%u breaks; snapshots: %d task, %d irq, %d NMI, %d NMI in update\n",
		   clock_snapshot_generation() - first.generation,
		   atomic_read(&nr_taken[IN_TASK]), atomic_read(&nr_taken[IN_IRQ]),
		   atomic_read(&nr_taken[IN_NMI]), atomic_read(&nr_taken[IN_UPDATE]));
	KUNIT_EXPECT_GT(test, clock_snapshot_generation() - first.generation, 10);
	for (int context = 0; context < NR_CONTEXTS; context++)
		KUNIT_EXPECT_GT(test, atomic_read(&nr_taken[context]), 10);
	KUNIT_EXPECT_EQ(test, atomic_read(&nr_torn), 0);
}

static int test_init(struct kunit *test)
{
	int cpu;

	clock_snapshot_get();
	first = clock_test_take();

	atomic_set(&nr_torn, 0);
	for (int context = 0; context < NR_CONTEXTS; context++) {
		atomic_set(&nr_taken[context], 0);
		for_each_possible_cpu(cpu)
			per_cpu(last_seen[context], cpu) = first;
	}
	return claim_nmi();
}

static void test_exit(struct kunit *test)
{
	WRITE_ONCE(clock_snapshot_test_hook, NULL);
	/* This waits for an update that is still inside the hook. */
	clock_snapshot_put();
	release_nmi();
}

static struct kunit_case clock_snapshot_cases[] = {
	KUNIT_CASE(clocks_match_their_accessors),
	KUNIT_CASE(a_peek_is_exact),
	KUNIT_CASE(step_is_logged_with_both_sides),
	KUNIT_CASE(frequency_change_is_a_break),
	KUNIT_CASE(dither_holds_for_any_correction),
	KUNIT_CASE(tai_offset_is_a_break),
	KUNIT_CASE(log_overrun_is_reported),
	KUNIT_CASE(unsafe_clocksource_is_not_read),
	KUNIT_CASE(a_stalled_reading_is_left_out),
	KUNIT_CASE(a_long_delta_is_no_lag),
	KUNIT_CASE(a_steady_difference_in_rate_is_no_slip),
	KUNIT_CASE(an_update_reports_a_slip),
	KUNIT_CASE(a_step_does_not_hide_a_slip),
	KUNIT_CASE(a_checked_snapshot_does_not_wait_for_the_tick),
	KUNIT_CASE(a_change_of_rate_is_a_slip),
	KUNIT_CASE(nmi_inside_an_update_is_not_torn),
	KUNIT_CASE_SLOW(steps_on_another_cpu_tear_nothing),
	{}
};

static struct kunit_suite clock_snapshot_suite = {
	.name		= "clock_snapshot",
	.init		= test_init,
	.exit		= test_exit,
	.test_cases	= clock_snapshot_cases,
};

kunit_test_suite(clock_snapshot_suite);

#ifdef CONFIG_GENERIC_SCHED_CLOCK
static void standing_sched_clock_is_a_generation(struct kunit *test)
{
	struct clock_snapshot stopped, later, after;

	clock_test_need_disturb(test);
	scoped_guard(irqsave) {
		sched_clock_suspend();
		clock_snapshot_take(&stopped);
		mdelay(2);
		clock_snapshot_take(&later);
		sched_clock_resume();
		clock_snapshot_take(&after);
	}

	KUNIT_EXPECT_EQ(test, later.local_ns, stopped.local_ns);
	KUNIT_EXPECT_TRUE(test, later.flags & CLOCK_SNAPSHOT_UNSTABLE);
	KUNIT_EXPECT_NE(test, stopped.generation, first.generation);
	KUNIT_EXPECT_NE(test, after.generation, later.generation);
	KUNIT_EXPECT_EQ(test, after.flags, first.flags);
	KUNIT_EXPECT_EQ(test, !after.skew_ns, !first.skew_ns);
}

static struct kunit_case sched_clock_cases[] = {
	KUNIT_CASE(standing_sched_clock_is_a_generation),
	{}
};

static struct kunit_suite sched_clock_suite = {
	.name		= "clock_snapshot_sched_clock",
	.init		= test_init,
	.exit		= test_exit,
	.test_cases	= sched_clock_cases,
};

kunit_test_suite(sched_clock_suite);
#endif
