// SPDX-License-Identifier: GPL-2.0
/* random_stacks COUNT: call getppid() so often, each time on a stack that cannot be compressed. */
#include <stdlib.h>
#include <unistd.h>
#include <sys/random.h>

int main(int argc, char **argv)
{
	char noise[64 * 1024];

	for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--) {
		if (getrandom(noise, sizeof(noise), 0) < 0)
			return 1;
		getppid();
	}
	return 0;
}
