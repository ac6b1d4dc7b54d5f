"""The worked examples of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(example, *arguments):
    script = ROOT / "examples" / f"{example}.py"
    return subprocess.check_output([sys.executable, script, *arguments], encoding="utf-8")


def assert_shown(example, page):
    _, code = (ROOT / "examples" / f"{example}.py").read_text().split("\n\n", 1)
    assert f"```python\n{code}```" in (ROOT / "docs" / page).read_text("utf-8")


def test_the_first_example_runs(demo, tmp_path, monkeypatch, capsys):
    (tmp_path / "wavelens-demo").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL
    ):
        if "sys.argv" not in block:
            exec(block, names)
    assert "add-stage" in capsys.readouterr().out


@pytest.mark.skipif("TRITON_CACHE_DIR" not in os.environ, reason="needs the builds of .ci/compiled")
def test_tritons_builds_are_ranked():
    assert_shown("triton_autotuning", "python.md")
    table = run("triton_autotuning", os.environ["TRITON_CACHE_DIR"])
    assert [table.count(gpu) for gpu in ["gfx942", "gfx950", "gfx1201"]] == [2, 2, 2]


def test_a_rule_of_ones_own_finds_the_demos_load_and_not_its_cure(demo, trace):
    assert_shown("own_rule", "python.md")
    assert run("own_rule", trace) in (ROOT / "docs/python.md").read_text("utf-8")
    assert "global_load" in run("own_rule", trace)
    assert "global_load" not in run("own_rule", demo / "simulated-edit")


def test_an_agent_follows_the_summarys_calls(demo, trace):
    assert_shown("mcp_client", "mcp.md")
    answers = run("mcp_client", demo, trace.name)
    assert re.findall(r"^> (\w+)", answers, re.MULTILINE) == ["summary", "whatif", "hotspots"]


def test_an_agent_reaches_a_real_stray_wait_in_three_calls_and_12_kb(real_traces):
    answers = run("mcp_client", real_traces["gfx950-fp4gemm_bn64_ns3_orig"], ".")
    _, summary, whatif, listing = re.split(r"^> ", answers, flags=re.MULTILINE)
    assert len(answers.encode()) < 12_000
    assert "0x2230 s_waitcnt vmcnt(0)" in summary
    assert re.search(r"relax-wait@0x2230: 1\.\d\dx faster", whatif)
    assert re.search(r"0x2230 .*s_waitcnt vmcnt\(0\)\n.*0x2234 .*ds_read_u8", listing)
