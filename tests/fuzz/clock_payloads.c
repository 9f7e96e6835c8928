// SPDX-License-Identifier: GPL-2.0
/* Fuzz the payload of samples, taken as sync points. */
#include <string.h>
#include <clocks/payload.h>
#include <clocks/sync.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct clock_model *model = clock_model__new();
	struct clock_sync *sync = clock_sync__new(model, CLK_SYSTEM_MASK | CLK_AUX_MASK);
	struct sync_point point = { };
	struct clock_answer answer;
	__u64 words[2 + 16 + PERF_CLOCK_AUX_NR];
	static FILE *null;

	null = null ?: fopen("/dev/null", "w");

	while (size >= sizeof(words[0])) {
		size_t len;

		memcpy(words, data, sizeof(words[0]));
		len = clock_payload__size(words);
		len = len < size ? len : size;
		memcpy(words, data, len);
		data += len;
		size -= len;

		if (!clock_payload__check(words, len, 0xff7f))
			continue;
		if (!size)
			clock_payload__dump(words, null);
		clock_payload__to_point(words, size % 2, &point);
		clock_sync__queue(sync, &point);
	}
	clock_sync__flush(sync, NULL);

	for_each_clk(clk, point.mask) {
		struct clock_time time = { point.value[clk] / 2, 0 };

		clock_model__convert(model, clk, CLK_MONO_RAW, -1, time, &answer);
	}

	for_each_clk(clk, CLK_AUX_MASK) {
		struct clock_time time = { point.aux[clk - CLK_AUX].value, 0 };

		clock_model__convert(model, clk, CLK_PERF, -1, time, &answer);
	}

	clock_sync__delete(sync);
	clock_model__delete(model);
	return 0;
}
