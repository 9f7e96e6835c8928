// SPDX-License-Identifier: GPL-2.0
/* Spend CPU time in busy(), below the kind of frame that the argument names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>

/* The compiler must take @data for used. A call before this cannot become a jump. */
static void keep(const void *data)
{
	__asm__ volatile("" : : "r"(data) : "memory");
}

/* This takes page faults too, and keeps what must not get into a recording on its stack. */
[[gnu::noipa]] void busy(void)
{
	char *pages = mmap(NULL, 8 * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	clock_t end = clock() + CLOCKS_PER_SEC / 30;
	struct timespec time;
	char secret[256];

	snprintf(secret, sizeof(secret), "%s", getenv("SECRET") ?: "");
	for (int i = 0; i < 8; i++)
		pages[i * 4096] = 1;
	while (clock() < end) {
		for (int i = 0; i < 1000; i++)
			clock_gettime(CLOCK_MONOTONIC, &time);
	}
	usleep(20000);
	keep(secret);
}

static void folded_in(void)
{
	busy();
	keep(NULL);
}

[[gnu::noipa]] void plain(void)
{
	folded_in();
}

[[gnu::noipa]] static void on_signal(int number)
{
	busy();
	keep(NULL);
}

[[gnu::noipa]] static void *in_thread(void *unused)
{
	plain();
	return NULL;
}

[[gnu::noipa]] static void realigned(int size)
{
	_Alignas(64) char aligned[64] = "";
	char *sized = alloca(size);

	busy();
	keep(aligned);
	keep(sized);
}

/* The caller's frame lies beyond the most that the kernel copies. */
[[gnu::noipa]] static void huge_frame(void)
{
	char room[1 << 17] = "";

	busy();
	keep(room);
}

[[gnu::noipa]] static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		busy();
	keep(NULL);
}

[[gnu::noipa]] static void run_code(const char *code)
{
	char *page = mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	((void (*)(void (*)(void)))memcpy(page, code, strlen(code)))(busy);
	keep(NULL);
}

#ifdef AS_PYTHON
[[gnu::section(".PyRuntime")]] char runtime;
#endif

static int is(const char *mode, const char *name)
{
	return !strcmp(mode, name);
}

int main(int argc, char **argv)
{
	const char *mode = argv[1];
	pthread_t thread;

	if (is(mode, "signal")) {
		signal(SIGUSR1, on_signal);
		raise(SIGUSR1);
	} else if (is(mode, "thread")) {
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} else if (is(mode, "orphan")) {
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_exit(NULL);
	} else if (is(mode, "dlopen")) {
		((void (*)(void))dlsym(dlopen(argv[2], RTLD_NOW), "plain"))();
	} else if (is(mode, "realigned")) {
		realigned(argc);
	} else if (is(mode, "huge")) {
		huge_frame();
	} else if (is(mode, "deep")) {
		recurse(140);
	} else if (is(mode, "jit")) {
		/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
		run_code("\x55\x48\x89\xe5\xff\xd7\x5d\xc3");
	} else if (is(mode, "trampoline")) {
		/* push %rbp; xor %ebp,%ebp; call *%rdi; pop %rbp; ret */
		run_code("\x55\x31\xed\xff\xd7\x5d\xc3");
	} else if (is(mode, "deleted")) {
		/* It stays until its input ends, so that the file can be found through it. */
		unlink(argv[0]);
		plain();
		puts("done");
		fflush(stdout);
		getchar();
	} else {
		plain();
	}
	keep(NULL);
	return 0;
}
