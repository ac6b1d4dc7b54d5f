//! A kernel's traffic in one line.

use wavelens_api::whatif::{Roof, Traffic};
use wavelens_core::number::{bytes, fixed, whole};

/// `14.6 bytes a cycle and CU, 5,960 GB/s; 25 KB in flight; round trip 1,990 cycles`
pub fn words(traffic: &Traffic) -> String {
    if traffic.bytes_per_cycle_per_cu == 0.0 {
        return "no vector memory access ran".into();
    }
    let rate = traffic.bytes_per_cycle_per_cu;
    let mut text = format!("{} bytes a cycle and CU", fixed(rate, if rate < 1.0 { 2 } else { 1 }));
    text.extend(traffic.gbps.map(|gbps| format!(", {} GB/s requested", whole(gbps))));
    text.extend(traffic.in_flight_bytes.map(|it| format!("; {} in flight", bytes(it))));
    text.extend(
        traffic.round_trip_cycles.map(|trip| format!("; round trip {} cycles", whole(trip))),
    );
    text + match traffic.roof {
        Some(Roof::Dram) => "; at DRAM's roof",
        Some(Roof::InFlight) => "; a CU can hold no more",
        None => "",
    }
}
