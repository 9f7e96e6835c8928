// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>

#include "commands.h"

int clocks__profile(int argc __maybe_unused, const char **argv __maybe_unused)
{
	return -1;
}
