//! The tables with a row for every single record. A database does not have them.

use std::sync::Arc;

use wavelens_core::{CodeObjectId, Cycles, Nanos};

use crate::tables::table::tables;

tables! {
    Dispatch<'a> in wavelens_dispatch {
        dispatch_uuid: Id,
        kernel_uuid: Id,
        kernel_name: &'a Arc<str>,
        dispatch_id: i64,
        gpu_id: u32,
        start_ns: Option<Nanos>,
        duration_ns: Option<f64>,
        grid_size: Option<u64>,
        workgroup_size: Option<u32>,
        lds_bytes: Option<u32>,
        scratch_bytes: Option<u32>,
        vgprs: Option<u32>,
        agprs: Option<u32>,
        sgprs: Option<u32>,
    }
    Counter<'a> in wavelens_counter {
        dispatch_uuid: Id,
        kernel_uuid: Id,
        kernel_name: &'a Arc<str>,
        counter: &'a Arc<str>,
        value: f64,
    }
    Wave<'a> in wavelens_wave by wave_uuid {
        trace_uuid: Id,
        kernel_uuid: Id,
        kernel_name: &'a Arc<str>,
        shader_engine: u32,
        compute_unit: u8,
        simd: u8,
        wave_slot: u8,
        begin_cycles: Cycles,
        end_cycles: Cycles,
        instructions: usize,
    }
    WaveLaunch<'a> in wavelens_wave_launch {
        trace_uuid: Id,
        kernel_uuid: Id,
        kernel_name: &'a Arc<str>,
        shader_engine: u32,
        compute_unit: u8,
        simd: u8,
        wave_slot: u8,
        begin_cycles: Option<Cycles>,
        end_cycles: Option<Cycles>,
    }
    Instruction<'a> in wavelens_instruction {
        wave_uuid: Id,
        kernel_uuid: Id,
        kernel_name: &'a Arc<str>,
        code_object_id: Option<CodeObjectId>,
        address: Option<u64>,
        instruction: Option<&'a Arc<str>>,
        source: Option<&'a Arc<str>>,
        category: &'a Arc<str>,
        time_cycles: Cycles,
        latency_cycles: i32,
        stall_cycles: i32,
        idle_cycles: Cycles,
    }
    Sample<'a> in wavelens_sample {
        kernel_uuid: Id,
        kernel_name: &'a Arc<str>,
        pid: Option<u64>,
        dispatch_id: Option<u64>,
        correlation_id: Option<u64>,
        external_correlation_id: Option<u64>,
        timestamp_ns: Option<Nanos>,
        code_object_id: Option<CodeObjectId>,
        address: Option<u64>,
        instruction: Option<&'a Arc<str>>,
        source: Option<&'a Arc<str>>,
        exec_mask: Option<u64>,
        active_lanes: Option<u32>,
        is_issued: Option<bool>,
        stall_reason: Option<&'a str>,
        instruction_type: Option<&'a str>,
        waves_on_cu: Option<u32>,
        pipes_issued: Option<u16>,
        pipes_stalled: Option<u16>,
        is_dual_issue: Option<bool>,
        workgroup_x: Option<u32>,
        workgroup_y: Option<u32>,
        workgroup_z: Option<u32>,
        wave_in_group: Option<u32>,
        chiplet: Option<u32>,
        shader_engine: Option<u32>,
        shader_array: Option<u32>,
        compute_unit: Option<u32>,
        simd: Option<u32>,
        wave_slot: Option<u32>,
        workgroup_slot: Option<u32>,
        microengine: Option<u32>,
        pipe: Option<u32>,
        queue: Option<u32>,
        vm: Option<u32>,
    }
    GpuEvent<'a> in wavelens_gpu_event {
        timeline_uuid: Id,
        kernel_uuid: Option<Id>,
        name: &'a str,
        kind: &'a str,
        device: &'a str,
        queue: Option<i64>,
        stream: Option<i64>,
        process_group: Option<&'a str>,
        start_ns: Nanos,
        duration_ns: Nanos,
        correlation_id: Option<u64>,
    }
    HostEvent<'a> in wavelens_host_event {
        timeline_uuid: Id,
        name: &'a str,
        pid: Option<String>,
        tid: String,
        thread: Option<&'a str>,
        start_ns: Nanos,
        duration_ns: Nanos,
        correlation_id: Option<u64>,
    }
}
