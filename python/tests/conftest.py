"""These tests run on an installed wheel, whose `wavelens` program is on the PATH."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run(["wavelens", "demo", "--guide", folder], check=True)
    (folder / "counters").mkdir()
    (folder / "counters/sysinfo.csv").write_text("gpu_arch,cu_per_gpu\ngfx942,304\n")
    (folder / "counters/pmc_perf.csv").write_text(
        "Kernel_Name,Start_Timestamp,End_Timestamp,TCC_HIT_sum,TCC_MISS_sum\ngemm,0,3000,30,10\n"
    )
    (folder / "pc_sampling_host_trap.csv").write_text(
        "Dispatch_Id,Instruction,Instruction_Comment\n1,s_endpgm,copy.hip:9\n"
    )
    return folder


@pytest.fixture(scope="module")
def trace(demo):
    return demo / "simulated-capture"


@pytest.fixture(scope="module")
def real_traces(tmp_path_factory):
    """The folder of each real thread trace under WAVELENS_CORPUS, by its name."""
    if "WAVELENS_CORPUS" not in os.environ:
        pytest.skip("needs real captures under WAVELENS_CORPUS")
    corpus, unpacked = Path(os.environ["WAVELENS_CORPUS"]), tmp_path_factory.mktemp("real")
    for archive in corpus.glob("advice/*.tar.xz"):
        with tarfile.open(archive) as members:
            members.extractall(unpacked / archive.name.removesuffix(".tar.xz"), filter="data")
    inputs = [*corpus.glob("att/*/input"), *unpacked.glob("*/input")]
    return {folder.parent.name: folder for folder in sorted(inputs)}
