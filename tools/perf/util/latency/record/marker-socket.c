// SPDX-License-Identifier: GPL-2.0
#include <sys/socket.h>

#include "marker-block.h"
#include "marker-socket.h"

/* After so many, the markers get their turn again. */
#define MAX_ANSWERS	64

int marker_socket__open(void)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -1;

	for (int slot = 0; slot < PERF_MARKER_SOCKETS; slot++) {
		struct perf_marker__address address = perf_marker__address_of(slot);

		if (!bind(fd, (struct sockaddr *)&address, sizeof(address)) &&
		    !listen(fd, SOMAXCONN))
			return fd;
	}
	close(fd);
	return -1;
}

static void send_descriptor(int client, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fd))];
	} control = { .bytes = { } };
	char byte = 0;
	struct iovec data = { &byte, 1 };
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};

	control.header.cmsg_len = CMSG_LEN(sizeof(fd));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	sendmsg(client, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void marker_socket__serve(int fd, int (*grant)(void *context, pid_t pid, uid_t uid),
			  void *context)
{
	for (int i = 0; i < MAX_ANSWERS; i++) {
		int client = accept4(fd, NULL, NULL, SOCK_CLOEXEC), arena = -1;
		struct ucred peer;
		socklen_t size = sizeof(peer);

		if (client < 0)
			return;
		if (!getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size))
			arena = grant(context, peer.pid, peer.uid);
		if (arena >= 0) {
			send_descriptor(client, arena);
			close(arena);
		}
		close(client);
	}
}
