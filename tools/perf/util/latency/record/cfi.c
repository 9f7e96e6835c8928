// SPDX-License-Identifier: GPL-2.0
#include "cfi.h"

#ifdef HAVE_DWARF_CFI_SUPPORT
#include <dwarf.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <sys/auxv.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/build-id.h"
#include "util/latency/model/ids.h"

/* A file forgets its rules when it has this many, which is about 10 MB. */
#define MAX_RULES	65536
#define MAX_OPERANDS	16
/* The code at the entry point of a file is no longer than this. */
#define ENTRY_SIZE	32

/* CFA is the canonical frame address. */
enum { FROM_REGISTER, AT_CFA, FROM_CFA, BY_EXPRESSION };

/* How to get a value of the caller's frame. */
struct recipe {
	u8 how, target, source, nr_ops;
	s32 offset;
	/* libdw keeps these as long as the table. */
	const Dwarf_Op *ops;
};

struct rule {
	struct recipe cfa;
	u8 return_register, nr_changed;
	bool is_signal, is_outermost;
	/* Go starts a goroutine as if the first byte of goexit() had called it. */
	bool may_be_goexit;
	struct recipe changed[];
};

struct cfi {
	Elf *elf, *debug_elf;
	void *image;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame, *debug_frame;
	enum cfi_runtime runtime;
	/* By offset in the file. NULL stands for an address that has no rule. */
	struct hashmap rules;
};

/* libdw would read and inflate every debug section, so all but the one are hidden from it. */
static void read_debug_frame(struct cfi *cfi, Elf *elf)
{
	Elf_Scn *section = NULL;
	bool has_table = false;
	GElf_Shdr header;
	size_t names;

	while (!elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (!strcmp(name, ".go.buildinfo"))
			cfi->runtime = CFI_GO;
		else if (!strcmp(name, ".PyRuntime"))
			cfi->runtime = CFI_PYTHON;

		if (!strcmp(name, ".debug_frame") || !strcmp(name, ".zdebug_frame")) {
			has_table = true;
		} else if (strstarts(name, ".debug_") || strstarts(name, ".zdebug_")) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
	cfi->dwarf = has_table ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	cfi->debug_frame = cfi->dwarf ? dwarf_getcfi(cfi->dwarf) : NULL;
}

static void read_debug_file(struct cfi *cfi, const void *id, size_t id_size)
{
	char text[SBUILD_ID_SIZE], path[SBUILD_ID_SIZE + 64];
	struct build_id build_id = { .size = id_size };
	int fd;

	memcpy(build_id.data, id, id_size);
	build_id__sprintf(&build_id, text);
	snprintf(path, sizeof(path), "/usr/lib/debug/.build-id/%.2s/%s.debug", text, text + 2);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;

	cfi->debug_elf = elf_begin(fd, ELF_C_READ, NULL);
	read_debug_frame(cfi, cfi->debug_elf);
	elf_cntl(cfi->debug_elf, ELF_C_FDDONE);
	close(fd);
}

static struct cfi *read_elf(Elf *elf, const u8 *id, size_t id_size)
{
	const void *own_id;
	ssize_t own_size = elf ? dwelf_elf_gnu_build_id(elf, &own_id) : 0;
	struct cfi *cfi = NULL;
	GElf_Phdr segment;

	/* Asking for one segment reads them all. A record may pad a build ID with zeros. */
	own_size = min_t(ssize_t, own_size, BUILD_ID_SIZE);
	if (gelf_getphdr(elf, 0, &segment) &&
	    (!id_size || (own_size > 0 && !memcmp(own_id, id, own_size))))
		cfi = calloc(1, sizeof(*cfi));
	if (!cfi) {
		elf_end(elf);
		return NULL;
	}

	id_map__init(&cfi->rules);
	cfi->elf = elf;
	cfi->eh_frame = dwarf_getcfi_elf(elf);
	read_debug_frame(cfi, elf);
	if (!cfi->dwarf && own_size > 0)
		read_debug_file(cfi, own_id, own_size);
	elf_cntl(elf, ELF_C_FDDONE);
	return cfi;
}

struct cfi *cfi__read(int fd, const u8 *id, size_t id_size)
{
	elf_version(EV_CURRENT);
	return read_elf(elf_begin(fd, ELF_C_READ, NULL), id, id_size);
}

#define own_header_t	ElfW(Ehdr)

struct cfi *cfi__read_vdso(void)
{
	unsigned long address = getauxval(AT_SYSINFO_EHDR);
	const own_header_t *header = (void *)address;
	size_t size = header ? header->e_shoff + header->e_shnum * header->e_shentsize : 0;
	void *image = header ? memdup(header, size) : NULL;
	struct cfi *cfi;

	elf_version(EV_CURRENT);
	cfi = read_elf(elf_memory(image, size), NULL, 0);
	if (cfi)
		cfi->image = image;
	else
		free(image);
	return cfi;
}

static void forget_rules(struct hashmap *rules)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(rules, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(rules);
}

void cfi__delete(struct cfi *cfi)
{
	if (!cfi)
		return;

	forget_rules(&cfi->rules);
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	elf_end(cfi->debug_elf);
	elf_end(cfi->elf);
	free(cfi->image);
	free(cfi);
}

enum cfi_runtime cfi__runtime(const struct cfi *cfi)
{
	return cfi ? cfi->runtime : CFI_PLAIN;
}

/* The address that the file's tables have for @offset, or 0. */
static u64 address_of(const struct cfi *cfi, u64 offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(cfi->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return offset - segment.p_offset + segment.p_vaddr;
	}
	return 0;
}

/* libdw writes the simple rules as expressions too, in memory that does not last. */
static struct recipe recipe_of(const Dwarf_Op *ops, size_t nr, bool is_simple)
{
	struct recipe recipe = { .how = BY_EXPRESSION, .ops = ops, .nr_ops = nr < 256 ? nr : 0 };

	if (nr == 1 && (ops->atom == DW_OP_regx || ops->atom == DW_OP_bregx)) {
		recipe.how = FROM_REGISTER;
		recipe.source = min_t(u64, ops->number, CFI_NR_REGISTERS);
		recipe.offset = ops->atom == DW_OP_bregx ? ops->number2 : 0;
	} else if (is_simple) {
		recipe.how = ops[nr - 1].atom == DW_OP_stack_value ? FROM_CFA : AT_CFA;
		recipe.offset = nr > 1 && ops[1].atom == DW_OP_plus_uconst ? ops[1].number : 0;
	}
	return recipe;
}

static struct rule *new_rule(Dwarf_Frame *row, int nr_registers)
{
	struct recipe changed[CFI_NR_REGISTERS];
	struct rule head = { }, *rule;
	int return_register = dwarf_frame_info(row, NULL, NULL, &head.is_signal);
	Dwarf_Op simple[3], *ops;
	size_t nr;

	if (return_register < 0 || return_register >= nr_registers ||
	    dwarf_frame_cfa(row, &ops, &nr) || !nr)
		return NULL;
	head.return_register = return_register;
	head.cfa = recipe_of(ops, nr, false);

	/* Other undefined registers keep their values: libdw takes some saved ones for such. */
	for (int i = 0; i < nr_registers; i++) {
		if (dwarf_frame_register(row, i, simple, &ops, &nr))
			return NULL;
		head.is_outermost |= i == return_register && !nr && ops;
		if (nr) {
			changed[head.nr_changed] = recipe_of(ops, nr, ops == simple);
			changed[head.nr_changed++].target = i;
		}
	}

	rule = malloc(sizeof(*rule) + head.nr_changed * sizeof(*changed));
	if (rule) {
		*rule = head;
		memcpy(rule->changed, changed, head.nr_changed * sizeof(*changed));
	}
	return rule;
}

static struct rule *read_rule(struct cfi *cfi, u64 address, int nr_registers)
{
	static const struct rule outermost = { .is_outermost = true };
	struct rule *rule = NULL;
	Dwarf_Frame *row;
	GElf_Ehdr header;
	Dwarf_Addr start;

	if (!dwarf_cfi_addrframe(cfi->eh_frame, address, &row) ||
	    !dwarf_cfi_addrframe(cfi->debug_frame, address, &row)) {
		rule = new_rule(row, nr_registers);
		if (rule && cfi->runtime == CFI_GO &&
		    dwarf_frame_info(row, &start, NULL, NULL) >= 0)
			rule->may_be_goexit = start == address;
		free(row);
	} else if (gelf_getehdr(cfi->elf, &header) && header.e_entry &&
		   address - header.e_entry < ENTRY_SIZE) {
		/* The dynamic linker has no rule for where it starts. */
		rule = memdup(&outermost, sizeof(outermost));
	}
	return rule;
}

static const struct rule *findnew_rule(struct cfi *cfi, u64 offset, int nr_registers)
{
	struct rule *rule;

	if (hashmap__find(&cfi->rules, offset, &rule))
		return rule;
	if (hashmap__size(&cfi->rules) == MAX_RULES)
		forget_rules(&cfi->rules);

	rule = read_rule(cfi, address_of(cfi, offset), nr_registers);
	if (!hashmap__add(&cfi->rules, offset, rule))
		return rule;
	free(rule);
	return NULL;
}

static bool combine(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right & 63;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

/* This knows what is used for PLTs, signal frames, realigned stacks and OpenSSL's assembly. */
static bool evaluate(const struct recipe *recipe, const struct cfi_frame *frame, u64 cfa,
		     u64 *value)
{
	u64 operands[MAX_OPERANDS];
	int nr = 0;

	for (const Dwarf_Op *op = recipe->ops; op < recipe->ops + recipe->nr_ops; op++) {
		u8 atom = op->atom;

		if (nr == MAX_OPERANDS)
			return false;
		if (atom == DW_OP_call_frame_cfa)
			operands[nr++] = cfa;
		else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
			operands[nr++] = atom - DW_OP_lit0;
		else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
			operands[nr++] = op->number;
		else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
			operands[nr++] = frame->registers[atom - DW_OP_breg0] + op->number;
		else if (nr && atom == DW_OP_plus_uconst)
			operands[nr - 1] += op->number;
		else if (nr && atom == DW_OP_drop)
			nr--;
		else if (nr > 1 && combine(atom, &operands[nr - 2], operands[nr - 1]))
			nr--;
		else if (atom != DW_OP_stack_value &&
			 (!nr || atom != DW_OP_deref ||
			  !cfi_frame__read(frame, operands[nr - 1], &operands[nr - 1])))
			return false;
	}
	if (nr)
		*value = operands[nr - 1];
	return nr;
}

static bool follow(const struct recipe *recipe, bool is_cfa, const struct cfi_frame *frame,
		   u64 cfa, u64 *value)
{
	switch (recipe->how) {
	case AT_CFA:
		return cfi_frame__read(frame, cfa + recipe->offset, value);
	case FROM_CFA:
		*value = cfa + recipe->offset;
		return true;
	case FROM_REGISTER:
		if (recipe->source >= frame->nr_registers)
			return false;
		*value = frame->registers[recipe->source] + recipe->offset;
		return true;
	case BY_EXPRESSION:
	default:
		return evaluate(recipe, frame, cfa, value) &&
		       (is_cfa || recipe->ops[recipe->nr_ops - 1].atom == DW_OP_stack_value ||
			cfi_frame__read(frame, *value, value));
	}
}

enum cfi_step cfi__step(struct cfi *cfi, u64 offset, struct cfi_frame *frame)
{
	const struct rule *rule = findnew_rule(cfi, offset, frame->nr_registers);
	u64 values[CFI_NR_REGISTERS], cfa;

	if (!rule)
		return CFI_NO_RULE;
	if (rule->is_outermost || (rule->may_be_goexit && !frame->was_interrupted))
		return CFI_OUTERMOST;
	if (!follow(&rule->cfa, true, frame, 0, &cfa))
		return CFI_CUT;

	for (int i = 0; i < rule->nr_changed; i++) {
		const struct recipe *recipe = &rule->changed[i];

		if (follow(recipe, false, frame, cfa, &values[i]))
			continue;
		if (recipe->target == rule->return_register)
			return CFI_CUT;
		/* An epilogue has restored it already, and its place is below the copy. */
		values[i] = frame->registers[recipe->target];
	}

	frame->registers[frame->sp] = cfa;
	for (int i = 0; i < rule->nr_changed; i++)
		frame->registers[rule->changed[i].target] = values[i];
	frame->pc = frame->registers[rule->return_register];
	frame->was_interrupted = rule->is_signal;
	return CFI_STEPPED;
}
#endif /* HAVE_DWARF_CFI_SUPPORT */
