/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that are inlined at an address, from the file's DWARF. perf's own way to get
 * them starts an addr2line for each file, which takes many seconds on a Go program or on node.
 */
#ifndef __PERF_LATENCY_INPUT_INLINES_H
#define __PERF_LATENCY_INPUT_INLINES_H

#include <linux/compiler.h>
#include <linux/types.h>

struct dso;
struct inlines;
struct model;

#ifdef HAVE_DWARF_SUPPORT

/* NULL if @dso has no DWARF. It must have its symbols loaded. */
struct inlines *inlines__new(struct dso *dso);
void inlines__delete(struct inlines *inlines);
/*
 * Store up to @room of them in @names, outermost first, as names of @model. @address is as
 * objdump shows it. Returns how many were stored.
 */
int inlines__find(struct inlines *inlines, u64 address, struct model *model, const char **names,
		  int room);

#else

static inline struct inlines *inlines__new(struct dso *dso __maybe_unused)
{
	return NULL;
}

static inline void inlines__delete(struct inlines *inlines __maybe_unused)
{
}

static inline int inlines__find(struct inlines *inlines __maybe_unused, u64 address __maybe_unused,
				struct model *model __maybe_unused,
				const char **names __maybe_unused, int room __maybe_unused)
{
	return 0;
}

#endif

#endif /* __PERF_LATENCY_INPUT_INLINES_H */
