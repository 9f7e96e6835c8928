// SPDX-License-Identifier: GPL-2.0
/* Take a page fault in a function that x86-64 JIT code calls, and print the process id. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>

static char *pages;

static void touch_a_page(void)
{
	pages[4096] = 1;
}

int main(void)
{
	/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
	static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	char path[64];
	FILE *map;

	pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (pages == MAP_FAILED || !map)
		return 1;

	memcpy(pages, code, sizeof(code));
	fprintf(map, "%lx %zx compiled_late\n", (unsigned long)pages, sizeof(code));
	fclose(map);
	((void (*)(void (*)(void)))pages)(touch_a_page);
	printf("%d\n", getpid());
	return 0;
}
