#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run the tests on what is built. TESTS= has more arguments for pytest.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

cd "$TOP"
eval "set -- ${TESTS:-}"
exec $PYTHON -m pytest --basetemp="$BUILD/test" -o cache_dir="$BUILD/pytest-cache" "$@"
