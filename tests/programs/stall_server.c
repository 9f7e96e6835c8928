// SPDX-License-Identifier: GPL-2.0
/*
 * A server that is slow on demand. It reads commands, and prints a line of a log for each:
 *
 *	lock MS		a request waits that long for a mutex, whose holder sleeps
 *	nap MS		a request sleeps by itself
 *	work MS		it computes that long, and then hands work to an idle thread
 *	fork 0		a child process takes over
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/wait.h>

#include "perf/perf_marker.h"

#define NAMED	__attribute__((noipa))

static pthread_mutex_t sessions = PTHREAD_MUTEX_INITIALIZER, queue = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static sem_t is_held;
/* Counting after a call keeps the caller on the stack. */
int nr_calls;

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static NAMED void *reload_catalog(void *ms)
{
	pthread_setname_np(pthread_self(), "reloader");
	pthread_mutex_lock(&sessions);
	sem_post(&is_held);
	/* In glibc, 2 says that a thread waits. */
	while (__atomic_load_n(&sessions.__data.__lock, __ATOMIC_RELAXED) != 2)
		usleep(1000);
	usleep((long)ms * 1000);
	pthread_mutex_unlock(&sessions);
	return NULL;
}

static NAMED void load_session(void)
{
	pthread_mutex_lock(&sessions);
	pthread_mutex_unlock(&sessions);
	nr_calls++;
}

static NAMED void take_nap(long ms)
{
	usleep(ms * 1000);
	nr_calls++;
}

static void *wait_for_work(void *unused)
{
	pthread_setname_np(pthread_self(), "idler");
	pthread_mutex_lock(&queue);
	for (;;)
		pthread_cond_wait(&has_work, &queue);
	return unused;
}

static void serve(const char *command, long ms)
{
	int locks = !strcmp(command, "lock");
	struct timespec end;
	pthread_t holder;
	char date[32];
	double start;

	if (locks) {
		pthread_create(&holder, NULL, reload_catalog, (void *)ms);
		sem_wait(&is_held);
	}
	start = now(CLOCK_MONOTONIC);
	perf_marker_begin(command);
	if (locks)
		load_session();
	if (!strcmp(command, "nap"))
		take_nap(ms);
	while (!strcmp(command, "work") && now(CLOCK_MONOTONIC) < start + ms / 1e3)
		nr_calls++;
	perf_marker_end(command);
	clock_gettime(CLOCK_REALTIME, &end);
	start = now(CLOCK_MONOTONIC) - start;

	pthread_cond_signal(&has_work);
	if (locks)
		pthread_join(holder, NULL);
	strftime(date, sizeof(date), "%FT%T", gmtime(&end.tv_sec));
	printf("%s.%06ldZ tid=%d /%s duration=%.3fms\n", date, end.tv_nsec / 1000, gettid(),
	       command, start * 1e3);
	fflush(stdout);
}

int main(void)
{
	char command[16];
	pthread_t idler;
	long ms;

	sem_init(&is_held, 0, 0);
	pthread_create(&idler, NULL, wait_for_work, NULL);
	while (scanf("%15s %ld", command, &ms) == 2) {
		if (!strcmp(command, "fork") && fork())
			return wait(NULL) < 0;
		serve(command, ms);
	}
	return 0;
}
