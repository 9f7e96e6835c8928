// SPDX-License-Identifier: GPL-2.0
/* Finding the arenas that a running process has mapped. */
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <linux/kernel.h>

#include "arena.h"

/* Set @path to a descriptor of @pid for the arena with @inode. */
static bool find_descriptor(pid_t pid, u64 inode, char *path, size_t size)
{
	struct dirent *entry;
	bool is_found = false;
	DIR *dir;

	scnprintf(path, size, "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return false;

	while (!is_found && (entry = readdir(dir))) {
		char name[sizeof(MARKER_ARENA_NAME) + 1] = "";
		struct stat status;

		scnprintf(path, size, "/proc/%d/fd/%s", pid, entry->d_name);
		is_found = readlink(path, name, sizeof(name) - 1) > 0 &&
			   !strcmp(name, MARKER_ARENA_NAME) && !stat(path, &status) &&
			   status.st_ino == inode;
	}
	closedir(dir);
	return is_found;
}

void marker_arena__find(pid_t pid, void (*found)(void *context, pid_t pid, const char *path),
			void *context)
{
	char path[96], *line = NULL;
	size_t size = 0;
	FILE *fp;

	scnprintf(path, sizeof(path), "/proc/%d/maps", pid);
	fp = fopen(path, "re");
	if (!fp)
		return;

	while (getline(&line, &size, fp) > 0) {
		const char *name = strchr(line, '/');
		u64 start, end, inode;

		if (!name || strcmp(name, MARKER_ARENA_NAME "\n") ||
		    sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %*s %*s %" SCNu64, &start, &end,
			   &inode) != 3)
			continue;

		/* A daemon may have closed the descriptor. map_files/ needs privilege. */
		if (!find_descriptor(pid, inode, path, sizeof(path)))
			scnprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
				  pid, start, end);
		found(context, pid, path);
	}
	free(line);
	fclose(fp);
}
