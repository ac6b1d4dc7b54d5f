//! One wave slot during a replay: the wave that it holds, and that wave's requests.

use wavelens_isa::Counter;

use super::queue::Queue;
use super::scene::{Route, Step, Track};
use super::sums::{RegionSums, Use};

/// By how much global memory is slower than in the trace.
#[derive(Clone, Copy)]
pub(super) struct Slowdown {
    /// Because the rest of the GPU uses it more.
    pub contention: f64,
    /// Because an edit says so.
    pub round_trips: f64,
}

impl Slowdown {
    pub const NONE: Self = Self { contention: 1.0, round_trips: 1.0 };
}

pub(super) struct Runner<'a> {
    pub simd: usize,
    pub track: &'a Track,
    pub later: &'a [Track],
    /// The step whose lead has passed.
    pub at: usize,
    pub time: i64,
    /// When each request is back.
    pub arrivals: Vec<i64>,
    last_arrivals: [i64; Counter::ALL.len()],
    last_load_back: i64,
    pub barriers: i32,
    /// When each step in this slot ended, if that is wanted.
    pub ends: Option<Vec<i64>>,
}

impl<'a> Runner<'a> {
    pub fn new(simd: usize, track: &'a Track, later: &'a [Track], free: i64) -> Self {
        Self {
            simd,
            track,
            later,
            at: 0,
            time: free + track.delay,
            arrivals: vec![0; track.requests.len()],
            last_arrivals: [0; Counter::ALL.len()],
            last_load_back: free + track.delay,
            barriers: track.barriers_ahead,
            ends: None,
        }
    }

    /// Ends `step`, whose action let it go on at `time`.
    pub fn complete(&mut self, step: &Step, time: i64, stall: Use, sums: &mut RegionSums) {
        sums.cycles[stall as usize] += time - self.time;
        sums.cycles[Use::Own as usize] += step.own_cycles() as i64;
        (self.time, self.at) = (time + i64::from(step.busy), self.at + 1);
        if let Some(ends) = &mut self.ends {
            ends.push(self.time);
        }
    }

    /// Sends its request with this `number` on its way at `now`.
    pub fn send(
        &mut self,
        number: usize,
        now: i64,
        (queue, slowdown): (&mut Queue, Slowdown),
        sums: &mut RegionSums,
    ) {
        let request = &self.track.requests[number];
        let last_arrival = &mut self.last_arrivals[request.counter as usize];
        if !request.is_removed {
            let Slowdown { contention, round_trips } =
                if request.route == Route::Global { slowdown } else { Slowdown::NONE };
            let excess = (f64::from(request.excess_service) * contention) as i64;
            let service = i64::from(request.service) + excess;
            let departure = queue.turn(now, request.bytes) + service;
            let arrival =
                departure + (f64::from(request.round_trip) * contention * round_trips) as i64;
            queue.send(departure, arrival, request.bytes);
            *last_arrival = arrival.max(*last_arrival);
            let byte_cycles = f64::from(request.bytes) * (*last_arrival - departure) as f64;
            if request.route == Route::Lds {
                sums.lds_cycles += service;
            } else if request.route == Route::Global {
                sums.bytes += u64::from(request.bytes);
                sums.byte_cycles += byte_cycles;
            }
            if request.route == Route::Global && request.is_load {
                sums.loaded_bytes += u64::from(request.bytes);
                sums.loaded_byte_cycles += byte_cycles;
                sums.idle_cycles += (now - self.last_load_back).max(0);
                self.last_load_back = self.last_load_back.max(*last_arrival);
            }
        }
        self.arrivals[number] = *last_arrival;
    }
}
