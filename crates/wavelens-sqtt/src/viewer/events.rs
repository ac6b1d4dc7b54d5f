//! The entries under `events` in `occupancy.json`.

use serde::{Deserialize, Serialize};
use wavelens_core::{CodeObjectId, Generation, Gpu, Pc};

use super::json::Time;
use crate::{Event, EventKind, Launch, Queue, Record};

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(super) struct EntryPoint {
    address: u64,
    code_object_id: CodeObjectId,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Entry {
    Event {
        time: Time,
        #[serde(rename = "type")]
        number: u8,
        me_id: u8,
        pipe_id: u8,
        payload: u64,
    },
    Dispatch {
        time: Time,
        me_id: u8,
        pipe_id: u8,
        kernel_id: u32,
        kernel_name: String,
        entry_point: EntryPoint,
        thread_dim_x: u16,
        thread_dim_y: u16,
        thread_dim_z: u16,
        user_sgprs: Option<u32>,
        sgprs: Option<u32>,
        /// The size of a block depends on the GPU, which a listing may not tell.
        #[serde(skip_serializing_if = "Option::is_none")]
        vgprs: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        lds_size: Option<u32>,
        /// Only wavelens writes these two, and only they make the record readable again.
        wave_size: Option<u8>,
        pgm_rsrc: Option<[u32; 2]>,
    },
    /// A kind that a later version of the format adds.
    #[serde(other)]
    Unknown,
}

impl Entry {
    pub fn event(Event { time, kind, queue, payload }: Event) -> Self {
        Self::Event {
            time: Time(time),
            number: kind as u8,
            me_id: queue.me,
            pipe_id: queue.pipe,
            payload,
        }
    }

    pub fn launch(
        launch: Launch,
        (kernel_id, kernel_name): (u32, &str),
        generation: Generation,
        gpu: Option<&Gpu>,
    ) -> Self {
        let [thread_dim_x, thread_dim_y, thread_dim_z] = launch.workgroup;
        Self::Dispatch {
            time: Time(launch.time),
            me_id: launch.queue.me,
            pipe_id: launch.queue.pipe,
            kernel_id,
            kernel_name: kernel_name.to_owned(),
            entry_point: EntryPoint {
                address: launch.entry.address,
                code_object_id: launch.entry.object,
            },
            thread_dim_x,
            thread_dim_y,
            thread_dim_z,
            user_sgprs: Some(launch.user_sgprs()),
            sgprs: Some(launch.sgprs(generation)),
            vgprs: gpu.map(|gpu| launch.vgprs(gpu)),
            lds_size: gpu.map(|gpu| launch.lds_bytes(gpu)),
            wave_size: Some(launch.wave_size),
            pgm_rsrc: Some(launch.resources),
        }
    }

    /// For a launch, its kernel's number and entry point.
    pub fn kernel(&self) -> Option<(u32, Pc)> {
        let Self::Dispatch { kernel_id, entry_point, .. } = self else { return None };
        Some((*kernel_id, Pc { object: entry_point.code_object_id, address: entry_point.address }))
    }

    /// The record, if wavelens has one of this kind. `entry_of` places a kernel's number.
    pub fn record(&self, entry_of: impl Fn(u32) -> Pc) -> Option<Record> {
        Some(match *self {
            Self::Unknown => return None,
            Self::Event { time: Time(time), number, me_id, pipe_id, payload } => {
                let kind = EventKind::ALL.into_iter().find(|&kind| kind as u8 == number)?;
                Record::Event(Event {
                    time,
                    kind,
                    queue: Queue { me: me_id, pipe: pipe_id },
                    payload,
                })
            }
            Self::Dispatch {
                time: Time(time),
                me_id,
                pipe_id,
                kernel_id,
                thread_dim_x,
                thread_dim_y,
                thread_dim_z,
                wave_size,
                pgm_rsrc,
                ..
            } => Record::Launch(Launch {
                time,
                queue: Queue { me: me_id, pipe: pipe_id },
                entry: entry_of(kernel_id),
                workgroup: [thread_dim_x, thread_dim_y, thread_dim_z],
                wave_size: wave_size?,
                resources: pgm_rsrc?,
            }),
        })
    }
}
