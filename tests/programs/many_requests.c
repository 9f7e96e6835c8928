// SPDX-License-Identifier: GPL-2.0
/*
 * many_requests THREADS REQUESTS NAMES WAITS
 *
 * Run the threads ten at a time. Together they serve the requests, and log them under so many
 * names and without a tid. In each request, a thread waits that often for a helper of its own.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define AT_A_TIME	10

struct channel {
	sem_t asked, answered;
};

static int nr_each, nr_names, nr_waits, nr_served;

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *help(void *arg)
{
	struct channel *channel = arg;

	for (long i = 0; i < (long)nr_each * nr_waits; i++) {
		sem_wait(&channel->asked);
		sem_post(&channel->answered);
	}
	return NULL;
}

static void *serve(void *arg)
{
	struct channel channel;
	pthread_t helper;

	sem_init(&channel.asked, 0, 0);
	sem_init(&channel.answered, 0, 0);
	pthread_create(&helper, NULL, help, &channel);
	for (int i = 0; i < nr_each; i++) {
		int name = __atomic_fetch_add(&nr_served, 1, __ATOMIC_RELAXED) % nr_names;
		long long start_ns = now_ns(), end_ns;

		for (int j = 0; j < nr_waits; j++) {
			sem_post(&channel.asked);
			sem_wait(&channel.answered);
		}
		end_ns = now_ns();
		printf("%lld GET /%c%c%c duration=%lldns\n", end_ns, 'g' + name % 20,
		       'g' + name / 20 % 20, 'g' + name / 400 % 20, end_ns - start_ns);
	}
	pthread_join(helper, NULL);
	return arg;
}

int main(int argc, char **argv)
{
	pthread_t threads[AT_A_TIME];
	int nr_threads;

	if (argc != 5)
		return 2;

	nr_threads = atoi(argv[1]);
	nr_each = atoi(argv[2]) / nr_threads;
	nr_names = atoi(argv[3]);
	nr_waits = atoi(argv[4]);
	setlinebuf(stdout);
	for (int left = nr_threads; left > 0; left -= AT_A_TIME) {
		for (int i = 0; i < AT_A_TIME && i < left; i++)
			pthread_create(&threads[i], NULL, serve, NULL);
		for (int i = 0; i < AT_A_TIME && i < left; i++)
			pthread_join(threads[i], NULL);
	}
	return 0;
}
