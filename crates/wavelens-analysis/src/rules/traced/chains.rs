//! What the checks of a trace share: a finding for one chain of stalls.

use crate::rules::chain::{Chain, Root};
use crate::rules::diagnosis::AnyDiagnosis;
use crate::rules::gain;
use crate::rules::observation::{Input, Miss, Outcome, SeenIn, found};
use crate::rules::phrases::Exposure;
use crate::rules::subject::Subject;
use crate::thresholds::Measure;

impl Subject<'_> {
    pub(in crate::rules) fn exposure(&self, root: Root) -> Result<(Chain, Exposure), Miss> {
        let trace = self.trace()?;
        let chain = root.chain(&trace.profile);
        let (pct, barrier_pct) = (trace.percent(chain.own), trace.percent(chain.at_barriers));
        Ok((chain, Exposure { pct, barrier_pct }))
    }

    /// The finding for the chain from `root`. `diagnosis` is given its worst instruction.
    pub(in crate::rules) fn chained<D: Into<AnyDiagnosis>>(
        &self,
        root: Root,
        measure: Measure,
        diagnosis: impl Fn(Exposure, usize) -> Result<D, Miss>,
    ) -> Outcome {
        let (trace, (chain, exposure)) = (self.trace()?, self.exposure(root)?);
        let at = found(chain.worst)?;
        diagnosis(exposure, at)?
            .seen_in(Input::Trace)
            .at(&trace.profile, at)
            .gaining(gain::chain(trace, root))
            .given(measure, trace.percent(chain.cycles()))
    }
}
