// SPDX-License-Identifier: GPL-2.0
/* bpf_exists ID...: print those of the ids that belong to a loaded BPF program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/syscall.h>
#include <linux/bpf.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		union bpf_attr attr;

		memset(&attr, 0, sizeof(attr));
		attr.prog_id = atoi(argv[i]);
		if (syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &attr, sizeof(attr)) >= 0)
			puts(argv[i]);
	}
	return 0;
}
