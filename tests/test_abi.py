# SPDX-License-Identifier: GPL-2.0
"""A client that has the numbers of the released ABI written out."""
import re

import pytest

from scenarios import ABI_CLIENT


@pytest.mark.skipif(not ABI_CLIENT.exists(), reason="there is no ../shared")
def test_a_client_of_the_released_abi_finds_nothing_wrong(vm_abi):
    text = (vm_abi / "out").read_text()
    assert re.search(r"(?m)^[1-9]\d* right, 0 wrong$", text), text
