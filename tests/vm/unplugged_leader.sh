# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Join a group whose CPU went away and came back.
unplugged_leader
