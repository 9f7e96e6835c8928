// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/kernel.h>

#include "util/sample.h"
#include "cfi.h"
#include "code-maps.h"
#include "unwinder.h"

/**
 * struct abi - the registers of one kind of program, by their DWARF numbers
 * @nr_registers: how many there are; the last is the program counter
 * @sp: the stack pointer
 * @fp: the frame pointer, which points to the caller's, followed by the return address
 * @go: where Go keeps the running goroutine, or 0
 * @code_mask: the bits of a return address that are no signature
 * @in_sample: the number that perf has for each, from asm/perf_regs.h
 */
struct abi {
	u8 nr_registers, sp, fp, go;
	u64 code_mask;
	u8 in_sample[CFI_NR_REGISTERS];
};

static const struct abi abis[PERF_SAMPLE_REGS_ABI_64 + 1] = {
#if defined(__x86_64__) || defined(__i386__)
	[PERF_SAMPLE_REGS_ABI_32] = { 9, 4, 5, 0, UINT32_MAX, { 0, 2, 3, 1, 7, 6, 4, 5, 8 } },
	[PERF_SAMPLE_REGS_ABI_64] = {
		17, 7, 6, 14, UINT64_MAX,
		{ 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	},
#elif defined(__aarch64__)
	/* Of a 32-bit program, only the program counter is known. */
	[PERF_SAMPLE_REGS_ABI_32] = { 1, 0, 0, 0, 0, { 32 } },
	[PERF_SAMPLE_REGS_ABI_64] = {
		33, 31, 29, 28, (1ULL << 48) - 1,
		{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
		  23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	},
#endif
};

bool unwinder__knows_architecture(void)
{
	return abis[PERF_SAMPLE_REGS_ABI_64].nr_registers;
}

static void first_frame(struct cfi_frame *frame, const struct abi *abi,
			const struct perf_sample *sample)
{
	const struct regs_dump *dump = sample->user_regs;

	*frame = (struct cfi_frame) {
		.nr_registers = abi->nr_registers, .sp = abi->sp, .was_interrupted = true,
		.word_size = dump->abi == PERF_SAMPLE_REGS_ABI_64 ? 8 : 4,
		.stack = sample->user_stack.data, .stack_size = sample->user_stack.size,
	};
	for (int i = 0; i < abi->nr_registers; i++) {
		u64 bit = 1ULL << abi->in_sample[i];

		if (dump->mask & bit)
			frame->registers[i] = dump->regs[hweight64(dump->mask & (bit - 1))];
	}
	frame->pc = frame->registers[abi->nr_registers - 1];
	frame->stack_start = frame->registers[abi->sp];
}

static enum cfi_step follow_frame_pointer(struct cfi_frame *frame, const struct abi *abi)
{
	u64 fp = frame->registers[abi->fp];

	if (fp < frame->registers[abi->sp] ||
	    !cfi_frame__read(frame, fp, &frame->registers[abi->fp]) ||
	    !cfi_frame__read(frame, fp + frame->word_size, &frame->pc))
		return CFI_END;
	frame->registers[abi->sp] = fp + 2 * frame->word_size;
	frame->was_interrupted = false;
	return CFI_STEPPED;
}

size_t unwinder__walk(struct code_maps *maps, const struct perf_sample *sample, u64 *chain,
		      size_t room, u32 *goroutine)
{
	u64 kind = sample->user_regs ? sample->user_regs->abi : 0;
	const struct abi *abi = &abis[kind < ARRAY_SIZE(abis) ? kind : 0];
	struct code_place place;
	struct cfi_frame frame;
	size_t nr = 0;

	*goroutine = 0;
	if (!abi->nr_registers || !room)
		return 0;

	first_frame(&frame, abi, sample);
	if (!frame.pc)
		return 0;
	chain[nr++] = frame.pc;
	if (!code_maps__find(maps, sample->pid, frame.pc, &place)) {
		if (frame.stack_size)
			code_maps__refresh(maps, sample->pid, sample->tid, sample->time);
		if (!code_maps__find(maps, sample->pid, frame.pc, &place))
			return nr;
	}

	while (nr < room && abi->code_mask) {
		u64 sp = frame.registers[abi->sp], pc = frame.pc, address;
		enum cfi_step step = CFI_NO_RULE;

		if (abi->go && !*goroutine && place.cfi && cfi__is_go(place.cfi))
			*goroutine = hash_64(frame.registers[abi->go], 32) ?: 1;
		if (place.cfi)
			step = cfi__step(place.cfi, place.offset, &frame);
		if (step == CFI_NO_RULE)
			step = follow_frame_pointer(&frame, abi);
		/* A signal handler returns to the start of a trampoline, and not after a call. */
		else if (step == CFI_STEPPED && frame.was_interrupted)
			chain[nr - 1] = pc;

		/* A call may be the last instruction of its function. */
		frame.pc &= abi->code_mask;
		address = frame.pc - !frame.was_interrupted;
		if (step == CFI_END || (frame.registers[abi->sp] == sp && frame.pc == pc) ||
		    !code_maps__find(maps, sample->pid, address, &place))
			break;
		frame.registers[abi->nr_registers - 1] = frame.pc;
		chain[nr++] = address;
	}
	return nr;
}
