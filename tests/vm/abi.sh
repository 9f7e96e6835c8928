# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
abi-client all >out 2>&1 || true
