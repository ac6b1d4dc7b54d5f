//! Reads PC samples, and gives each kernel its own.

use std::collections::BTreeMap;

use wavelens_core::{Gpu, Note};
use wavelens_inputs::Inventory;
use wavelens_samples::{Inputs, SampledKernel};

use super::Options;
use super::join::{Join, Record};
use super::variant::Variant;
use crate::{Error, Kernel, Profile, Samples};

pub(super) fn read(
    inventory: &Inventory,
    options: &Options,
    join: &mut Join,
    notes: &mut Vec<Note>,
) -> Result<Option<(Inputs, wavelens_samples::Profile)>, Error> {
    let mut inputs = Inputs::among(inventory);
    if inputs.is_empty() {
        return Ok(None);
    }
    let (by_launch, progress) = (options.by_launch, options.progress.clone());
    let reading = wavelens_samples::Options { by_launch, progress, ..Default::default() };
    let profile = wavelens_samples::read_once(&options.memory, &inputs, &reading)?;
    inputs.files.retain(|file| !profile.damaged.contains(file));
    let kernels = match by_launch {
        true => Vec::from_iter(profile.processes.iter().flat_map(|process| &process.kernels)),
        false => Vec::from_iter(&profile.kernels),
    };
    let records = kernels.iter().map(|sampled| Record {
        name: sampled.name.as_deref().unwrap_or(Kernel::UNKNOWN),
        symbol: sampled.symbol.as_deref(),
        variant: Variant::launched(
            sampled.agent.as_ref().and_then(|it| Gpu::named(&it.name)),
            sampled.launch.unwrap_or_default(),
        ),
    });
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for (id, sampled) in join.add(&Vec::from_iter(records), |_| true).into_iter().zip(kernels) {
        parts.entry(id).or_default().push(sampled.clone());
    }
    for (id, parts) in parts {
        let samples = SampledKernel::merged(parts).map(|sampled| Samples {
            profile: Profile::of_samples(&sampled),
            dispatches: sampled.dispatches,
            wave_size: sampled.agent.map(|agent| agent.wave_size),
            counts: sampled.counts,
        });
        join.kernels[id.0].samples = samples.map(Box::new);
    }
    notes.extend(profile.notes.iter().cloned());
    Ok(Some((inputs, profile)))
}
