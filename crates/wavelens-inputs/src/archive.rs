//! Unpacks a tar or zip archive into a temporary folder.
//!
//! Only folders and regular files are ever made, and each path is built here from plain names.
//! So no member can be written outside that folder, or lead a reader out of it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use wavelens_core::cancel::Checked;
use wavelens_core::{AtPath, FileError, Note};

use crate::compression::{Compression, FREE_BYTES, unpack};
use crate::file::InputFile;
use crate::folder::Folder;
use crate::notes;
use crate::stream::read_head;

/// Files and folders together.
const MAX_MEMBERS: usize = 250_000;
const MAX_PATH_PARTS: usize = 100;
/// A member that is compressed itself counts this many times its size, so that limits cannot be
/// multiplied by packing twice.
const COMPRESSED_WEIGHT: u64 = 32;

/// Whether `head` is the start of a zip archive.
pub(crate) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// Whether `head` is the start of a tar archive.
pub(crate) fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

/// A folder with the members of `archive`, whose path is the archive's own.
pub(crate) fn open(archive: &InputFile, notes: &mut Vec<Note>) -> Result<Folder, FileError> {
    let path = archive.path();
    let is_zip = is_zip(&read_head(archive, 4)?);
    let source = if is_zip { File::open(archive.seekable()?) } else { archive.open() };
    let source = source.at(path)?;
    let mut target = Target {
        folder: Folder::temporary(path).at(path)?,
        limit: Compression::Gzip,
        archive_bytes: archive.bytes(),
        bytes: 0,
        members: 0,
        skipped: Vec::new(),
    };
    match if is_zip { target.add_zip(source) } else { target.add_tar(source) } {
        Ok(true) => {}
        Ok(false) => notes.push(notes::archive_cut_short(archive)),
        Err(cause) if cause.kind() == io::ErrorKind::StorageFull => {
            let advice = "the temporary folder has no room for it; set TMPDIR, or unpack it first";
            return Err(io::Error::other(advice)).at(path);
        }
        Err(cause) => return Err(cause).at(path),
    }
    if let Some(first) = target.skipped.first() {
        notes.push(notes::members_skipped(archive, target.skipped.len(), first));
    }
    Ok(target.folder)
}

struct Target {
    folder: Folder,
    /// The compression whose ratio bounds the bytes.
    limit: Compression,
    archive_bytes: u64,
    bytes: u64,
    members: usize,
    skipped: Vec<String>,
}

impl Target {
    /// Returns whether the archive is whole.
    fn add_tar(&mut self, file: File) -> io::Result<bool> {
        let (bytes, compression) = unpack(file)?;
        self.limit = compression.unwrap_or(self.limit);
        let mut archive = tar::Archive::new(UntilEnd { bytes, has_ended: false });
        let outcome = archive.entries()?.try_for_each(|entry| self.add_tar_entry(entry?));
        let mut rest = archive.into_inner();
        // A whole archive has a block of zeros after its last member.
        if rest.has_ended {
            let is_empty = self.members == 0;
            return if is_empty {
                Err(damaged("it ends before its first file"))
            } else {
                Ok(false)
            };
        }
        outcome.map_err(|cause| match cause.kind() {
            io::ErrorKind::Other => damaged(cause),
            _ => cause,
        })?;
        // The checksum of gzip or zstd comes last.
        io::copy(&mut rest, &mut io::sink()).map(|_| true)
    }

    fn add_tar_entry(&mut self, entry: tar::Entry<'_, impl Read>) -> io::Result<()> {
        let (name, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        let linked = entry.link_name()?.filter(|_| kind.is_hard_link());
        match linked.and_then(|linked| File::open(self.place(&linked)?).ok()) {
            Some(earlier) => self.add(&name, earlier),
            None if kind.is_file() || kind.is_gnu_sparse() => self.add(&name, entry),
            None if kind.is_dir() || kind.is_pax_global_extensions() => self.count(1),
            None => self.skip(&name),
        }
    }

    fn add_zip(&mut self, file: File) -> io::Result<bool> {
        let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        for index in 0..archive.len() {
            let member = archive.by_index(index).map_err(damaged)?;
            // Windows' own tools have written backslashes.
            let name = PathBuf::from(member.name().map_err(damaged)?.replace('\\', "/"));
            if member.is_symlink() {
                self.skip(&name)?;
            } else if !member.is_dir() {
                self.add(&name, member).map_err(|cause| match cause.kind() {
                    io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => damaged(cause),
                    _ => cause,
                })?;
            }
        }
        Ok(true)
    }

    /// Where the member `name` belongs. As with `tar`, an absolute path starts at the top.
    fn place(&self, name: &Path) -> Option<PathBuf> {
        let mut place = self.folder.location().to_owned();
        for (depth, part) in name.components().enumerate() {
            match part {
                Component::Normal(part) if depth < MAX_PATH_PARTS => place.push(part),
                Component::CurDir | Component::RootDir => {}
                _ => return None,
            }
        }
        (place != self.folder.location()).then_some(place)
    }

    fn add(&mut self, name: &Path, content: impl Read) -> io::Result<()> {
        let Some(place) = self.place(name) else { return self.skip(name) };
        self.count(place.ancestors().take_while(|above| !above.exists()).count().max(1))?;
        fs::create_dir_all(place.parent().unwrap_or(&place))?;
        // A later member replaces an earlier one of its name, which `content` may be reading.
        _ = fs::remove_file(&place);
        let mut content = BufReader::with_capacity(64 << 10, content);
        let head = content.fill_buf()?;
        let is_compressed = Compression::of(head).is_some() || is_zip(head);
        let weight = if is_compressed { COMPRESSED_WEIGHT } else { 1 };
        let allowed = FREE_BYTES.max(self.limit.max_ratio() * self.archive_bytes);
        let mut content = content.take((allowed - self.bytes) / weight + 1);
        self.bytes +=
            weight * io::copy(&mut Checked(&mut content), &mut File::create_new(&place)?)?;
        if self.bytes > allowed { Err(self.limit.limit_passed()) } else { Ok(()) }
    }

    fn skip(&mut self, name: &Path) -> io::Result<()> {
        self.skipped.push(name.to_string_lossy().chars().take(80).collect());
        self.count(1)
    }

    fn count(&mut self, members: usize) -> io::Result<()> {
        self.members += members;
        if self.members > MAX_MEMBERS {
            let cause = format!(
                "it has more than {MAX_MEMBERS} members, which is the limit; unpack it first"
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        Ok(())
    }
}

fn damaged(cause: impl ToString) -> io::Error {
    let cause: String = cause.to_string().chars().take(100).collect();
    io::Error::other(format!("cannot read the archive: {cause}"))
}

/// Remembers reaching the end, which a cut in a compressed stream counts as.
struct UntilEnd<R> {
    bytes: R,
    has_ended: bool,
}

impl<R: Read> Read for UntilEnd<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = match self.bytes.read(into) {
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => 0,
            outcome => outcome?,
        };
        self.has_ended |= count == 0 && !into.is_empty();
        Ok(count)
    }
}
