//! One element of `pc_sample_host_trap` or `pc_sample_stochastic`.

use wavelens_core::{Nanos, Pc};
use wavelens_inputs::json::{Cursor, Scalar, Stop};

use crate::{HardwareId, InstructionType, Issue, Pipe, Pipes, Sample, StallReason};

#[derive(Default)]
pub(super) struct Record {
    pub pc: Option<Pc>,
    /// Its place in the tables of instructions and comments.
    pub index: Option<u64>,
    /// Whether it has an execution mask, readable or not.
    pub has_mask: bool,
    pub sample: Sample,
}

impl Record {
    /// What no total needs is read only `in_full`.
    pub fn parse(json: &mut Cursor<'_>, in_full: bool) -> Result<Self, Stop> {
        let mut record = Self::default();
        json.object(|value, key| {
            match key {
                b"record" => record.read_fields(value, in_full)?,
                b"inst_index" => record.index = value.scalar()?.unsigned(),
                _ => {}
            }
            Ok(())
        })?;
        Ok(record)
    }

    fn read_fields(&mut self, json: &mut Cursor<'_>, in_full: bool) -> Result<(), Stop> {
        let sample = &mut self.sample;
        let (mut issued, mut reason) = (None, None);
        json.object(|value, key| {
            match key {
                b"pc" => {
                    let [object, offset] =
                        numbers(value, ["code_object_id", "code_object_offset"])?;
                    self.pc = object.zip(offset).map(|(object, offset)| Pc::new(object, offset));
                }
                b"dispatch_id" => sample.dispatch_id = value.scalar()?.unsigned(),
                b"exec_mask" => {
                    (self.has_mask, sample.exec_mask) = (true, value.scalar()?.unsigned())
                }
                b"wave_issued" => issued = flag(value.scalar()?),
                b"inst_type" => sample.instruction_type = InstructionType::parse(name(value)?),
                b"wave_cnt" => sample.waves = value.scalar()?.unsigned().and_then(small),
                b"snapshot" => (reason, sample.pipes) = snapshot(value)?,
                _ if in_full => read_detail(sample, key, value)?,
                _ => {}
            }
            Ok(())
        })?;
        sample.issue = issued.map(|issued| Issue::new(issued, reason));
        Ok(())
    }
}

fn read_detail(sample: &mut Sample, key: &[u8], value: &mut Cursor<'_>) -> Result<(), Stop> {
    match key {
        b"timestamp" => sample.timestamp = value.scalar()?.integer().map(Nanos),
        b"corr_id" => {
            [sample.correlation_id, sample.external_correlation_id] =
                numbers(value, ["internal", "external"])?;
        }
        b"wave_in_grp" => sample.wave_in_group = value.scalar()?.unsigned().and_then(small),
        b"wrkgrp_id" => sample.workgroup = all_small(numbers(value, ["x", "y", "z"])?),
        b"hw_id" => sample.hardware = hardware(numbers(value, HARDWARE_KEYS)?),
        _ => {}
    }
    Ok(())
}

const HARDWARE_KEYS: [&str; 12] = [
    "chiplet",
    "shader_engine_id",
    "shader_array_id",
    "cu_or_wgp_id",
    "simd_id",
    "wave_id",
    "workgroup_id",
    "microengine_id",
    "pipe_id",
    "queue_id",
    "vm_id",
    // With a space, as rocprofv3 writes it.
    "workgroup_id ",
];

fn hardware(ids: [Option<u64>; 12]) -> Option<HardwareId> {
    let [chiplet, engine, array, unit, simd, slot, group, microengine, pipe, queue, vm, spaced] =
        ids.map(|id| id.and_then(small));
    Some(HardwareId {
        chiplet: chiplet?,
        shader_engine: engine?,
        shader_array: array?,
        compute_unit: unit?,
        simd: simd?,
        wave_slot: slot?,
        workgroup_slot: group.or(spaced),
        microengine,
        pipe,
        queue,
        vm,
    })
}

fn snapshot(json: &mut Cursor<'_>) -> Result<(Option<StallReason>, Option<Pipes>), Stop> {
    let (mut reason, mut pipes, mut has_pipes) = (None, Pipes::default(), false);
    json.object(|value, key| {
        if let Some(pipe) = key.strip_prefix(b"arb_state_issue_") {
            has_pipes = true;
            pipes.issued |= bit(pipe, value)?;
        } else if let Some(pipe) = key.strip_prefix(b"arb_state_stall_") {
            pipes.stalled |= bit(pipe, value)?;
        } else if key == b"stall_reason" {
            reason = StallReason::parse(name(value)?);
        } else if key == b"dual_issue_valu" {
            pipes.dual_valu = flag(value.scalar()?) == Some(true);
        }
        Ok(())
    })?;
    Ok((reason, has_pipes.then_some(pipes)))
}

#[inline(always)]
fn bit(pipe: &[u8], value: &mut Cursor<'_>) -> Result<u16, Stop> {
    let is_set = flag(value.scalar()?) == Some(true);
    Ok(if is_set { Pipe::named(pipe).map_or(0, Pipe::bit) } else { 0 })
}

#[inline(always)]
fn flag(value: Scalar<'_>) -> Option<bool> {
    match value.as_written() {
        b"0" | b"false" => Some(false),
        b"1" | b"true" => Some(true),
        _ => value.unsigned().map(|number| number != 0),
    }
}

/// An enum's name or number; empty for `null`.
fn name<'a>(value: &mut Cursor<'a>) -> Result<&'a [u8], Stop> {
    let value = value.scalar()?;
    Ok(if value == Scalar::Word(b"null") { b"" } else { value.as_written() })
}

/// The numbers under `keys` in an object.
#[inline(always)]
fn numbers<const N: usize>(
    json: &mut Cursor<'_>,
    keys: [&str; N],
) -> Result<[Option<u64>; N], Stop> {
    let mut found = [None; N];
    json.object(|value, key| {
        if let Some(at) = keys.iter().position(|wanted| wanted.as_bytes() == key) {
            found[at] = value.scalar()?.unsigned();
        }
        Ok(())
    })?;
    Ok(found)
}

fn small(number: u64) -> Option<u32> {
    number.try_into().ok()
}

fn all_small<const N: usize>(numbers: [Option<u64>; N]) -> Option<[u32; N]> {
    let numbers = numbers.map(|number| number.and_then(small));
    numbers.iter().all(Option::is_some).then(|| numbers.map(Option::unwrap_or_default))
}
