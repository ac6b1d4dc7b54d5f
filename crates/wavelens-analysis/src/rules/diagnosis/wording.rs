//! How a diagnosis is declared, and how it is put in words.

use crate::rules::language::Language;
use crate::rules::phrases::optional;

/// A diagnosis in words.
pub(in crate::rules) struct Wording {
    pub id: String,
    pub title: String,
    pub message: String,
    pub advice: String,
}

/// Declares an enum `Diagnosis`. A row has a cause with its figures, then what `format!` needs for
/// its title, for what was seen, and for what to try. Last come the ways to do that in each language.
/// The cause's name, in kebab case, is the finding's `id`.
macro_rules! diagnoses {
    ($($name:ident $({ $($figure:ident: $type:ty),+ })? => $title:literal
        seen($($seen:tt)+) advice($($advice:tt)+) $($language:ident($($hint:tt)+))*;)+) => {
        use super::wording::{Wording, hint};
        use crate::rules::language::Language;
        use crate::rules::phrases::kebab_case;

        /// A cause, with the figures that show it.
        #[derive(Clone, Debug, PartialEq)]
        #[allow(clippy::enum_variant_names, reason = "each name is the id of a finding")]
        pub(in crate::rules) enum Diagnosis {
            $($name $({ $($figure: $type),+ })?,)+
        }

        impl Diagnosis {
            pub fn words(self, language: Option<Language>) -> Wording {
                match self {
                    $(Self::$name $({ $($figure),+ })? => Wording {
                        id: kebab_case(stringify!($name)),
                        title: format!($title),
                        message: format!($($seen)+),
                        advice: format!($($advice)+)
                            + &hint(language, &[$((Language::$language, format!($($hint)+))),*]),
                    },)+
                }
            }
        }
    };
}
pub(super) use diagnoses;

pub(super) fn hint(language: Option<Language>, hints: &[(Language, String)]) -> String {
    let own = hints.iter().find(|(of, _)| Some(*of) == language);
    optional(own, |(language, hint)| format!(" In {}, {hint}", language.name()))
}
