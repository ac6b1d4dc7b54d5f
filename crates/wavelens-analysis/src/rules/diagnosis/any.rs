//! One type for the diagnoses of all topics.

use super::wording::Wording;
use crate::rules::language::Language;

macro_rules! any_of {
    ($($topic:ident($module:ident)),+) => {
        /// A diagnosis of any topic.
        #[derive(Clone, Debug, PartialEq)]
        pub(in crate::rules) enum AnyDiagnosis {
            $($topic(super::$module::Diagnosis),)+
        }

        impl AnyDiagnosis {
            pub fn words(self, language: Option<Language>) -> Wording {
                match self {
                    $(Self::$topic(diagnosis) => diagnosis.words(language),)+
                }
            }
        }

        $(impl From<super::$module::Diagnosis> for AnyDiagnosis {
            fn from(diagnosis: super::$module::Diagnosis) -> Self {
                Self::$topic(diagnosis)
            }
        })+
    };
}

any_of! {
    Bound(bound),
    Code(code),
    Compiled(compiled),
    Counted(counted),
    Edits(edits),
    Launch(launch),
    Run(run),
    Sampled(sampled),
    Stalls(stalls)
}
