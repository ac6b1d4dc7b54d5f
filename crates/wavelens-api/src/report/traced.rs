//! What the page draws of a kernel's trace beyond its listing.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::{
    Finding, Finish, FlightChange, Kernel, Phase, Picture, Replay, Trace, Traffic, Unit,
};

use crate::hotspots::LoopRow;

/// What the page draws of a kernel's trace beyond its listing.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TracedKernel")]
pub struct Traced {
    /// The phases of its main loop; without one, of a whole wave.
    pub phases: Vec<Phase>,
    /// That loop.
    #[serde(skip)]
    pub main_loop: Option<LoopRow>,
    /// The bytes that its waves ask for.
    #[serde(skip)]
    pub traffic: Option<Traffic>,
    finishes: Vec<Finish>,
    /// By the text of a finding's edit.
    pictures: BTreeMap<String, Picture>,
    /// By line of the listing, the cycles for which it holds the matrix pipe.
    matrix_cycles: BTreeMap<usize, f64>,
    /// Likewise, what it does to the bytes in flight.
    flight: BTreeMap<usize, FlightChange>,
}

impl Traced {
    pub(super) fn of(kernel: &Kernel, trace: &Trace, findings: &[Finding]) -> Self {
        let profile = &trace.profile;
        let ran = || profile.instructions.iter().enumerate().filter(|(_, it)| it.has_run());
        let matrix = ran().filter(|(_, it)| it.unit() == Unit::Matrix);
        Self {
            phases: ran().next().map(|_| trace.phases()).unwrap_or_default(),
            main_loop: profile.main_loop().map(|found| LoopRow::of(profile, found)),
            traffic: kernel.traffic,
            finishes: trace.finishes(),
            pictures: pictures(kernel, findings).unwrap_or_default(),
            matrix_cycles: matrix
                .map(|(at, it)| (at, it.traced.busy_cycles / it.traced.totals.hits as f64))
                .collect(),
            flight: ran().filter_map(|(at, it)| Some((at, trace.flight_change(it)?))).collect(),
        }
    }
}

fn pictures(kernel: &Kernel, findings: &[Finding]) -> Option<BTreeMap<String, Picture>> {
    let predictions = kernel.forecast.as_ref()?.as_ref().ok()?.predictions.iter();
    let shown =
        predictions.filter(|it| findings.iter().any(|of| of.edit.as_ref() == Some(&it.edit)));
    // Fitting the model again is most of the cost.
    let shown = Some(Vec::from_iter(shown)).filter(|it| !it.is_empty())?;
    let replay = Replay::of(kernel).ok()?;
    Some(shown.iter().filter_map(|it| Some((it.edit.clone(), replay.picture(it)?))).collect())
}
