// SPDX-License-Identifier: GPL-2.0
/*
 * slow_server
 *
 * Serves short requests on two threads, beside a thread that is always busy,
 * and logs each to standard output. Three are slow: one computes, one sleeps,
 * and one waits for a lock that another thread holds.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define MS		1000000LL
#define NR_ORDINARY	12
/* It keeps a loop from being dropped, and a last call from becoming a jump. */
#define BARRIER()	atomic_signal_fence(memory_order_seq_cst)

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t lock_wanted, lock_held, lock_tried;
static atomic_bool finished;

/* Macros, so that every sample is the caller's. In a VM, reading a clock can outweigh the loop. */
#define NOW(clock)								\
	({									\
		struct timespec ts;						\
										\
		clock_gettime(clock, &ts);					\
		ts.tv_sec * 1000 * MS + ts.tv_nsec;				\
	})

#define BURN(ns)								\
	do {									\
		long long end = NOW(CLOCK_THREAD_CPUTIME_ID) + (ns);		\
										\
		while (NOW(CLOCK_THREAD_CPUTIME_ID) < end) {			\
			for (int spin = 0; spin < 200000; spin++)		\
				BARRIER();					\
		}								\
	} while (0)

static __attribute__((noipa)) void render_page(void)
{
	BURN(2 * MS);
}

static __attribute__((noipa)) void compute_report(void)
{
	BURN(200 * MS);
}

static __attribute__((noipa)) void sleep_for_backend(void)
{
	usleep(500000);
	BARRIER();
}

static __attribute__((noipa)) void wait_for_table(void)
{
	BURN(MS);
	sem_post(&lock_tried);
	pthread_mutex_lock(&table_lock);
	pthread_mutex_unlock(&table_lock);
	BARRIER();
}

static __attribute__((noipa)) void rebuild_table(void)
{
	pthread_mutex_lock(&table_lock);
	sem_post(&lock_held);
	sem_wait(&lock_tried);
	usleep(600000);
	pthread_mutex_unlock(&table_lock);
	BARRIER();
}

static __attribute__((noipa)) void background_noise(void)
{
	while (!finished)
		BURN(MS);
}

static void serve(const char *path, void (*handler)(void))
{
	long long start_ns, end_ns;
	char date[32];
	struct tm tm;
	time_t second;

	/* Wait for the request. */
	usleep(2000);
	start_ns = NOW(CLOCK_REALTIME);
	handler();
	end_ns = NOW(CLOCK_REALTIME);

	second = end_ns / (1000 * MS);
	strftime(date, sizeof(date), "%FT%T", gmtime_r(&second, &tm));
	printf("%s.%06dZ pid=%d tid=%d GET %s duration=%.3fms\n", date,
	       (int)(end_ns / 1000 % 1000000), getpid(), gettid(), path,
	       (double)(end_ns - start_ns) / MS);
}

static void serve_ordinary(void)
{
	for (int i = 0; i < NR_ORDINARY; i++)
		serve("/page", render_page);
}

static void *first_worker(void *arg)
{
	serve_ordinary();
	serve("/sleep", sleep_for_backend);
	serve("/compute", compute_report);
	serve_ordinary();
	return arg;
}

static void *second_worker(void *arg)
{
	serve_ordinary();
	sem_post(&lock_wanted);
	sem_wait(&lock_held);
	serve("/lock", wait_for_table);
	serve_ordinary();
	return arg;
}

static void *maintainer(void *arg)
{
	sem_wait(&lock_wanted);
	rebuild_table();
	return arg;
}

static void *background(void *arg)
{
	background_noise();
	return arg;
}

static pthread_t start(const char *name, void *(*run)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, run, NULL);
	pthread_setname_np(thread, name);
	return thread;
}

int main(void)
{
	pthread_t busy, threads[3];

	setlinebuf(stdout);
	sem_init(&lock_wanted, 0, 0);
	sem_init(&lock_held, 0, 0);
	sem_init(&lock_tried, 0, 0);

	busy = start("background", background);
	threads[0] = start("worker", first_worker);
	threads[1] = start("worker", second_worker);
	threads[2] = start("maintainer", maintainer);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);

	finished = 1;
	pthread_join(busy, NULL);
	return 0;
}
