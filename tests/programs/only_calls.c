// SPDX-License-Identifier: GPL-2.0
/*
 * only_calls NUMBER,NUMBER... COMMAND...
 *
 * Run a command under a seccomp filter that kills it for any other system call,
 * as a service's sandbox does. "all" gives a filter that allows everything.
 */
#include <err.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

static struct sock_filter code[BPF_MAXINSNS];
static struct sock_fprog filter = { 0, code };

static void add(struct sock_filter instruction)
{
	if (filter.len == BPF_MAXINSNS)
		errx(2, "too many calls");
	code[filter.len++] = instruction;
}

static void add_verdict(unsigned int verdict)
{
	add((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict));
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: only_calls NUMBER,NUMBER... COMMAND...");

	if (!strcmp(argv[1], "all"))
		add_verdict(SECCOMP_RET_ALLOW);
	add((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
					 offsetof(struct seccomp_data, nr)));
	for (char *word = strtok(argv[1], ","); word; word = strtok(NULL, ",")) {
		add((struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(word), 0, 1));
		add_verdict(SECCOMP_RET_ALLOW);
	}
	add_verdict(SECCOMP_RET_KILL_PROCESS);

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(2, "seccomp");
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
