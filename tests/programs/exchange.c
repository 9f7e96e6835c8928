// SPDX-License-Identifier: GPL-2.0
/*
 * exchange serve | exchange ADDRESS COUNT
 *
 * Requests and replies over UDP. Each side calls getpgid() with a number that
 * tells the step: 4 * N as it sends request N, then + 1 as the server has it and
 * + 2 as the client has the reply.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <arpa/inet.h>

#define PORT	7007
#define LAST	-1

static void serve(int fd, struct sockaddr_in *peer)
{
	socklen_t size = sizeof(*peer);
	int number = 0;

	if (bind(fd, (struct sockaddr *)peer, size))
		err(2, "bind");

	while (recvfrom(fd, &number, sizeof(number), 0, (struct sockaddr *)peer, &size) > 0 &&
	       number != LAST) {
		getpgid(4 * number + 1);
		sendto(fd, &number, sizeof(number), 0, (struct sockaddr *)peer, size);
	}
}

static void ask(int fd, const struct sockaddr_in *server, int count)
{
	struct timeval patience = { .tv_sec = 1 };
	int reply, last = LAST;

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (connect(fd, (const struct sockaddr *)server, sizeof(*server)))
		err(2, "connect");

	/* The server may not be up yet. */
	for (int number = 1, answered = 0; answered < count; number++) {
		if (number > count + 2000)
			errx(2, "the server does not answer");

		getpgid(4 * number);
		send(fd, &number, sizeof(number), 0);
		if (recv(fd, &reply, sizeof(reply), 0) > 0) {
			getpgid(4 * reply + 2);
			answered++;
		}
		usleep(20000);
	}
	send(fd, &last, sizeof(last), 0);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (argc == 2 && !strcmp(argv[1], "serve"))
		serve(fd, &address);
	else if (argc == 3 && inet_pton(AF_INET, argv[1], &address.sin_addr) == 1)
		ask(fd, &address, atoi(argv[2]));
	else
		errx(2, "usage: exchange serve | exchange ADDRESS COUNT");
	return 0;
}
