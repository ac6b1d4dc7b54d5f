//! Tells from the start of a file what its name leaves open.

use std::ffi::OsStr;
use std::io::{self, Read};

use wavelens_core::{AtPath, FileError};

use crate::archive::{is_tar, is_zip};
use crate::csv::CsvFile;
use crate::file::InputFile;
use crate::json::{JsonError, JsonFault, JsonReader};
use crate::kind::{CounterLayout, Kind};
use crate::names::TraceName;
use crate::paths::{has_extension, is_compressed};
use crate::rocprofv3::{self, ResultsVisitor, SAMPLE_SECTIONS, SAMPLED_INSTRUCTIONS, TOP_KEY};
use crate::sqlite::{self, Database};
use crate::stream::{Reading, open_text, read_head};

/// How far a JSON file that nobody named is searched for the key that marks a trace.
const JSON_HEAD_BYTES: u64 = 4 << 20;
/// Most JSON files show in their first few keys that they are something else.
const JSON_BUFFER_BYTES: usize = 4 << 10;
const ASSEMBLY_HEAD_BYTES: u64 = 64 << 10;
const ASSEMBLY_SIGNS: [&str; 5] =
    [".amdgcn_target", ".amdhsa_", "s_waitcnt", "s_load_", "s_endpgm"];
/// A profile in JSON or CSV has one of these.
const PROFILE_WORDS: [&str; 6] =
    ["traceevents", "\"ph\"", TOP_KEY, "counter", "instruction", "beginns"];
/// An offload bundle, a compressed one, and an ELF file for the host.
const BUNDLE_STARTS: [&[u8]; 3] = [b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB", b"\x7fELF"];
/// Bytes 18 and 19 of an ELF file for AMDGPU.
const AMDGPU_MACHINE: [u8; 2] = [224, 0];

/// The table of counter values also holds power samples, which belong to no dispatch.
const ANY_COUNTER: &str = "
    SELECT 1 FROM rocpd_pmc_event
    WHERE (guid, event_id) IN (SELECT guid, event_id FROM rocpd_kernel_dispatch) LIMIT 1";

/// `file` with its true kind. It is an error if it is too broken to tell, or of a known format that
/// is not read. A file that was named or is compressed may have any name.
pub fn identify(file: &InputFile) -> Result<InputFile, FileError> {
    let mut file = file.clone();
    file.kind = kind_of(&file)?;
    Ok(file)
}

fn kind_of(file: &InputFile) -> Result<Kind, FileError> {
    match file.kind() {
        Kind::ViewerIndex { .. } => viewer_index(file),
        Kind::ThreadTrace if is_from_rocprofv2(file.name()) => {
            not_read(file, "a thread trace of rocprofv2")
        }
        // Streamed counters are samples over time, not the totals of dispatches.
        Kind::Counters(CounterLayout::Rocprofv3)
            if file.run().1.ends_with("spm_") && CsvFile::open(file, &["Timestamp"]).is_ok() =>
        {
            Ok(Kind::Csv)
        }
        // A build leaves the host's assembly beside the GPU's.
        Kind::Assembly
            if !file.is_named()
                && (is_plainly_unrelated(file, &ASSEMBLY_SIGNS) || !is_assembly(file)?) =>
        {
            Ok(Kind::Other)
        }
        kind if kind.is_taken() => Ok(kind),
        Kind::Other => by_content(file),
        _ if file.is_named() => by_content(file),
        kind @ (Kind::Json | Kind::Csv) if is_plainly_unrelated(file, &PROFILE_WORDS) => Ok(kind),
        Kind::Json => json(file),
        Kind::Csv => csv(file),
        Kind::Database => database(file),
        kind => read_head(file, 1).map(|_| kind),
    }
}

/// Whether `file` is short, plain text without any of these lower-case `words`. Projects hold such
/// files by the thousand, and this costs one read and no parser.
fn is_plainly_unrelated(file: &InputFile, words: &[&str]) -> bool {
    let mut head = [0; JSON_BUFFER_BYTES];
    let Ok(length) = file.open().and_then(|mut it| it.read(&mut head)) else {
        return false;
    };
    head[..length].make_ascii_lowercase();
    let lacks_words = |text: &str| !words.iter().any(|word| holds(text.as_bytes(), word));
    length < head.len()
        && !file.name().ends_with("results.json")
        && str::from_utf8(&head[..length]).is_ok_and(lacks_words)
}

fn holds(text: &[u8], word: &str) -> bool {
    memchr::memmem::find(text, word.as_bytes()).is_some()
}

/// Whether a file of this name is worth a look although the name tells no kind.
pub(crate) fn is_worth_a_look(name: &OsStr) -> bool {
    is_compressed(name) || has_extension(name.as_ref(), &["rgp"])
}

fn not_read(file: &InputFile, what: &str) -> Result<Kind, FileError> {
    let advice = "which wavelens does not read; capture again with `rocprofv3 --att`";
    Err(io::Error::other(format!("it is {what}, {advice}"))).at(file.path())
}

/// `<kernel>_v<n>_se<engine>.att`
fn is_from_rocprofv2(name: &str) -> bool {
    let engine = name.strip_suffix(".att").and_then(|stem| stem.rsplit_once("_se"));
    TraceName::of(name).is_none() && engine.is_some_and(|(_, it)| it.parse::<u32>().is_ok())
}

fn by_content(file: &InputFile) -> Result<Kind, FileError> {
    let head = read_head(file, 512)?;
    if head.starts_with(b"B00P") || file.name().ends_with(".rgp") {
        return not_read(file, "a capture of the Radeon GPU Profiler (.rgp)");
    } else if is_zip(&head) || is_tar(&head) || file.kind() == Kind::Archive {
        return Ok(Kind::Archive);
    } else if head.starts_with(sqlite::MAGIC) {
        return database(file);
    } else if head.starts_with(b"\x7fELF") && head.get(18..20) == Some(&AMDGPU_MACHINE) {
        return Ok(Kind::CodeObject);
    } else if BUNDLE_STARTS.iter().any(|start| head.starts_with(start)) {
        return Ok(Kind::Bundle);
    }
    // A Perfetto trace is a list of field 1, whose tag reads as a line feed.
    let is_binary = head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    if head.starts_with(b"\n") && is_binary {
        // So is an XPlane file, whose first plane has its name near its start.
        let has = |name| holds(&head[..head.len().min(32)], name);
        return Ok(if has("/device:") || has("/host:") { Kind::Xplane } else { Kind::Pftrace });
    }
    for sniff in [json, csv] {
        let kind = sniff(file)?;
        if kind.is_taken() {
            return Ok(kind);
        }
    }
    if file.kind() == Kind::Other && is_assembly(file)? {
        return Ok(Kind::Assembly);
    }
    Ok(if file.kind() == Kind::Database { Kind::Other } else { file.kind() })
}

/// Whether a line near the start begins as only AMDGPU assembly does.
fn is_assembly(file: &InputFile) -> Result<bool, FileError> {
    let head = read_head(file, ASSEMBLY_HEAD_BYTES)?;
    let has_sign =
        |line: &str| ASSEMBLY_SIGNS.iter().any(|sign| line.trim_start().starts_with(sign));
    Ok(ASSEMBLY_SIGNS.iter().any(|sign| holds(&head, sign))
        && String::from_utf8_lossy(&head).trim_start_matches('\u{feff}').lines().any(has_sign))
}

fn database(file: &InputFile) -> Result<Kind, FileError> {
    let (database, mut has_counters) = (Database::open(file)?, false);
    if database.has_table("rocpd_op")? {
        return Ok(Kind::Rpd);
    } else if !database.has_table("rocpd_kernel_dispatch")? {
        return Ok(Kind::Database);
    } else if database.has_table("rocpd_pmc_event")? {
        database.for_each_row(ANY_COUNTER, |_| {
            has_counters = true;
            Ok(())
        })?;
    }
    Ok(Kind::Rocpd { has_counters })
}

fn csv(file: &InputFile) -> Result<Kind, FileError> {
    const MARKERS: [&str; 4] = ["Counter_Value", "Instruction_Comment", "Kernel_Name", "BeginNs"];
    let Ok(table) = CsvFile::open(file, &MARKERS) else {
        return read_head(file, 1).map(|_| Kind::Csv);
    };
    let has = |names: &[&str]| names.iter().all(|name| table.column(&[name]).is_some());
    Ok(if has(&["Counter_Value"]) {
        let is_pass = file.name().starts_with("results_");
        Kind::Counters(if is_pass { CounterLayout::Results } else { CounterLayout::Rocprofv3 })
    } else if has(&["Instruction_Comment"]) {
        Kind::SampleTable
    } else if file.is_named() && has(&["Agent_Id", "Start_Timestamp"]) {
        Kind::KernelTrace
    } else if has(&["KernelName", "gpu-id", "BeginNs", "EndNs"]) && is_plain_run(file, &table) {
        Kind::RocprofV1Table
    } else if file.kind() != Kind::Csv && has(&["GPU_ID", "Grid_Size"]) {
        // A workload's other CSV files have these columns too, but this one came without its name.
        Kind::Counters(CounterLayout::Joined)
    } else {
        Kind::Csv
    })
}

/// Whether rocprof v1 only timed this run. With counters, whose names are capitalised where those
/// of a dispatch's properties are not, it runs one kernel at a time.
fn is_plain_run(file: &InputFile, table: &CsvFile) -> bool {
    let is_counter = |name: &str| {
        name.starts_with(char::is_uppercase)
            && !name.ends_with("Ns")
            && !["Index", "KernelName"].contains(&name)
    };
    // Older rocprof-compute keeps one such run in each workload.
    let is_of_workload = !file.is_named() && file.name() == "timestamps.csv";
    !is_of_workload && !table.columns().any(|(_, name)| is_counter(name))
}

/// Walks the start of `file`, which `walk` halts at the first sign. Returns any fault of syntax.
fn skim(
    file: &InputFile,
    bytes: u64,
    walk: impl FnOnce(&mut JsonReader<'_>) -> Result<(), JsonError>,
) -> Result<Option<JsonError>, FileError> {
    let text = open_text(file, &Reading::default())?.take(bytes);
    match walk(&mut JsonReader::with_buffer(file.path(), text, JSON_BUFFER_BYTES)) {
        Err(JsonError { cause: JsonFault::Unreadable(cause), .. }) => Err(cause).at(file.path()),
        Err(JsonError { cause: JsonFault::Halted, .. }) | Ok(()) => Ok(None),
        Err(fault) => Ok(Some(fault)),
    }
}

fn broken(fault: JsonError) -> Result<Kind, FileError> {
    Err(io::Error::other(format!("at byte {}: {}", fault.offset, fault.cause))).at(&fault.path)
}

fn json(file: &InputFile) -> Result<Kind, FileError> {
    let mut kind = Kind::Json;
    let bytes = if file.is_named() { u64::MAX } else { JSON_HEAD_BYTES };
    let fault = skim(file, bytes, |json| match json.peek()? {
        b'[' => json.array(|json| {
            let mut is_blank = json.peek()? == b'{';
            json.object(|json, key| {
                (is_blank, kind) = (false, if key == "ph" { Kind::ChromeTrace } else { kind });
                if key == "ph" { Err(json.halt()) } else { Ok(()) }
            })?;
            // Some tracers open the array with `{}`.
            if is_blank { Ok(()) } else { Err(json.halt()) }
        }),
        b'{' => json.object(|json, key| {
            kind = match key {
                "traceEvents" => Kind::ChromeTrace,
                TOP_KEY => Kind::Results { has_samples: false },
                _ => return Ok(()),
            };
            Err(json.halt())
        }),
        _ => json.skip().and_then(|()| json.end()),
    })?;
    match (kind, fault) {
        (Kind::Results { .. }, _) => {
            let mut probe = SampleProbe::default();
            let walk = |json: &mut JsonReader<'_>| {
                json.object(|json, _| rocprofv3::walk_processes(json, &mut probe))
            };
            // Damage further on is for the reader to report.
            _ = skim(file, u64::MAX, walk);
            Ok(Kind::Results { has_samples: probe.has_samples })
        }
        // Bad syntax means a file of another kind, unless the name is rocprofv3's.
        (_, Some(fault)) if file.name().ends_with("results.json") && fault.offset < bytes => {
            broken(fault)
        }
        _ => Ok(kind),
    }
}

/// The table of sampled instructions precedes the records, so a large timeline is not read through.
#[derive(Default)]
struct SampleProbe {
    has_samples: bool,
    has_seen_strings: bool,
}

impl ResultsVisitor for SampleProbe {
    fn section(&mut self, name: &str, json: &mut JsonReader<'_>) -> Result<(), JsonError> {
        self.has_seen_strings |= name.starts_with("strings.");
        if name == SAMPLED_INSTRUCTIONS || SAMPLE_SECTIONS.contains(&name) {
            json.array(|json| {
                self.has_samples = true;
                Err(json.halt())
            })
        } else if self.has_seen_strings && name.contains("_records.") {
            json.array(|it| if it.offset() > JSON_HEAD_BYTES { Err(it.halt()) } else { Ok(()) })
        } else {
            Ok(())
        }
    }

    fn end_of_process(&mut self) {
        self.has_seen_strings = false;
    }
}

fn viewer_index(file: &InputFile) -> Result<Kind, FileError> {
    let (mut says_trace, mut has_samples) = (None, false);
    let (mut has_waves, mut has_version, mut lists_engines) = (false, false, false);
    let fault = skim(file, u64::MAX, |json| {
        json.object(|json, key| {
            let mut flag = || {
                let text = json.record(|it| Ok(it.scalar()?.as_written().to_ascii_lowercase()))?;
                Ok(matches!(&text[..], b"true" | b"1"))
            };
            match key {
                "thread_trace" => says_trace = Some(flag()?),
                "pc_sampling" => has_samples = flag()?,
                "version" | "gfxip" => has_version = true,
                "se_filenames" => lists_engines = true,
                "wave_filenames" => json.object(|_, _| {
                    has_waves = true;
                    Ok(())
                })?,
                _ => {}
            }
            Ok(())
        })
    })?;
    if let Some(fault) = fault {
        broken(fault)
    } else if !has_version && (lists_engines || file.beside("index.html").is_some()) {
        not_read(file, "the index of rocprofv2's viewer folder")
    } else {
        let has_trace = says_trace.unwrap_or(has_waves || !has_samples);
        Ok(Kind::ViewerIndex { has_trace, has_samples })
    }
}
