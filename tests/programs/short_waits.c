// SPDX-License-Identifier: GPL-2.0
/*
 * short_waits requests    exchange bytes with a thread until the recorder must sum those waits,
 *                         then log one request of 3,000 naps and one of a single long sleep
 * short_waits chatter     exchange bytes for ever
 * short_waits threads N   start N threads that sleep, print a line, and end with standard input
 * short_waits ask         log requests that each write a byte to descriptor 3 and read one back
 * short_waits answer      compute for each byte of standard input, and then echo it
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MS		1000000LL
/* It keeps a loop from being dropped, and a last call from becoming a jump. */
#define BARRIER()	atomic_signal_fence(memory_order_seq_cst)

static int there[2], back[2];

static long long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_REALTIME, &ts);
	return ts.tv_sec * 1000 * MS + ts.tv_nsec;
}

static void pass_byte(int to, int from)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		exit(1);
}

static void serve(const char *path, void (*work)(void))
{
	long long start_ns = now(), end_ns;

	work();
	end_ns = now();
	printf("%lld.%09lld tid=%d GET %s duration=%lldns\n", end_ns / (1000 * MS),
	       end_ns % (1000 * MS), gettid(), path, end_ns - start_ns);
}

static void *echo(void *arg)
{
	for (;;)
		pass_byte(back[1], there[0]);
	return arg;
}

static __attribute__((noipa)) void chatter(long nr)
{
	while (nr--)
		pass_byte(there[1], back[0]);
}

static __attribute__((noipa)) void take_naps(void)
{
	for (int i = 0; i < 3000; i++)
		usleep(50);
}

static __attribute__((noipa)) void sleep_long(void)
{
	chatter(1000);
	usleep(500000);
	chatter(10);
}

static __attribute__((noipa)) void *stay_asleep(void *arg)
{
	pause();
	BARRIER();
	return arg;
}

static __attribute__((noipa)) void ask_neighbour(void)
{
	pass_byte(3, STDIN_FILENO);
	BARRIER();
}

static __attribute__((noipa)) void work_out_answer(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
		for (int spin = 0; spin < 200000; spin++)
			BARRIER();
	}
}

static int start_threads(int nr)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 64 * 1024);
	while (nr--) {
		if (pthread_create(&thread, &attr, stay_asleep, NULL))
			return 1;
	}
	puts("ready");
	return getchar() != EOF;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	setlinebuf(stdout);
	if (!strcmp(mode, "threads"))
		return start_threads(atoi(argv[2]));
	if (!strcmp(mode, "ask")) {
		for (int i = 0; i < 2; i++)
			serve("/ask", ask_neighbour);
		return 0;
	}
	if (!strcmp(mode, "answer")) {
		while (getchar() != EOF) {
			work_out_answer();
			putchar('\n');
		}
		return 0;
	}

	if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, echo, NULL))
		return 1;
	/* The recorder's reserves grow with the number of CPUs. */
	chatter(strcmp(mode, "chatter") ? 25000 * sysconf(_SC_NPROCESSORS_ONLN) : -1);
	serve("/naps", take_naps);
	serve("/sleep", sleep_long);
	return 0;
}
