use proptest::prelude::*;

use super::parse;

fn error(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

#[test]
fn precedence_is_pythons() {
    for (text, shown) in [
        ("((a + b) + (c * d))", "a + b + c * d"),
        ("a - (b - c) / (d * 1e3)", "a - (b - c) / (d * 1000)"),
        ("(a / b) if (b != 0) else None", "a / b if b != 0 else None"),
        ("(1 if a else 2 if b else 3) * 4", "(1 if a else 2 if b else 3) * 4"),
        ("avg(\n  TCC_HIT[ 3 ] * -$x)", "AVG(TCC_HIT[3] * (0 - $x))"),
    ] {
        assert_eq!(parse(text).unwrap().to_string(), shown);
    }
}

#[test]
fn errors_name_the_place() {
    assert_eq!(error("SUM(a"), "expected \")\" at character 6");
    assert_eq!(
        error("a + * b"),
        "expected a number, a counter or a $variable at character 5, near \"* b\""
    );
    assert_eq!(error("1 + FOO(a)"), "unknown function FOO at character 5, near \"FOO(a)\"");
    assert!(error("ROUND(a)").starts_with("wrong number of arguments for ROUND"));
    assert!(error("a < b < c").starts_with("expected an operator at character 7"));
}

#[test]
fn python_that_is_not_arithmetic_is_refused() {
    for text in ["__import__('os').system('x')", "a.b", "a; b", "lambda: 1", "[1]", "a ** 2"] {
        assert!(parse(text).is_err(), "{text}");
    }
}

#[test]
fn size_and_nesting_are_limited() {
    assert!(error(&"(".repeat(100_000)).starts_with("more than 200 levels"));
    assert!(error(&"-".repeat(100_000)).starts_with("more than 200 levels"));
    assert!(error(&"a+".repeat(100_000)).starts_with("more than 1500 operands"));
}

fn formulas() -> impl Strategy<Value = String> {
    "[a-c]|[0-9]{1,3}|\\$x|None|C\\[[0-9]\\]".prop_recursive(5, 32, 3, |inner| {
        prop_oneof![
            (inner.clone(), "[-+*/<]|!=", inner.clone())
                .prop_map(|(a, o, b)| format!("({a}{o}{b})")),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("MAX({a}, -{b})")),
            [inner.clone(), inner.clone(), inner]
                .prop_map(|[a, b, c]| format!("({a} if {b} else {c})")),
        ]
    })
}

proptest! {
    #[test]
    fn a_printed_formula_parses_to_the_same_tree(text in formulas()) {
        let tree = parse(&text).unwrap();
        prop_assert_eq!(parse(&tree.to_string()).unwrap(), tree);
    }

    #[test]
    fn any_text_gives_a_tree_or_a_place(text in "([-+*/()$,.'\" =<é\\[\\]1e]|if|else|MIN){0,12}") {
        if let Err(error) = parse(&text) {
            prop_assert!(error.to_string().contains(" at character "));
        }
    }
}
