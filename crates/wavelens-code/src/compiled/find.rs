//! Chooses the files of compiled code in an inventory, and opens each by its content.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, BufReader};

use wavelens_core::{AtPath, Gpu};
use wavelens_inputs::stream::read_head;
use wavelens_inputs::{InputFile, Inventory, Kind};

use super::module::Module;
use super::{assembly, triton, unbundle};
use crate::{CodeObject, Error, Listing, notes};

/// The files of compiled code in `inventory`, or else its listings.
///
/// A build often leaves the same code in several forms, as `k.amdgcn` and `k.hsaco`. Of those that
/// were not named, the assembly is taken, since it needs no LLVM.
pub fn compiled_files(inventory: &Inventory) -> Vec<&InputFile> {
    // `hipcc --save-temps` writes `k-hip-amdgcn-amd-amdhsa-gfx942.s` and `k.hip-hip-amdgcn-amd-amdhsa.hipfb`.
    fn build(file: &InputFile) -> (&std::path::Path, &str) {
        let source = file.stem().split_once("-hip-amdgcn").map(|(source, _)| source);
        let stem =
            source.map_or(file.stem(), |it| it.rsplit_once('.').map_or(it, |(stem, _)| stem));
        (file.folder().path(), stem)
    }
    let assembled: HashSet<_> = inventory.of_kind(Kind::Assembly).map(build).collect();
    let files = inventory.files().iter().filter(|file| match file.kind() {
        Kind::CodeObject | Kind::Bundle => file.is_named() || !assembled.contains(&build(file)),
        kind => kind == Kind::Assembly,
    });
    match Vec::from_iter(files) {
        none if none.is_empty() => inventory.of_kind(Kind::Listing).collect(),
        files => files,
    }
}

/// Hands each module of `file` to `take`, until that fails. With a `gpu`, a bundle gives only the
/// modules for it, and assembly that names no processor is for it.
pub fn read_modules<E: From<Error>>(
    file: &InputFile,
    gpu: Option<&'static Gpu>,
    mut take: impl FnMut(Module) -> Result<(), E>,
) -> Result<(), E> {
    let mut launched = |mut module| {
        triton::add_launch(&mut module);
        take(module)
    };
    let module = match file.kind() {
        Kind::Assembly => return assembly::read(file, gpu)?.into_iter().try_for_each(launched),
        Kind::Listing => {
            let listing = Listing::open(file)?;
            Module::of_functions(file, gpu.or(listing.gpu()), listing.functions().to_vec())
        }
        // `hipcc --genco` gives a bundle the name of a code object.
        Kind::Bundle => return read_bundles(file, gpu, take),
        _ if matches!(&read_head(file, 4).map_err(Error::from)?[..], b"CCOB" | b"__CL") => {
            return read_bundles(file, gpu, take);
        }
        _ => Module::of_object(file, CodeObject::open(file)?),
    };
    launched(module)
}

fn read_bundles<E: From<Error>>(
    file: &InputFile,
    gpu: Option<&'static Gpu>,
    mut take: impl FnMut(Module) -> Result<(), E>,
) -> Result<(), E> {
    let path = file.path();
    let opened =
        file.seekable().and_then(|plain| File::open(plain).at(path)).map_err(Error::from)?;
    let (mut taken, mut skipped, mut failure) = (0, None, None);
    let mut unknown = BTreeSet::new();
    let outcome = unbundle(&mut BufReader::new(opened), &mut |triple, bytes| {
        let named = triple.find("gfx").and_then(|at| triple[at..].split(':').next());
        if gpu.zip(named).is_some_and(|(gpu, named)| gpu.name != named) {
            taken += 1;
            return Ok(());
        }
        match CodeObject::parse(path, bytes) {
            Ok(object) if gpu.is_some_and(|gpu| gpu != object.gpu()) => taken += 1,
            Ok(object) => {
                taken += 1;
                failure = take(Module::of_object(file, object)).err();
            }
            // It is bitcode, or for a GPU that is not known.
            Err(error @ Error::UnknownGpu { .. }) if let Some(name) = named => {
                unknown.insert(name.to_owned());
                skipped = skipped.take().or(Some(error));
            }
            Err(error) => skipped = Some(error),
        }
        if failure.is_some() { Err(io::ErrorKind::Other.into()) } else { Ok(()) }
    });
    let path = path.to_owned();
    match (failure, outcome, skipped) {
        (Some(failure), ..) => Err(failure),
        (_, Err(cause), _) => Err(Error::DamagedBundle { path, cause }.into()),
        (.., None | Some(Error::NotCodeObject { .. })) if taken == 0 => {
            Err(Error::NoGpuCode { path }.into())
        }
        (.., Some(error)) if taken == 0 => Err(error.into()),
        (.., Some(Error::UnknownGpu { .. })) if !unknown.is_empty() => {
            let names = Vec::from_iter(unknown).join(", ");
            take(Module::skipped(file, notes::gpus_skipped(&path, &names)))
        }
        (.., Some(error)) => take(Module::skipped(file, notes::code_object_skipped(&error))),
        (.., None) => Ok(()),
    }
}
