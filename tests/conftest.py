import compileall
import os
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"  # seconds: a test waits no longer for the model hub
# Hundreds of jobs start, and where Python may not cache bytecode, each would compile the package.
# Checked by hash, the bytecode also serves a copy whose files have new times.
compileall.compile_dir(
    Path(__file__).parents[1] / "workflow_scripts",
    quiet=1,
    invalidation_mode=PycInvalidationMode.CHECKED_HASH,
)
if "pretend_cuda" in sys.modules:  # a stand-in for CUDA, which has no memory of its own
    torch.cuda.get_device_properties(0).total_memory = 16 * 10**9


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data beside the checkout. Tests that read it skip without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real data beside the checkout")
    return folder


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
