// SPDX-License-Identifier: GPL-2.0
/* marker_cases CASE [NUMBER]: programs that make markers and then make life hard. */
#define _GNU_SOURCE
#include <err.h>
#include <grp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <perf/perf_marker.h>

static long number;

static void spans(const char *name, long count)
{
	while (count--) {
		perf_marker_begin(name);
		perf_marker_end(name);
	}
}

static void *count_up(void *finished)
{
	for (long i = 1;; i++) {
		perf_marker_instant("tick");
		__atomic_store_n((long *)finished, i, __ATOMIC_RELEASE);
		if (i % 2000 == 0)
			usleep(1000);
	}
}

/* Signal NUMBER hits two threads as they write. Print how many markers had returned. */
static void die(void)
{
	long *finished = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();
	pthread_t thread;

	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit) { });
		perf_marker_begin("doomed");
		pthread_create(&thread, NULL, count_up, &finished[1]);
		count_up(&finished[0]);
	}
	while (__atomic_load_n(&finished[1], __ATOMIC_ACQUIRE) < 5000)
		usleep(100);
	kill(child, number);
	wait(NULL);
	printf("%ld\n", finished[0] + finished[1]);
}

/* A clone() of our own runs none of the C library's handlers. */
static void forks(void)
{
	perf_marker_begin("outer");
	for (int i = 0; i < 4; i++) {
		if (i % 2 ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
			continue;
		spans("child", 1000);
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		_exit(0);
	}
	spans("parent", 1000);
	while (wait(NULL) > 0)
		;
	perf_marker_end("outer");
}

static void *one_span(void *unused)
{
	spans("thread", 1);
	return NULL;
}

static void threads(void)
{
	alarm(120);
	for (long i = 0; i < number; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, one_span, NULL);
		pthread_join(thread, NULL);
		/* Wait for perf, however slow the machine is, when half of the chunks are taken. */
		while (__atomic_load_n(&perf_marker__arena()->taken[PERF_MARKER_CHUNKS / 64],
				       __ATOMIC_RELAXED) == ~0U)
			usleep(1000);
	}
}

static sig_atomic_t nr_signals;

static void on_alarm(int signal)
{
	spans("handler", 1);
	__atomic_add_fetch(&nr_signals, 1, __ATOMIC_RELAXED);
}

static void signals(void)
{
	struct itimerval timer = { { 0, 50 }, { 0, 50 } };

	signal(SIGALRM, on_alarm);
	perf_marker_begin("outer");
	setitimer(ITIMER_REAL, &timer, NULL);
	spans("main", number);
	signal(SIGALRM, SIG_IGN);
	perf_marker_end("outer");
	printf("%d\n", nr_signals);
}

/* Fill the memory while our perf is stopped. The end of one span is lost, and the next begin. */
static void flood(void)
{
	char name[PERF_MARKER_NAME_MAX + 1] = "";

	memset(name, 'x', PERF_MARKER_NAME_MAX);
	perf_marker_begin("torn");
	kill(getppid(), SIGSTOP);
	usleep(50000);
	for (long i = 0; i < number; i++)
		perf_marker_instant(name);
	perf_marker_end("torn");
	perf_marker_begin("torn");
	kill(getppid(), SIGCONT);

	while (__atomic_load_n(&perf_marker__arena()->taken[1], __ATOMIC_RELAXED))
		usleep(1000);
	perf_marker_end("torn");
	spans("after", 1);
}

/* Stray writes of three kinds, seeded by NUMBER, to all that is shared. */
static void scribble(void)
{
	struct perf_marker_arena *arena = perf_marker__arena();
	__u8 *places[] = { (__u8 *)arena, (__u8 *)arena->chunks, arena->data[0] };

	srand(number);
	for (int round = 0; round < 100; round++) {
		spans("work", 500);
		for (int i = 0; i < 60; i++)
			places[i % 3][rand() % (i % 3 == 2 ? 32768 : 512)] = rand() >> rand() % 32;
		usleep(1000);
	}
	memset(arena, number % 2 ? 0xff : 1, offsetof(struct perf_marker_arena, data));
}

/* For perf record -p. With NUMBER, as a daemon that has closed its descriptors. */
static void serve(void)
{
	for (int fd = 3; number && fd < 1024; fd++)
		close(fd);
	dprintf(STDOUT_FILENO, "ready\n");
	alarm(120);
	for (;;) {
		PERF_MARKER_SCOPE("request");

		usleep(1000);
	}
}

static void no_tsc(void)
{
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		err(1, "PR_SET_TSC");
	perf_marker_begin("call");
	getppid();
	perf_marker_end("call");
}

static void names(void)
{
	char name[1000] = "";

	perf_marker_instant("");
	perf_marker_instant("two\nlines \033[31m\xff");
	perf_marker_instant(memset(name, 'y', sizeof(name) - 1));
	for (int i = 0; i < 3000; i++) {
		snprintf(name, sizeof(name), "%0*d", i % 20, i % 700);
		perf_marker_instant(name);
	}
}

#define BURNER(name)								\
static void name(long us)							\
{										\
	for (clock_t end = clock() + us; clock() < end;) {			\
		for (int i = 0; i < 50000; i++)					\
			asm volatile("");					\
	}									\
	asm volatile("" : : "r" (__func__));					\
}

BURNER(parse_request)
BURNER(rebuild_index)
BURNER(between_requests)

/* Of 20 requests, one computes for long and one sleeps. */
static void requests(void)
{
	for (int i = 0; i < 20; i++) {
		perf_marker_begin("request");
		perf_marker_begin("parse");
		parse_request(2000);
		perf_marker_end("parse");
		spans("tiny", 10);
		if (i == 7)
			rebuild_index(250000);
		if (i == 13)
			usleep(250000);
		perf_marker_end("request");
		between_requests(3000);
	}
}

#ifndef WAIT
#define WAIT wait_for_backend
#endif

static void WAIT(void)
{
	usleep(20000);
	asm volatile("");
}

/* Six requests that sleep. With NUMBER, then say so, and make no sound until a line comes. */
static void quiet(void)
{
	char byte;

	for (int i = 0; i < 6; i++) {
		PERF_MARKER_SCOPE("request");

		WAIT();
	}
	if (!number)
		return;
	dprintf(STDOUT_FILENO, "ready\n");
	if (read(STDIN_FILENO, &byte, 1) == 1)
		rebuild_index(60000000);
}

static void become_nobody(void)
{
	if (setgroups(0, NULL) || setgid(65534) || setuid(65534))
		err(1, "cannot change the user");
}

static void print_if_secret(const char *place, const void *start, size_t size)
{
	if (start != MAP_FAILED && memmem(start, size, "secret", 6))
		printf("%s\n", place);
}

static void search_file(const char *place, int fd)
{
	struct stat status;

	if (!fstat(fd, &status) && status.st_size == sizeof(struct perf_marker_arena))
		print_if_secret(place, mmap(NULL, 1 << 21, PROT_READ, MAP_SHARED, fd, 0), 1 << 21);
}

/* Print each place in which this process can see a marker named "secret". */
static void search(void)
{
	const char *path = strchr(getenv(PERF_MARKER_ENV) ?: "", '/');
	char line[512];
	FILE *maps;

	spans("search", 1);
	search_file("path", open(path ?: "", O_RDONLY));
	for (int fd = 3; fd < 256; fd++) {
		snprintf(line, sizeof(line), "/proc/self/fd/%d", fd);
		search_file("descriptor", fd);
		if (fd > 100)
			search_file("link", open(line, O_RDONLY));
	}

	maps = fopen("/proc/self/maps", "r");
	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, PERF_MARKER_MEMFD))
			print_if_secret("mapping", (void *)strtoul(line, NULL, 16), 1 << 21);
	}
	fflush(stdout);
}

/* A child searches for its parent's marker. NUMBER: 1 as another user, 2 after exec(). */
static void secret(void)
{
	PERF_MARKER_SCOPE("secret");

	if (!fork()) {
		if (number & 1)
			become_nobody();
		if (number & 2)
			execl("/proc/self/exe", "marker_cases", "search", NULL);
		search();
		_exit(0);
	}
	wait(NULL);
}

/* A daemon leaves its parent, its descriptors, its environment and its user. Then it marks. */
static void daemonize(void)
{
	int done[2], parent;
	char byte;

	if (pipe(done))
		err(1, "pipe");
	if (!fork()) {
		parent = getpid();
		if (fork())
			_exit(0);
		while (getppid() == parent)
			usleep(1000);
		closefrom(done[1] + 1);
		clearenv();
		become_nobody();
		spans("daemon", 5);
		_exit(0);
	}
	close(done[1]);
	if (read(done[0], &byte, 1))
		err(1, "read");
}

/* One span. With NUMBER, one more as soon as a recorder has found this program. */
static void late(void)
{
	spans("early", 1);
	alarm(120);
	while (number && !__atomic_load_n(&perf_marker__arena()->gate, __ATOMIC_RELAXED))
		usleep(1000);
	spans("late", number);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "die", die }, { "forks", forks }, { "threads", threads }, { "signals", signals },
		{ "flood", flood }, { "scribble", scribble }, { "serve", serve },
		{ "no_tsc", no_tsc }, { "names", names }, { "requests", requests },
		{ "quiet", quiet }, { "search", search }, { "secret", secret },
		{ "daemon", daemonize }, { "late", late },
	};

	number = argc > 2 ? atol(argv[2]) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: marker_cases CASE [NUMBER]");
}
