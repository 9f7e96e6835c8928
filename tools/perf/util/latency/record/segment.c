// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "util/clocks/record/host.h"
#include "util/debug.h"
#include "util/perf-hooks.h"
#include "util/record.h"
#include "util/synthetic-events.h"
#include "segment.h"

#define SIZE_CHECK_US	50000

/* In the recorder: the socket to its parent, and the descriptor that its output's path names. */
static int parent_fd = -1, output_fd;
static off_t size_limit;
static sig_atomic_t is_full;

/* A time, and perhaps a descriptor. */
struct message {
	struct msghdr header;
	struct iovec data;
	s64 time_ns;
	char control[CMSG_SPACE(sizeof(int))] __aligned(sizeof(long));
};

static void message__init(struct message *message, bool has_fd)
{
	*message = (struct message) {
		.header = {
			.msg_iov = &message->data, .msg_iovlen = 1,
			.msg_control = message->control,
			.msg_controllen = has_fd ? sizeof(message->control) : 0,
		},
		.data = { &message->time_ns, sizeof(message->time_ns) },
	};
}

/* Send the time, and @fd unless that is -1. */
static void tell_parent(int fd)
{
	struct message message;
	struct cmsghdr *rights;

	message__init(&message, fd >= 0);
	message.time_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	rights = CMSG_FIRSTHDR(&message.header);
	if (rights) {
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		rights->cmsg_len = CMSG_LEN(sizeof(fd));
		memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	}
	if (TEMP_FAILURE_RETRY(sendmsg(parent_fd, &message.header, MSG_NOSIGNAL)) < 0) {
		pr_err("Cannot hand over the recording: %m.\n");
		_exit(1);
	}
}

static int new_file(void)
{
	int fd = memfd_create("perf.data", MFD_CLOEXEC);

	if (fd < 0 || fchmod(fd, 0600)) {
		pr_err("Cannot make a file in memory: %m.\n");
		_exit(1);
	}
	return fd;
}

bool segment__is_recorded(void)
{
	return parent_fd >= 0;
}

bool segment__hand_over(void)
{
	char receipt;
	int fd;

	if (!segment__is_recorded())
		return false;

	/* Wait until the last message was taken, so that a stopped parent costs no memory. */
	if (TEMP_FAILURE_RETRY(read(parent_fd, &receipt, 1)) != 1)
		_exit(1);
	tell_parent(output_fd);
	fd = new_file();
	dup3(fd, output_fd, O_CLOEXEC);
	close(fd);
	WRITE_ONCE(is_full, false);
	return true;
}

/* perf record switches either by size or at a signal. This also has it empty its rings often. */
static void check_size(int signal __maybe_unused)
{
	struct stat status;

	if (!is_full && !fstat(output_fd, &status) && status.st_size >= size_limit) {
		is_full = true;
		raise(SIGUSR2);
	}
}

/* Only the first segment lists the threads of /proc, which is slow on a large machine. */
static void on_start(void *context __maybe_unused)
{
	const struct itimerval often = { { 0, SIZE_CHECK_US }, { 0, SIZE_CHECK_US } };

	signal(SIGALRM, check_size);
	setitimer(ITIMER_REAL, &often, NULL);
	for (const struct option *option = record_options; option->type != OPTION_END; option++) {
		if (option->long_name && !strcmp(option->long_name, "synth"))
			((struct record_opts *)option->value)->synth &= ~PERF_SYNTH_TASK;
	}
	quiet = true;
	tell_parent(-1);
}

static int run_recorder(int (*record)(int, const char **), int argc, const char **argv, u64 size)
{
	const char *all[argc + 3];
	char output[48];

	output_fd = new_file();
	snprintf(output, sizeof(output), "--output=/proc/self/fd/%d", output_fd);
	size_limit = size;
	memcpy(all, argv, argc * sizeof(*argv));
	all[argc++] = output;
	all[argc++] = "--switch-output=signal";
	all[argc] = NULL;

	/* These are for the parent, and may be sent to all processes of our name. */
	signal(SIGUSR1, SIG_IGN);
	signal(SIGUSR2, SIG_IGN);
	perf_hooks__set_hook("record_start", on_start, NULL);
	return record(argc, all);
}

pid_t child__fork(int signal)
{
	pid_t parent = getpid(), pid;
	sigset_t none;

	fflush(NULL);
	pid = fork();
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, signal);
	if (getppid() != parent)
		_exit(1);
	setpgid(0, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}

int segment_source__start(struct segment_source *source, int (*record)(int, const char **),
			  int argc, const char **argv, u64 size)
{
	int pair[2], err;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;

	*source = (struct segment_source) { .pid = child__fork(SIGKILL), .socket = pair[0] };
	if (!source->pid) {
		close(pair[0]);
		parent_fd = pair[1];
		exit(!!run_recorder(record, argc, argv, size));
	}
	err = source->pid < 0 ? -errno : 0;
	close(pair[1]);
	return err;
}

void segment_source__cut(const struct segment_source *source)
{
	if (source->pid > 0)
		kill(source->pid, SIGUSR2);
}

void segment_source__stop(const struct segment_source *source)
{
	if (source->pid > 0)
		kill(source->pid, SIGTERM);
}

enum segment_news segment_source__take(struct segment_source *source, struct segment *segment)
{
	struct message message;
	struct cmsghdr *rights;
	struct stat status = { };
	ssize_t size;

	/* A receipt that the recorder has left unread is reported before its last segment. */
	do {
		message__init(&message, true);
		size = recvmsg(source->socket, &message.header, MSG_CMSG_CLOEXEC);
	} while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size <= 0 || message.header.msg_flags & MSG_CTRUNC)
		return SEGMENT_NO_MORE;

	send(source->socket, "", 1, MSG_NOSIGNAL);
	*segment = (struct segment) { .start_ns = source->start_ns, .end_ns = message.time_ns };
	source->start_ns = message.time_ns;
	rights = CMSG_FIRSTHDR(&message.header);
	if (!rights)
		return SEGMENT_STARTED;

	memcpy(&segment->fd, CMSG_DATA(rights), sizeof(segment->fd));
	fstat(segment->fd, &status);
	segment->size = status.st_size;
	return SEGMENT_FINISHED;
}
