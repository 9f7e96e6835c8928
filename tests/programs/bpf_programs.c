// SPDX-License-Identifier: GPL-2.0
/* Print the ids of the BPF programs that are loaded. */
#include <stdio.h>
#include <unistd.h>
#include <linux/bpf.h>
#include <sys/syscall.h>

int main(void)
{
	static union bpf_attr attr;

	while (!syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &attr, sizeof(attr))) {
		printf("%u\n", attr.next_id);
		attr.start_id = attr.next_id;
	}
	return 0;
}
