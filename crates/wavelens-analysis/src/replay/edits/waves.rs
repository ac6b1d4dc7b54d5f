//! `waves=N` and `balance`: how many waves a SIMD holds, and how evenly the CUs are filled.

use foldhash::HashMap;
use wavelens_code::{Demand, Occupancy};
use wavelens_core::Gpu;

use super::change::{Change, Site};
use super::ping_pong::simd_mates;
use crate::replay::edit::{Edit, EditKind};
use crate::replay::forecast::{Facts, Obstacle};
use crate::replay::scene::{Scene, Slot};
use crate::thresholds::{EARLY_FINISH_SHARE, SPARE_LDS_SHARE, SPARE_VGPR_SHARE};

/// The kernel's demand, if a launch showed it.
fn launched(site: &Site<'_>) -> Option<(&'static Gpu, Demand)> {
    let code = site.kernel.code.as_ref().filter(|code| code.is_launch_known)?;
    site.code.target.gpu.zip(code.demand)
}

fn traced_waves(site: &Site<'_>) -> u32 {
    site.scenes.iter().map(Scene::waves_per_simd).max().unwrap_or(1) as u32
}

pub(super) fn waves_per_workgroup(site: &Site<'_>) -> u32 {
    let in_scene = |scene: &Scene| {
        let mut sizes = HashMap::<u32, u32>::default();
        scene.tracks().for_each(|track| *sizes.entry(track.workgroup).or_default() += 1);
        sizes.into_values().max()
    };
    let seen = || site.scenes.iter().filter_map(in_scene).max().unwrap_or(1);
    launched(site).map_or_else(seen, |(_, demand)| demand.waves())
}

/// The largest amount up to `most` that `fits`, if any does.
fn largest(most: u32, fits: impl Fn(u32) -> bool) -> Option<u32> {
    let (mut fitting, mut too_large) = (fits(0).then_some(0)?, most + 1);
    while too_large - fitting > 1 {
        let middle = fitting.midpoint(too_large);
        *(if fits(middle) { &mut fitting } else { &mut too_large }) = middle;
    }
    Some(fitting)
}

/// The most vector registers and the most LDS with which `waves` fit on a SIMD.
fn allowance(gpu: &Gpu, demand: Demand, waves: u32) -> Option<(u32, u32)> {
    let (limits, least) = (gpu.limits?, Demand { vgprs: 0, lds_bytes: 0, ..demand });
    let fits = |demand: Demand| {
        Occupancy::compute(gpu, &demand).is_some_and(|it| it.waves_per_simd.ceil() >= waves.into())
    };
    let vgprs = largest(gpu.most_vgprs(), |vgprs| fits(Demand { vgprs, ..least }))?;
    Some((vgprs, largest(limits.lds_bytes, |lds_bytes| fits(Demand { lds_bytes, ..least }))?))
}

/// The vector registers and the LDS that the kernel could still take with as many waves as it has.
pub(super) fn room(site: &Site<'_>) -> (Option<u32>, Option<u32>) {
    let (waves, target) = (traced_waves(site), site.code.target);
    if let Some((gpu, demand)) = launched(site) {
        let free = allowance(gpu, demand, waves).map(|(vgprs, lds_bytes)| {
            (vgprs.saturating_sub(demand.vgprs), lds_bytes.saturating_sub(demand.lds_bytes))
        });
        return free.unzip();
    }
    // Without a launch, the code still shows its registers.
    let most =
        target.gpu.and_then(|gpu| Some((gpu.limits?.vgprs_per_lane / waves).min(gpu.most_vgprs())));
    (most.map(|most| most.saturating_sub(site.code.vgprs())), None)
}

/// `waves`, or else the next step up. A workgroup's waves come and go together.
pub(super) fn find(site: &Site<'_>, waves: Option<f64>) -> Option<Change> {
    let traced_waves = Some(traced_waves(site)).filter(|_| !site.is_partial)?;
    let step = site.scenes.iter().flat_map(simd_mates).map(|mates| mates.len() as u32).max()?;
    let waves = waves.map_or(traced_waves + step, |waves| waves as u32);
    let limits = site.code.target.gpu.and_then(|gpu| gpu.limits);
    if !waves.is_multiple_of(step) || waves > limits.map_or(8, |limits| limits.waves_per_simd) {
        return None;
    }
    let demand = launched(site);
    let fewer = demand.and_then(|(gpu, demand)| {
        let (vgprs, lds_bytes) = allowance(gpu, demand, waves)?;
        Some((demand.vgprs.saturating_sub(vgprs), demand.lds_bytes.saturating_sub(lds_bytes)))
    });
    let obstacle = match demand.zip(fewer) {
        _ if site.activity.most_waves() < 4 * u64::from(waves) => Some(Obstacle::SmallGrid),
        _ if waves <= traced_waves => None,
        None => Some(Obstacle::UnknownRoom),
        // They would fit already, so launches or the grid keep them away.
        Some((_, (0, 0))) => Some(Obstacle::LittleToCure),
        Some(((_, demand), (vgprs, lds_bytes))) => {
            let is_spare = f64::from(vgprs) <= SPARE_VGPR_SHARE * f64::from(demand.vgprs)
                && f64::from(lds_bytes) <= SPARE_LDS_SHARE * f64::from(demand.lds_bytes);
            (!is_spare).then_some(Obstacle::NoRoom)
        }
    };
    let (fewer_vgprs, fewer_lds_bytes) = fewer.unzip();
    let facts = Facts::Waves { traced_waves, waves, fewer_vgprs, fewer_lds_bytes };
    let edit = Edit { value: Some(waves.into()), ..Edit::at(EditKind::Waves, None) };
    Some(Change::of_kernel(edit, facts, obstacle))
}

/// Each SIMD drops its last slots, or gets copies of its first as further workgroups.
pub(super) fn apply((from, to): (u32, u32), scene: &mut Scene) {
    let workgroups = scene.tracks().map(|track| track.workgroup + 1).max().unwrap_or(0);
    let mut slots = Vec::new();
    for simd in 0..4 {
        let own = Vec::from_iter(scene.slots.iter().filter(|slot| slot.simd == simd));
        slots.extend((0..(own.len() * to as usize).div_ceil(from as usize)).map(|at| {
            let mut slot = Slot::clone(own[at % own.len()]);
            let copy = (at / own.len()) as u32;
            slot.tracks.iter_mut().for_each(|track| track.workgroup += copy * workgroups);
            slot
        }));
    }
    scene.slots = slots;
}

pub(super) fn find_balance(site: &Site<'_>) -> Option<Change> {
    let finishes = site.kernel.trace.as_ref()?.finishes();
    let (first, last) = (finishes.first()?.cycles, finishes.last()?.cycles);
    let is_even = first.0 as f64 > EARLY_FINISH_SHARE * last.0 as f64;
    let facts = Facts::Balance { first_finish_cycles: first, last_finish_cycles: last };
    let obstacle = is_even.then_some(Obstacle::WholeWorkgroups);
    Some(Change::of_kernel(Edit::at(EditKind::Balance, None), facts, obstacle))
}
