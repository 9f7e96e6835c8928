// SPDX-License-Identifier: GPL-2.0
#include <json-c/json.h>

int main(void)
{
	return json_tokener_get_parse_end(json_tokener_new_ex(1));
}
