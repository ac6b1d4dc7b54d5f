"""Each method gives what its command gives."""

import inspect
import json
import pickle
import re
import subprocess

import pytest
import wavelens

TRACE, EDITED, TIMELINE = "simulated-capture", "simulated-edit", "simulated-timeline"
COMMANDS = "summary hotspots whatif ops digest counters samples markers isa att report export diff"


def command(*words):
    return subprocess.run(["wavelens", *words], capture_output=True, encoding="utf-8")


def assert_same(result, *words):
    assert f"{result}\n" == command(*words).stdout
    plain = [word for word in words if not word.startswith("--format")]
    assert result.to_dict() == json.loads(command(*plain, "--json").stdout)


@pytest.fixture(autouse=True)
def in_demo(demo, monkeypatch):
    monkeypatch.chdir(demo)


@pytest.mark.parametrize(
    ("method", "path", "keywords", "flags"),
    [
        ("summary", TRACE, {}, ""),
        ("summary", ".", {"all": True, "kernel": "gemm"}, "--all -k gemm"),
        ("hotspots", TRACE, {"by": "line", "top": 2}, "--by line --top 2"),
        ("hotspots", TRACE, {"around": 0x17F8, "format": "csv"}, "--around 0x17f8 --format=csv"),
        ("whatif", TRACE, {"edit": ["add-stage", "memory=0.5"]}, "-e add-stage -e memory=0.5"),
        ("ops", TIMELINE, {"by": "module"}, "--by module"),
        ("digest", TIMELINE, {"top": 3}, "--top 3"),
        ("counters", "counters", {"block": "l2", "kernel": 0}, "-b l2 -k 0"),
        ("samples", "pc_sampling_host_trap.csv", {"by": "line"}, "--by line"),
        ("markers", TRACE, {"simd": [0, 1]}, "--simd 0,1"),
        ("isa", TRACE, {"lds_bytes": 17000}, "--lds-bytes 17000"),
        ("att", TRACE, {"out": "decoded"}, "-o decoded"),
    ],
)
def test_a_result_has_its_commands_text_and_json(method, path, keywords, flags):
    assert_same(getattr(wavelens.open(path), method)(**keywords), method, path, *flags.split())


def test_so_do_comparisons_and_the_catalogue():
    assert_same(wavelens.diff(wavelens.open(TRACE), EDITED), "diff", TRACE, EDITED)
    assert_same(
        wavelens.series(TRACE, EDITED, TRACE, top=1), "diff", TRACE, EDITED, TRACE, "--top=1"
    )
    assert_same(wavelens.open("counters").list_metrics(), "counters", "counters", "--list-metrics")


@pytest.mark.parametrize("name", COMMANDS.split())
def test_every_flag_is_a_keyword(name):
    flags = set(
        re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)", command(name, "--help").stdout, re.MULTILINE)
    )
    keywords = set(inspect.signature(getattr(wavelens.Capture, name, wavelens.diff)).parameters)
    if "selection" in keywords:
        keywords |= {"kernel", "dispatch", "trace_counters", "trace_counter_period"}
        keywords |= {"specs_correction", "as_recorded", "communication"}
    # These choose where the text goes, or stand for another method.
    others = {"help", "json", "threads", "format", "out", "lib", "path"}
    others |= {"output_format", "output_name", "list_metrics"}
    assert flags and {flag.replace("-", "_") for flag in flags} - keywords <= others


def test_keys_are_attributes_and_a_misspelt_one_names_the_others():
    summary = wavelens.open(TRACE).summary()
    finding = summary.kernels[0].findings[0]
    assert finding.rule == summary["kernels"][0]["findings"][0]["rule"] == "global-wait"
    assert "speedup" in dir(finding)
    with pytest.raises(AttributeError, match="kernels"):
        _ = summary.kernel
    summary.to_dict()["kernels"].clear()
    assert pickle.loads(pickle.dumps(summary)).kernels == summary.kernels != []


def test_an_error_has_the_commands_message():
    with pytest.raises(wavelens.Error) as caught:
        wavelens.open(TRACE).summary(kernel="conv")
    assert f"error: {caught.value}\n" == command("summary", TRACE, "-k", "conv").stderr
    for call, message in [
        (lambda: wavelens.open("nowhere"), "nowhere: No such file"),
        (lambda: wavelens.open(TRACE).hotspots(by="wave"), "instruction, line"),
        (lambda: wavelens.open(TRACE).summary(help=True), "keyword"),
        (lambda: wavelens.open(TRACE).table("waves"), "wavelens_wave"),
        (lambda: wavelens.diff(EDITED, TRACE, fail_below=0.9), "below a speedup of 0.9"),
        (lambda: wavelens.diff(wavelens.open(TRACE, EDITED), TRACE), "one path"),
    ]:
        with pytest.raises((wavelens.Error, TypeError), match=message):
            call()


def test_notes_are_warnings_at_the_callers_line(trace, tmp_path):
    (raw,) = trace.glob("*.att")
    (tmp_path / raw.name).write_bytes(raw.read_bytes())
    with pytest.warns(wavelens.Note, match="there is no code") as warnings:
        wavelens.open(tmp_path).hotspots()
    assert warnings[0].filename == __file__


def test_a_notebook_shows_names_as_text(tmp_path):
    (tmp_path / "pc_sampling_host_trap.csv").write_text(
        "Dispatch_Id,Instruction,Instruction_Comment\n1,<script>x</script>,k.hip:9\n"
    )
    shown = wavelens.open(tmp_path).samples()._repr_html_()
    assert "&lt;script&gt;" in shown and "<script" not in shown


def test_the_report_is_the_commands_page(tmp_path):
    capture = wavelens.open(EDITED)
    report = capture.report(baseline=wavelens.open(TRACE))
    assert report.html == command("report", EDITED, "--baseline", TRACE, "-o", "-").stdout
    assert report._repr_html_().startswith("<iframe")
    assert capture.report(tmp_path / "a.html").html == (tmp_path / "a.html").read_text("utf-8")
