// SPDX-License-Identifier: GPL-2.0
#include <clocks/array.h>
#include <linux/kernel.h>

#include "util/debuginfo.h"
#include "util/dso.h"
#include "util/namespaces.h"
#include "util/symbol.h"
#include "util/latency/model/model.h"
#include "inlines.h"

/* Addresses of one compilation unit. Go and clang write no index of these. */
struct unit_range {
	s64 start, end;
	Dwarf_Die unit;
};

struct inlines {
	struct dso *dso;
	struct debuginfo *info;
	struct unit_range *ranges;
	size_t nr_ranges;
};

struct search {
	struct dso *dso;
	struct model *model;
	const char **names;
	int nr, room;
};

struct inlines *inlines__new(struct dso *dso)
{
	struct inlines *inlines = dso__symsrc_filename(dso) ? calloc(1, sizeof(*inlines)) : NULL;
	Dwarf_Addr base, start, end;
	struct nscookie cookie;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!inlines)
		return NULL;

	inlines->dso = dso;
	inlines->info = debuginfo__new(dso__symsrc_filename(dso));
	if (!inlines->info && dso__nsinfo(dso) && nsinfo__need_setns(dso__nsinfo(dso))) {
		nsinfo__mountns_enter(dso__nsinfo(dso), &cookie);
		inlines->info = debuginfo__new(dso__symsrc_filename(dso));
		nsinfo__mountns_exit(&cookie);
	}

	while (inlines->info &&
	       !dwarf_get_units(inlines->info->dbg, unit, &unit, NULL, NULL, &die, NULL)) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
			struct unit_range *range = array__push(inlines->ranges, inlines->nr_ranges);

			if (range)
				*range = (struct unit_range) { start, end, die };
		}
	}
	if (!inlines->nr_ranges) {
		inlines__delete(inlines);
		return NULL;
	}
	qsort(inlines->ranges, inlines->nr_ranges, sizeof(*inlines->ranges), earliest_first);
	return inlines;
}

void inlines__delete(struct inlines *inlines)
{
	if (inlines) {
		debuginfo__delete(inlines->info);
		free(inlines->ranges);
	}
	free(inlines);
}

static int add_function(Dwarf_Die *die, void *data)
{
	const char *mangled = die_get_linkage_name(die), *name = dwarf_diename(die);
	struct search *search = data;
	char *demangled;

	if (dwarf_tag(die) != DW_TAG_inlined_subroutine || !name || search->nr == search->room)
		return 0;

	demangled = mangled ? dso__demangle_sym(search->dso, 0, mangled) : NULL;
	search->names[search->nr] = model__name(search->model, demangled ?: name);
	search->nr += !!search->names[search->nr];
	free(demangled);
	return 0;
}

int inlines__find(struct inlines *inlines, u64 address, struct model *model, const char **names,
		  int room)
{
	struct search search = { inlines->dso, model, names, 0, room };
	size_t nr = count_before(inlines->ranges, inlines->nr_ranges, sizeof(*inlines->ranges),
				 address + 1);

	if (nr && (s64)address < inlines->ranges[nr - 1].end)
		cu_walk_functions_at(&inlines->ranges[nr - 1].unit, address, add_function, &search);
	return search.nr;
}
