use proptest::prelude::*;

use super::Assembly;

fn texts(text: &str) -> Vec<String> {
    let functions = Assembly::parse(text, None).unwrap().functions;
    functions.iter().flat_map(|it| &it.instructions).map(|it| it.instruction.to_string()).collect()
}

fn refusal(text: &str) -> String {
    Assembly::parse(text, None).unwrap_err().to_string()
}

const COMPILED: &str = r#"
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
	.type	helper,@function
helper:                                 ; @helper
	s_setpc_b64 s[30:31]
	.globl	k
	.p2align	8
k:
	.file	1 "/src" "k.hip"
	.file	2 "/src" "a;b.h"
	.loc	2 7 3                   ; a;b.h:7:3 @[ k.hip:41:9 ]
	v_mov_b32_e32 v1, 0x1234
	.p2align	4
.LBB1_1:
	s_cbranch_scc1 .LBB1_1
	s_endpgm
	.section	.rodata,"a",@progbits
	.amdhsa_kernel k
		.amdhsa_next_free_vgpr max(k.num_vgpr, 1)
	.end_amdhsa_kernel
	.text
	.set k.num_vgpr, max(2, helper.num_vgpr)
	.set helper.num_vgpr, 40
	.amdgpu_metadata
amdhsa.kernels: [] # a; b
	.end_amdgpu_metadata
"#;

#[test]
fn a_compilers_output_gives_functions_addresses_sources_and_descriptors() {
    for text in [COMPILED.to_owned(), format!("\u{feff}{}", COMPILED.replace('\n', "\r\n"))] {
        let assembly = Assembly::parse(&text, None).unwrap();
        let [helper, kernel] = &assembly.functions[..] else { panic!("{assembly:?}") };
        assert_eq!((assembly.gpu.unwrap().name, &helper.descriptor), ("gfx942", &None));
        assert_eq!(kernel.descriptor.as_ref().unwrap()["next_free_vgpr"], 40);
        let addresses = Vec::from_iter(kernel.instructions.iter().map(|it| it.address));
        assert_eq!(addresses, [256, 264, 268, 272, 276]);
        assert_eq!(kernel.instructions[3].instruction.target_offset(), Some(0));
        let stack =
            kernel.instructions[0].source.iter().map(|it| format!("{}:{}", it.file, it.line));
        assert_eq!(Vec::from_iter(stack), ["/src/a;b.h:7", "/src/k.hip:41"]);
        assert_eq!(assembly.metadata, "amdhsa.kernels: [] # a; b\n");
    }
}

#[test]
fn symbols_macros_repeats_and_conditions_are_worked_out() {
    let text = r"
        .set tile, 8 /* the first
           register */
        offset = 2 * (tile + 8)
        .macro LOAD to:req, from=0
          ds_read_b64 v[\to:\to+1], v\from offset:offset
          .if \to > tile
            s_waitcnt lgkmcnt(tile-7)
          .else
            S_NOP 0x10 // a comment
          .endif
        .endm
        .rept 2
          LOAD tile+0
          tile = tile + 2
        .endr
        .irp lane, 3
          LOAD 20, from=\lane
        .endr";
    let expected = [
        "ds_read_b64 v[8:9], v0 offset:32",
        "s_nop 0x10",
        "ds_read_b64 v[10:11], v0 offset:32",
        "s_nop 0x10",
        "ds_read_b64 v[20:21], v3 offset:32",
        "s_waitcnt lgkmcnt(5)",
    ];
    assert_eq!(texts(text), expected);
}

#[test]
fn the_macros_of_a_generator_are_worked_out() {
    let macros = r"
        .macro WAIT kind count = 0b10 rest:vararg
          .ifc \kind, none
            .exitm
          .endif
          s_waitcnt \kind\()cnt(\count) \rest
        .endm";
    let text = r#"
        .amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
        .include "waits.inc"
        .altmacro
        top: WAIT vm,, lgkmcnt(0)
        WAIT none
        .pushsection .rodata
          .long 1
        .popsection
        .if(.amdgcn.gfx_generation_stepping == 10)
          .irpc n, 12
            WAIT vm %(\n + 4)
          .endr
        .endif
        .ifgt 0
          .error "never"
        .endif
        s_branch top"#;
    let include =
        |name: &str| if name == "waits.inc" { Ok(macros.into()) } else { Err(name.into()) };
    let code = Assembly::parse_including(text, None, &include).unwrap().functions.remove(0);
    assert_eq!(
        Vec::from_iter(code.instructions.iter().map(|it| it.instruction.to_string())),
        [
            "s_waitcnt vmcnt(0b10) lgkmcnt(0)",
            "s_waitcnt vmcnt(5)",
            "s_waitcnt vmcnt(6)",
            "s_branch top"
        ]
    );
    let endless =
        Assembly::parse_including(".include \"a\"", None, &|_| Ok(".include \"a\"".into()));
    assert!(endless.unwrap_err().to_string().starts_with("line 1: in a, line 1: macros nest"));
    assert!(refusal("#if 0\ns_nop 0\n#endif").contains("needs the C preprocessor"));
}

#[test]
fn numbered_labels_and_objdump_s_listings_are_read() {
    let numbered = Assembly::parse("1: s_branch 1f\n1: s_nop 0\n s_branch 1b", None).unwrap();
    let offsets =
        numbered.functions[0].instructions.iter().map(|it| it.instruction.target_offset());
    assert_eq!(Vec::from_iter(offsets), [Some(4), None, Some(-4)]);
    let dump = "k.co:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n\n\
        0000000000001600 <k>:\n\ts_endpgm // 000000001600: BF810000";
    assert_eq!(Assembly::parse(dump, None).unwrap().functions[0].name.as_deref(), Some("k"));
}

#[test]
fn a_fault_gives_its_line_and_cause_and_an_unknown_opcode_is_none() {
    assert_eq!(
        refusal("s_nop 0\ns_branch away"),
        "line 2: `s_branch away` names no label of this file"
    );
    assert_eq!(refusal("\n.macro m\ns_nop 0"), "line 2: `.macro` has no `.endm`");
    assert!(refusal("v_mov_b32 v[1, 0").starts_with("line 1: `v_mov_b32 v[1, 0` has a bracket"));
    assert!(refusal(".macro m\nm\n.endm\nm").contains("nest more than 32 deep"));
    assert!(
        refusal(&format!(".rept 1 << 60\n.ident {}\n.endr", "x".repeat(50_000)))
            .contains("expand to over 16 MB")
    );
    let unknown = Assembly::parse("s_nop 0\nv_frobnicate v0\nv_frobnicate v1", None).unwrap();
    assert_eq!(Vec::from_iter(unknown.unknown_opcodes), [("v_frobnicate".to_owned(), 2)]);
}

proptest! {
    #[test]
    fn any_text_is_read_or_refused(
        text in r#"(\.macro m a|\.endm|\.rept 2|\.endr|\.if |\.else|\.endif|\.set a,|m |s_branch |v_mov_b32 |\.p2align |\.fill |\.loc |\.file |[a1é\\:;,"()\[\]<>/*+=@ -]|\n|\n){0,40}"#
    ) {
        match Assembly::parse(&text, None) {
            Ok(assembly) => prop_assert!(assembly.functions.iter().all(|it| it.instructions.is_sorted_by_key(|it| it.address))),
            Err(error) => prop_assert!((1..=text.lines().count()).contains(&error.line)),
        }
    }
}
