// SPDX-License-Identifier: GPL-2.0
/*
 * logger MODE LOG: four workers serve requests, and log each with a stamp of whole seconds and
 * no id. For each, standard output gets its number, its thread, and on CLOCK_MONOTONIC its start,
 * its end and a time after its line was logged.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define NR_WORKERS	4
#define NR_REQUESTS	25
#define LINE_SIZE	128

static const char *mode, *path;
static int fd;
static FILE *buffered;
static off_t position;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t is_queued = PTHREAD_COND_INITIALIZER;
static char queue[NR_WORKERS * NR_REQUESTS][LINE_SIZE];
static int nr_queued;

static int is(const char *name)
{
	return !strcmp(mode, name);
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void check(ssize_t result)
{
	if (result < 0)
		abort();
}

static void *write_queue(void *unused)
{
	for (int i = 0; i < NR_WORKERS * NR_REQUESTS; i++) {
		pthread_mutex_lock(&lock);
		while (i == nr_queued)
			pthread_cond_wait(&is_queued, &lock);
		pthread_mutex_unlock(&lock);
		check(write(fd, queue[i], strlen(queue[i])));
	}
	return NULL;
}

static void log_line(char *line, int number)
{
	size_t size = strlen(line);
	struct iovec pieces[] = { { line, 9 }, { line, 0 }, { line + 9, size - 9 } };
	char old[4096];

	if (is("rotate") && number == NR_REQUESTS / 2) {
		snprintf(old, sizeof(old), "%s.1", path);
		check(rename(path, old));
		check(dup2(open(path, O_WRONLY | O_CREAT | O_APPEND, 0644), fd));
	}

	if (is("writev")) {
		check(writev(fd, pieces, 3));
	} else if (is("pwrite")) {
		check(pwrite(fd, line, size, __sync_fetch_and_add(&position, size)));
	} else if (is("buffered")) {
		fputs(line, buffered);
	} else if (is("async")) {
		pthread_mutex_lock(&lock);
		memcpy(queue[nr_queued++], line, size + 1);
		pthread_mutex_unlock(&lock);
		pthread_cond_signal(&is_queued);
	} else {
		check(write(fd, line, size));
	}
}

static void *work(void *first)
{
	for (int number = (long)first; number < (long)first + NR_REQUESTS; number++) {
		long long start, end;
		char line[LINE_SIZE];
		struct timespec wall;

		usleep(500 + number * 37 % 1000);
		start = now();
		usleep(3000 + number * 91 % 2000);
		end = now();
		clock_gettime(CLOCK_REALTIME, &wall);
		snprintf(line, sizeof(line), "%ld GET /%03d duration=%09lldns\n", wall.tv_sec,
			 number, end - start);
		log_line(line, number);
		dprintf(1, "%d %d %lld %lld %lld\n", number, gettid(), start, end, now());
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t workers[NR_WORKERS], writer;

	if (argc != 3)
		return 2;
	mode = argv[1];
	path = argv[2];
	fd = open(path, O_WRONLY | O_CREAT | (is("pwrite") ? 0 : O_APPEND), 0644);
	check(fd);
	buffered = fdopen(fd, "w");
	if (is("async"))
		pthread_create(&writer, NULL, write_queue, NULL);

	for (long i = 0; i < NR_WORKERS; i++) {
		if (!is("processes"))
			pthread_create(&workers[i], NULL, work, (void *)(i * NR_REQUESTS));
		else if (!fork())
			_exit(!!work((void *)(i * NR_REQUESTS)));
	}
	for (int i = 0; i < NR_WORKERS; i++)
		check(is("processes") ? wait(NULL) : -pthread_join(workers[i], NULL));
	if (is("async"))
		pthread_join(writer, NULL);
	return 0;
}
