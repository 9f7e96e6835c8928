/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call frame information of one ELF file: how to get from a frame to its caller's. libdw
 * works out the rule for an address once, and later steps at that address only apply it.
 */
#ifndef __PERF_LATENCY_RECORD_CFI_H
#define __PERF_LATENCY_RECORD_CFI_H

#include <stdbool.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>

#define CFI_NR_REGISTERS	33

struct cfi;

/**
 * struct cfi_frame - one frame of a copied stack
 * @registers: by their DWARF numbers
 * @nr_registers: how many this architecture has
 * @sp: the number of the stack pointer
 * @word_size: 4 or 8
 * @pc: where the frame executes
 * @was_interrupted: @pc is the next instruction to run, and not a return address
 * @stack: the copy
 * @stack_start: the address that it was copied from
 * @stack_size: its size
 */
struct cfi_frame {
	u64 registers[CFI_NR_REGISTERS];
	u8 nr_registers, sp, word_size;
	u64 pc;
	bool was_interrupted;
	const void *stack;
	u64 stack_start, stack_size;
};

enum cfi_step {
	/* The frame is now that of the caller. */
	CFI_STEPPED,
	/* The frame has no caller. */
	CFI_OUTERMOST,
	/* The caller's frame lies beyond the copy, or cannot be found. */
	CFI_CUT,
	/* The file says nothing about that address. The frame is as it was. */
	CFI_NO_RULE,
};

/* The runtimes whose stacks need more than their tables say. */
enum cfi_runtime { CFI_PLAIN, CFI_GO, CFI_PYTHON };

/* Read the word at @address. Returns false if it is not in the copy. */
static inline bool cfi_frame__read(const struct cfi_frame *frame, u64 address, u64 *value)
{
	u64 offset = address - frame->stack_start;
	u32 half;

	if (offset >= frame->stack_size || frame->stack_size - offset < frame->word_size)
		return false;
	if (frame->word_size == sizeof(*value)) {
		memcpy(value, frame->stack + offset, sizeof(*value));
	} else {
		memcpy(&half, frame->stack + offset, sizeof(half));
		*value = half;
	}
	return true;
}

#ifdef HAVE_DWARF_CFI_SUPPORT

/*
 * Read the tables of the file @fd into memory, so that the file may be closed, changed or
 * removed afterwards. Returns NULL if it is no ELF file, or if @id_size is not 0 and the file
 * has another build ID than @id.
 */
struct cfi *cfi__read(int fd, const u8 *id, size_t id_size);
/* The tables of this process's vDSO, or NULL. */
struct cfi *cfi__read_vdso(void);
void cfi__delete(struct cfi *cfi);

/* @cfi may be NULL. */
enum cfi_runtime cfi__runtime(const struct cfi *cfi);
/* Unwind @frame, whose code is at @offset in the file. */
enum cfi_step cfi__step(struct cfi *cfi, u64 offset, struct cfi_frame *frame);

#else

static inline struct cfi *cfi__read(int fd __maybe_unused, const u8 *id __maybe_unused,
				    size_t id_size __maybe_unused)
{
	return NULL;
}

static inline struct cfi *cfi__read_vdso(void)
{
	return NULL;
}

static inline void cfi__delete(struct cfi *cfi __maybe_unused)
{
}

static inline enum cfi_runtime cfi__runtime(const struct cfi *cfi __maybe_unused)
{
	return CFI_PLAIN;
}

static inline enum cfi_step cfi__step(struct cfi *cfi __maybe_unused, u64 offset __maybe_unused,
				      struct cfi_frame *frame __maybe_unused)
{
	return CFI_NO_RULE;
}

#endif /* HAVE_DWARF_CFI_SUPPORT */
#endif /* __PERF_LATENCY_RECORD_CFI_H */
