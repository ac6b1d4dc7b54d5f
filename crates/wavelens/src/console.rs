//! The program's two streams: results on stdout, everything else on stderr.

use std::any::Any;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use wavelens_api::{Cache, Capture};
use wavelens_core::{AtPath, FileError, Note, Progress, whole_file};
use wavelens_output::escape;

/// Whether `path`, as an output, stands for standard output.
pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

fn is_pipe(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_fifo(&it.file_type()));
    #[cfg(not(unix))]
    return path.starts_with(r"\\.\pipe");
}

/// Stdout, remembering whether its reader has gone away.
struct Pipe {
    stdout: Stdout,
    is_closed: bool,
    is_terminal: bool,
    is_file: bool,
    /// The bar of the reading, which goes when the first result could get in its way.
    bar: Arc<Bar>,
}

impl Pipe {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.map_err(|error| {
            self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe;
            io::Error::new(error.kind(), format!("standard output: {error}"))
        })
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_file {
            self.bar.0.finish_and_clear();
        }
        let result = if self.is_terminal {
            // CSV and JSON keep a name's every character, but a terminal would obey some.
            let shown = escape::terminal_lines(&String::from_utf8_lossy(bytes)).into_owned();
            self.stdout.write_all(shown.as_bytes()).map(|()| bytes.len())
        } else {
            self.stdout.write(bytes)
        };
        self.watch(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.stdout.flush();
        self.watch(result)
    }
}

#[derive(Debug)]
pub struct Bar(pub ProgressBar);

impl Progress for Bar {
    fn announce(&self, bytes: u64) {
        self.0.set_length(self.0.length().unwrap_or(0) + bytes);
        self.0.set_style(bar_style());
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}

/// The spinner keeps turning through the work that follows the last byte.
fn bar_style() -> ProgressStyle {
    ProgressStyle::with_template("{spinner} {msg} {bar:30} {bytes}/{total_bytes}, {eta} left")
        .expect("the template is valid")
}

/// What a command printed.
#[derive(Debug, Default)]
pub struct Printed {
    /// Its standard output.
    pub out: Vec<u8>,
    /// The notes that it gave beside that.
    pub notes: Vec<String>,
}

/// Stands in for the streams inside another program.
struct Embedded {
    cache: &'static Cache,
    printed: Printed,
    done: Option<Box<dyn Any>>,
}

pub struct Console {
    out: BufWriter<Pipe>,
    noted: HashSet<String>,
    embedded: Option<Embedded>,
}

impl Console {
    pub fn new() -> Self {
        let (stdout, bar) = (io::stdout(), ProgressBar::new_spinner().with_message("Reading"));
        let bar = Arc::new(Bar(bar.with_finish(ProgressFinish::AndClear)));
        let is_file = std::path::Path::new("/dev/stdout").is_file();
        let pipe =
            Pipe { is_terminal: stdout.is_terminal(), is_file, stdout, is_closed: false, bar };
        Self { out: BufWriter::with_capacity(1 << 16, pipe), noted: HashSet::new(), embedded: None }
    }

    /// One that keeps what is printed, and opens captures through `cache`.
    pub fn embedded(cache: &'static Cache) -> Self {
        let embedded = Some(Embedded { cache, printed: Printed::default(), done: None });
        let console = Self { embedded, ..Self::new() };
        console.out.get_ref().bar.0.set_draw_target(ProgressDrawTarget::hidden());
        console
    }

    /// What has been kept since the last call.
    pub fn take_printed(&mut self) -> Printed {
        self.noted.clear();
        self.embedded.as_mut().map(|it| std::mem::take(&mut it.printed)).unwrap_or_default()
    }

    /// The outcome of `work`, which writes files. A command that runs again to print the same in
    /// another format gets it again.
    pub fn once<T: Any + Clone>(
        &mut self,
        work: impl FnOnce(&Self) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let done = self.embedded.as_ref().and_then(|it| it.done.as_ref()?.downcast_ref().cloned());
        let outcome = done.map_or_else(|| work(self), Ok)?;
        self.embedded.iter_mut().for_each(|it| it.done = Some(Box::new(outcome.clone())));
        Ok(outcome)
    }

    /// Where results go.
    pub fn out(&mut self) -> &mut dyn Write {
        match &mut self.embedded {
            Some(embedded) => &mut embedded.printed.out,
            None => &mut self.out,
        }
    }

    /// Whether the reader of stdout has left, as `head` does.
    pub fn is_closed(&self) -> bool {
        self.out.get_ref().is_closed
    }

    /// Prints those that have not been printed yet.
    pub fn notes<'a>(&mut self, notes: impl IntoIterator<Item = &'a Note>) {
        for note in notes {
            match (self.noted.insert(note.message.clone()), &mut self.embedded) {
                (true, Some(embedded)) => embedded.printed.notes.push(note.message.clone()),
                (true, None) => self.remark("note", &note.message),
                (false, _) => {}
            }
        }
    }

    pub fn error(&mut self, error: &anyhow::Error) {
        self.notes(error.downcast_ref().into_iter().flat_map(wavelens_api::Error::notes));
        self.remark("error", &format!("{error:#}"));
    }

    fn remark(&mut self, kind: &str, message: &str) {
        self.out.get_ref().bar.0.finish_and_clear();
        // Flushing first keeps the streams in order on a terminal. A failure shows again at exit.
        let _ = self.out.flush();
        let _ = writeln!(io::stderr(), "{kind}: {}", escape::terminal(message));
    }

    /// Opens a capture. On a terminal, a bar follows its reading until there is something to print.
    pub fn open(&self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> anyhow::Result<Capture> {
        if let Some(embedded) = &self.embedded {
            return Ok(embedded.cache.open(paths)?);
        }
        let bar = self.out.get_ref().bar.clone();
        if !bar.0.is_hidden() {
            bar.0.enable_steady_tick(Duration::from_millis(100));
        }
        Ok(Capture::open(paths)?.watched_by(bar))
    }

    /// Writes an output: to stdout for `-`, straight into a pipe, and else as a whole file, which
    /// replaces only one whose first bytes `is_same_kind` accepts.
    pub fn save(
        &mut self,
        path: &Path,
        is_same_kind: impl FnOnce(&[u8]) -> bool,
        fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        if is_stdout(path) {
            return fill(self.out());
        }
        let outcome = if is_pipe(path) {
            let mut out = BufWriter::new(File::options().write(true).open(path).at(path)?);
            fill(&mut out).and_then(|()| Ok(out.flush()?))
        } else {
            whole_file::write(path, is_same_kind, fill)
        };
        outcome.map_err(|error| match error.downcast::<io::Error>() {
            Ok(cause) => FileError { path: path.to_owned(), cause }.into(),
            Err(other) => other,
        })
    }

    /// Turns that bar into one over `total` things other than bytes.
    pub fn counting(&self, activity: &'static str, total: usize) -> Arc<dyn Progress> {
        let template = "{spinner} {msg} {bar:30} {pos}/{len}, {eta} left";
        let bar = self.out.get_ref().bar.clone();
        bar.0.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        bar.0.set_message(activity);
        bar.0.set_length(total as u64);
        bar.0.reset();
        bar
    }
}
