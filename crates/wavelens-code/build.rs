//! Links LLVM's AMDGPU disassembler in, if `WAVELENS_LLVM_CONFIG` names the `llvm-config` of an LLVM
//! that has static libraries. Wheels are built so; any other build needs no LLVM.

use std::env;
use std::ffi::OsStr;
use std::process::Command;

const SETTING: &str = "WAVELENS_LLVM_CONFIG";
const COMPONENTS: [&str; 4] = ["amdgpudisassembler", "amdgpudesc", "amdgpuinfo", "mcdisassembler"];

fn ask(llvm_config: &OsStr, question: &str) -> String {
    // It refuses components with a question that does not depend on them.
    let components =
        if matches!(question, "--libnames" | "--system-libs") { &COMPONENTS[..] } else { &[] };
    let answer =
        Command::new(llvm_config).args(["--link-static", question]).args(components).output();
    let answer = answer.unwrap_or_else(|error| panic!("{SETTING}={llvm_config:?}: {error}"));
    assert!(answer.status.success(), "{}", String::from_utf8_lossy(&answer.stderr));
    String::from_utf8_lossy(&answer.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rustc-check-cfg=cfg(built_in_llvm)");
    println!("cargo::rerun-if-env-changed={SETTING}");
    let Some(llvm_config) = env::var_os(SETTING).filter(|path| !path.is_empty()) else { return };
    let words =
        |question| Vec::from_iter(ask(&llvm_config, question).split_whitespace().map(String::from));

    println!("cargo::rustc-cfg=built_in_llvm");
    println!("cargo::rustc-env=BUILT_IN_LLVM={}", words("--version")[0]);
    let folder = ask(&llvm_config, "--libdir");
    println!("cargo::rustc-link-search=native={}", folder.lines().next().unwrap_or_default());
    for file in words("--libnames") {
        let name = file.trim_start_matches("lib").trim_end_matches(".a").trim_end_matches(".lib");
        println!("cargo::rustc-link-lib=static:-bundle={name}");
    }
    // Only code that the linker drops calls zlib, zstd or libxml2, and only Windows wants them even so.
    match &*env::var("CARGO_CFG_TARGET_OS").expect("cargo sets it") {
        "windows" => {
            for file in words("--system-libs").iter().filter(|it| it.ends_with(".lib")) {
                println!("cargo::rustc-link-lib=dylib:+verbatim={file}");
            }
        }
        "macos" => println!("cargo::rustc-link-lib=c++"),
        // LLVM needs a newer libstdc++ than old systems have.
        _ => println!("cargo::rustc-link-lib=static:-bundle=stdc++"),
    }
}
