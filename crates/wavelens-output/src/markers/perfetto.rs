//! A timeline in Chrome's JSON format, which Perfetto reads: a process a kernel, a thread a wave.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::json;
use wavelens_code::MarkerKind;
use wavelens_core::{Cycles, Note, counted};
use wavelens_sqtt::Slot;
use wavelens_sqtt::markers::{Filter, MarkedKernel, MarkerEvent, Markers, Profile, Step, WaveId};

const FLUSH_BYTES: usize = 1 << 16;
/// Perfetto's thread ids have 32 bits. Those from here on are simply counted up.
const FIRST_COUNTED_TID: u64 = 1 << 28;
/// Times have four decimals of a microsecond, so that neighbouring cycles stay apart.
const TICKS_PER_MICROSECOND: u64 = 10_000;

/// Streams the markers of one dispatch after another. It writes nothing until there is one.
pub struct Timeline<'a> {
    out: &'a mut dyn Write,
    buffer: Vec<u8>,
    given_mhz: Option<f64>,
    /// The clock of the first dispatch, which decides whether the file is in microseconds.
    first_mhz: Option<Option<f64>>,
    /// The dispatches that have no clock rate of their own, or could not use it.
    unclocked: u64,
    first_free_pid: u64,
    next_counted_tid: u64,
    has_events: bool,
}

/// The thread id that spells out a wave's place, if that fits.
fn spelled_tid(WaveId { engine, slot, instance }: WaveId) -> Option<u64> {
    let [cu, simd, index] = [slot.cu, slot.simd, slot.index].map(u64::from);
    (engine == 0 && simd < 16 && instance < 256)
        .then_some(cu << 20 | simd << 16 | index << 8 | instance)
}

fn push_number(buffer: &mut Vec<u8>, number: impl itoa::Integer) {
    buffer.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

fn push_time(buffer: &mut Vec<u8>, Cycles(cycles): Cycles, mhz: Option<f64>) {
    let Some(mhz) = mhz else { return push_number(buffer, cycles) };
    let ticks = (cycles.unsigned_abs() as f64 * TICKS_PER_MICROSECOND as f64 / mhz + 0.5) as u64;
    buffer.extend((cycles < 0).then_some(b'-'));
    push_number(buffer, ticks / TICKS_PER_MICROSECOND);
    // The added 1 keeps the leading zeros, and then makes way for the point.
    let point = buffer.len();
    push_number(buffer, TICKS_PER_MICROSECOND + ticks % TICKS_PER_MICROSECOND);
    buffer[point] = b'.';
}

impl<'a> Timeline<'a> {
    /// `clock_mhz` takes the place of the rate that traces give.
    pub fn new(out: &'a mut dyn Write, clock_mhz: Option<f64>) -> Self {
        Self {
            out,
            buffer: Vec::new(),
            given_mhz: clock_mhz,
            first_mhz: None,
            unclocked: 0,
            first_free_pid: 0,
            next_counted_tid: FIRST_COUNTED_TID,
            has_events: false,
        }
    }

    /// Adds the waves of a dispatch that pass `filter`, and returns their sums.
    pub fn add(&mut self, markers: &mut Markers<'_>, filter: &Filter) -> io::Result<Profile> {
        let (title, own_mhz) = (markers.dispatch().title(), self.given_mhz.or(markers.clock_mhz()));
        let first_mhz = self.first_mhz.unwrap_or(own_mhz);
        let mhz = first_mhz.map(|first| own_mhz.unwrap_or(first));
        let (mut kernels, mut tids) = (BTreeSet::new(), foldhash::HashMap::default());
        let profile = markers.walk(filter, |event| {
            if !matches!(event.step, Step::Appear) {
                return self.write_step(event, tids[&event.wave.slot], mhz);
            }
            if kernels.insert(event.kernel.number) {
                self.name_process(event.kernel, &title)?;
            }
            tids.insert(event.wave.slot, self.name_thread(event.kernel, event.wave)?);
            Ok(())
        })?;
        if let Some(&last) = kernels.last() {
            self.first_free_pid += u64::from(last) + 1;
            self.first_mhz = Some(first_mhz);
            self.unclocked += u64::from(mhz.and(own_mhz).is_none());
        }
        Ok(profile)
    }

    /// Ends the file. The note says if its times are not what they seem.
    pub fn finish(mut self) -> io::Result<Option<Note>> {
        if self.has_events {
            self.buffer.extend_from_slice(b"\n]}\n");
        }
        self.out.write_all(&self.buffer)?;
        let text = match self.first_mhz.flatten() {
            None => {
                "the trace gives no clock rate, so each microsecond of the timeline stands for \
                     one cycle; give --clock-mhz for true times"
                    .to_owned()
            }
            Some(mhz) => format!(
                "no clock rate in {}, so the first one's is used: {mhz:.0} MHz",
                counted(self.unclocked, "dispatch")
            ),
        };
        Ok((self.unclocked > 0).then(|| Note::new("markers_no_clock", text)))
    }

    fn pid(&self, kernel: &MarkedKernel) -> u64 {
        self.first_free_pid + u64::from(kernel.number)
    }

    fn begin_event(&mut self) -> io::Result<&mut Vec<u8>> {
        if self.buffer.len() >= FLUSH_BYTES {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        self.buffer.extend_from_slice(match std::mem::replace(&mut self.has_events, true) {
            true => b",\n",
            false => b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n",
        });
        Ok(&mut self.buffer)
    }

    fn name_process(&mut self, kernel: &MarkedKernel, dispatch: &str) -> io::Result<()> {
        let (pid, kernel) = (self.pid(kernel), kernel.name.as_deref().unwrap_or("unknown kernel"));
        let (name, out) = (json!(format!("{dispatch}: {kernel}")), self.begin_event()?);
        write!(out, r#"{{"ph":"M","name":"process_name","pid":{pid},"args":{{"name":{name}}}}}"#)
    }

    /// Returns the id that it gave the thread.
    fn name_thread(&mut self, kernel: &MarkedKernel, wave: WaveId) -> io::Result<u64> {
        let tid = spelled_tid(wave).unwrap_or_else(|| {
            self.next_counted_tid += 1;
            self.next_counted_tid
        });
        let WaveId { engine, slot: Slot { cu, simd, index }, instance } = wave;
        let (pid, out) = (self.pid(kernel), self.begin_event()?);
        write!(out, r#"{{"ph":"M","name":"thread_name","pid":{pid},"tid":{tid},"#)?;
        write!(out, r#""args":{{"name":"SE{engine}/CU{cu}/SIMD{simd}/W{index}#{instance}"}}}}"#)?;
        Ok(tid)
    }

    fn write_step(&mut self, event: MarkerEvent<'_>, tid: u64, mhz: Option<f64>) -> io::Result<()> {
        let (head, name) = match event.step {
            Step::Enter(scope) if scope.kind == MarkerKind::User => {
                (r#"{"ph":"B","cat":"sqtt.user""#, Some(&*scope.name))
            }
            Step::Enter(scope) => (r#"{"ph":"B","cat":"sqtt.function""#, Some(&*scope.name)),
            Step::Point(name) => (r#"{"ph":"i","cat":"sqtt.point","s":"t""#, Some(name)),
            Step::Exit => (r#"{"ph":"E""#, None),
            Step::Appear | Step::Access(_) => return Ok(()),
        };
        let pid = self.pid(event.kernel);
        let out = self.begin_event()?;
        out.extend_from_slice(head.as_bytes());
        if let Some(name) = name {
            out.extend_from_slice(br#","name":"#);
            serde_json::to_writer(&mut *out, name)?;
        }
        out.extend_from_slice(br#","ts":"#);
        push_time(out, event.time, mhz);
        out.extend_from_slice(br#","pid":"#);
        push_number(out, pid);
        out.extend_from_slice(br#","tid":"#);
        push_number(out, tid);
        out.push(b'}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_their_zeros_and_their_sign() {
        let time = |cycles, mhz| {
            let mut text = Vec::new();
            push_time(&mut text, Cycles(cycles), mhz);
            String::from_utf8(text).unwrap()
        };
        assert_eq!([1, 4002, -3].map(|at| time(at, Some(2000.0))), ["0.0005", "2.0010", "-0.0015"]);
        assert_eq!(time(-3, None), "-3");
    }
}
