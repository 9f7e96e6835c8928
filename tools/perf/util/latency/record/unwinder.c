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
#if defined(__x86_64__)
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

static enum cfi_step follow_frame_pointer(struct cfi_frame *frame, const struct abi *abi,
					  const struct cfi *cfi)
{
	u64 fp = frame->registers[abi->fp];

	/* Only Go promises a frame pointer. Elsewhere, a 0 may be any variable. */
	if (!fp && cfi__runtime(cfi) == CFI_GO)
		return CFI_OUTERMOST;
	if (fp < frame->registers[abi->sp] ||
	    !cfi_frame__read(frame, fp, &frame->registers[abi->fp]) ||
	    !cfi_frame__read(frame, fp + frame->word_size, &frame->pc))
		return CFI_CUT;
	frame->registers[abi->sp] = fp + 2 * frame->word_size;
	frame->was_interrupted = false;
	return CFI_STEPPED;
}

/*
 * With -X perf, Python calls itself through a trampoline for each function. On x86-64 that may
 * only align the stack, and set no frame pointer. It is known by returning to @callee's file.
 */
static bool leave_trampoline(struct cfi_frame *frame, const struct abi *abi,
			     struct code_maps *maps, u32 pid, const struct cfi *callee)
{
	u64 sp = frame->registers[abi->sp], pc;
	struct code_place caller;

	if (cfi__runtime(callee) != CFI_PYTHON || frame->registers[abi->fp] == sp ||
	    !cfi_frame__read(frame, sp + frame->word_size, &pc) ||
	    !code_maps__find(maps, pid, pc, &caller) || caller.cfi != callee)
		return false;
	frame->registers[abi->sp] = sp + 2 * frame->word_size;
	frame->pc = pc;
	return true;
}

/* With @is_sure, @address must be code, so a record of its mapping was lost if there is none. */
static bool find_code(struct code_maps *maps, const struct perf_sample *sample, u64 address,
		      bool is_sure, struct code_place *place)
{
	return code_maps__find(maps, sample->pid, address, place) ||
	       (is_sure && code_maps__refresh(maps, sample->pid, sample->tid, sample->time) &&
		code_maps__find(maps, sample->pid, address, place));
}

size_t unwinder__walk(struct code_maps *maps, const struct perf_sample *sample, u64 *chain,
		      size_t room, u32 *goroutine)
{
	u64 kind = sample->user_regs ? sample->user_regs->abi : 0;
	const struct abi *abi = &abis[kind < ARRAY_SIZE(abis) ? kind : 0];
	const struct cfi *callee = NULL;
	struct code_place place;
	struct cfi_frame frame;
	bool is_code;
	size_t nr = 0;

	*goroutine = 0;
	if (!abi->nr_registers)
		return 0;

	first_frame(&frame, abi, sample);
	if (!frame.pc)
		return 0;
	chain[nr++] = frame.pc;
	is_code = abi->code_mask && find_code(maps, sample, frame.pc, frame.stack_size, &place);

	while (is_code) {
		u64 sp = frame.registers[abi->sp], pc = frame.pc, address;
		bool is_go = cfi__runtime(place.cfi) == CFI_GO, is_by_rule;
		enum cfi_step step;

		if (abi->go && !*goroutine && is_go)
			*goroutine = hash_64(frame.registers[abi->go], 32) ?: 1;
		step = place.cfi ? cfi__step(place.cfi, place.offset, &frame) : CFI_NO_RULE;
		is_by_rule = step == CFI_STEPPED;
		if (!place.cfi && leave_trampoline(&frame, abi, maps, sample->pid, callee))
			step = CFI_STEPPED;
		if (step == CFI_NO_RULE)
			step = follow_frame_pointer(&frame, abi, place.cfi);
		if (step == CFI_OUTERMOST)
			return nr;
		if (step == CFI_CUT || nr == room - 1 ||
		    (frame.registers[abi->sp] == sp && frame.pc == pc))
			break;

		/* A signal handler returns to the start of a trampoline, and not after a call. */
		if (frame.was_interrupted)
			chain[nr - 1] = pc;
		/* A call may be the last instruction of its function. */
		frame.pc &= abi->code_mask;
		frame.registers[abi->nr_registers - 1] = frame.pc;
		address = frame.pc - !frame.was_interrupted;
		callee = place.cfi;
		is_code = find_code(maps, sample, address, is_by_rule && !is_go, &place);
		if (is_code)
			chain[nr++] = address;
	}
	chain[nr++] = CHAIN_TRUNCATED;
	return nr;
}
