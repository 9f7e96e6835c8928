# SPDX-License-Identifier: GPL-2.0
include ../../scripts/Makefile.include
include ../../scripts/utilities.mak

srctree ?= $(abspath $(CURDIR)/../../..)
include $(srctree)/tools/scripts/Makefile.arch

MAKEFLAGS += --no-print-directory

CFLAGS := $(EXTRA_WARNINGS) -Wall -Wextra -std=gnu11 -g -fPIC -fno-strict-aliasing -D_GNU_SOURCE
CFLAGS += -fstack-protector-strong -fno-semantic-interposition
CFLAGS += $(if $(filter 1,$(DEBUG)),,-O3 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
CFLAGS += $(if $(filter 0,$(WERROR)),,-Werror) $(EXTRA_CFLAGS)
CFLAGS += -I$(srctree)/tools/lib/clocks/include -I$(srctree)/tools/include
CFLAGS += -I$(srctree)/tools/arch/$(SRCARCH)/include/uapi -I$(srctree)/tools/include/uapi

all:

export srctree OUTPUT CC LD CFLAGS V
include $(srctree)/tools/build/Makefile.include

all: $(OUTPUT)libclocks.a

$(OUTPUT)libclocks-in.o: fixdep FORCE
	$(Q)$(MAKE) $(build)=libclocks

$(OUTPUT)libclocks.a: $(OUTPUT)libclocks-in.o
	$(QUIET_AR)$(RM) $@ && $(AR) rcs $@ $<

$(OUTPUT)test-libclocks: $(wildcard tests/*) $(OUTPUT)libclocks.a
	$(QUIET_LINK)$(CC) $(CFLAGS) -o $@ $(filter %.c %.a,$^) -lz

tests: $(OUTPUT)test-libclocks
	$(abspath $<)

clean:
	$(call QUIET_CLEAN, libclocks) $(RM) $(OUTPUT)libclocks.a $(OUTPUT)test-libclocks; \
	find $(or $(OUTPUT),.) -name '*.o' -o -name '*.o.cmd' -o -name '*.o.d' | xargs $(RM)

FORCE:

.PHONY: all tests clean FORCE
