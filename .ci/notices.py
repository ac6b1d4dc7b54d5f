"""Gathers the licences of all that a wheel has linked in.

usage: notices.py CONDA_PREFIX LLVM_INCLUDE_FOLDER OUTPUT
"""

import html
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Notice = tuple[str, str]

LICENCE_FILE = re.compile("licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)
# conda-forge's package has no copy of this one.
REGEX_NOTICE = """\
Copyright 1992, 1993, 1994 Henry Spencer, and 1994 The Regents of the University of California.
The terms are in llvm/lib/Support/COPYRIGHT.regex in the source of LLVM."""


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip()


def output_of(command: str) -> str:
    return subprocess.check_output(command.split(), encoding="utf-8")


def of_llvm(prefix: Path, include: Path) -> Iterator[Notice]:
    [record] = prefix.glob("conda-meta/llvmdev-*.json")
    package = json.loads(read(record))
    licence = Path(package["extracted_package_dir"], "info/licenses/llvm/LICENSE.TXT")
    yield f"LLVM {package['version']}", read(licence)
    for header in ["ConvertUTF.h", "xxhash.h"]:
        comments = re.findall(r"/\*.*?\*/", read(include / "llvm/Support" / header), re.DOTALL)
        yield f"LLVM's {header}", next(it for it in comments if "Copyright" in it)
    yield "LLVM's regular expressions", REGEX_NOTICE
    if sys.platform == "linux":
        exception = read(prefix / "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION")
        yield "GCC's libstdc++ and libgcc (GPL-3.0-only WITH GCC-exception-3.1)", exception


def of_rust() -> Iterator[Notice]:
    sysroot = Path(output_of("rustc --print sysroot").strip())
    page = read(sysroot / "share/doc/rust/COPYRIGHT-library.html")
    text = html.unescape(re.sub("<[^>]*>", "", page))
    yield "Rust's standard library", re.sub(r"\s*\n\s*\n", "\n\n", text).strip()


def of_crates() -> Iterator[Notice]:
    tree = output_of("cargo tree --locked --workspace --edges normal,no-proc-macro --prefix none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = output_of("cargo metadata --locked --format-version 1 --filter-platform host-tuple")
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] is None or (crate["name"], "v" + crate["version"]) not in linked:
            continue
        title = f"{crate['name']} {crate['version']} ({crate['license']})"
        folder = Path(crate["manifest_path"]).parent
        # A crate that bundles a C library has that one's licence a folder down.
        entries = sorted([*folder.glob("*"), *folder.glob("*/*")])
        files = [it for it in entries if LICENCE_FILE.match(it.name) and it.suffix != ".rs"]
        texts = [read(it) for it in files if it.is_file()]
        for text in texts or [f"It ships no licence file. Its source: {crate['repository']}"]:
            yield title, text


def main() -> None:
    prefix, include, output = map(Path, sys.argv[1:])
    titles = defaultdict(list)
    for title, text in [*of_llvm(prefix, include), *of_rust(), *of_crates()]:
        titles[text].append(title)
    rule = "=" * 100
    sections = ["\n".join([rule, *names, rule, "", text, ""]) for text, names in titles.items()]
    head = "This build of wavelens contains the following software, under these terms.\n"
    output.write_text("\n".join([head, *sections]), encoding="utf-8")


if __name__ == "__main__":
    main()
