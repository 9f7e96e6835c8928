// SPDX-License-Identifier: GPL-2.0
/*
 * A JIT in miniature, for x86-64. It runs two functions, one after the other, at
 * one address, so only the times in its jitdump can tell them apart.
 */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "disturb.h"

struct dump_header {
	uint32_t magic, version, size, machine, pad, pid;
	uint64_t time_ns, flags;
};

struct code_load {
	uint32_t id, size;
	uint64_t time_ns;
	uint32_t pid, tid;
	uint64_t vma, address, code_size, index;
	char name[16];
	unsigned char code[16];
};

static void load_and_run(int fd, void *page, int index, const char *name)
{
	struct code_load load = {
		.size = sizeof(load), .pid = getpid(), .tid = getpid(), .index = index,
		.vma = (uintptr_t)page, .address = (uintptr_t)page, .code_size = sizeof(load.code),
		/* mov $0x100000, %ecx; 1: dec %ecx; jnz 1b; ret */
		.code = { 0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3 },
	};

	snprintf(load.name, sizeof(load.name), "%s", name);
	memcpy(page, load.code, sizeof(load.code));
	load.time_ns = read_clock(CLOCK_MONOTONIC);
	if (write(fd, &load, sizeof(load)) != sizeof(load))
		err(2, "write");

	printf("%s %lld\n", name, (long long)load.time_ns);
	while (read_clock(CLOCK_MONOTONIC) < (int64_t)load.time_ns + SECOND_NS / 5)
		((void (*)(void))page)();
}

int main(void)
{
	struct dump_header header = {
		0x4a695444, 1, sizeof(header), EM_X86_64, 0, getpid(), read_clock(CLOCK_MONOTONIC),
	};
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	fd = open(path, O_CREAT | O_RDWR | O_TRUNC, 0644);
	/* perf finds the dump by this mapping. */
	if (page == MAP_FAILED || write(fd, &header, sizeof(header)) != sizeof(header) ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		err(2, "%s", path);

	load_and_run(fd, page, 1, "jitted_first");
	load_and_run(fd, page, 2, "jitted_second");
	return 0;
}
