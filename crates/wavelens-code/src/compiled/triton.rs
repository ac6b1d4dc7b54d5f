//! Triton sets a kernel's LDS and warps when it launches it, and records both beside the code.

use serde::Deserialize;
use wavelens_inputs::read_text_up_to;

use super::module::Module;
use crate::notes;

const MOST_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Launch {
    name: String,
    shared: u32,
    num_warps: u32,
}

/// Completes the kernel of `module` from `<its stem>.json`, if Triton left that.
pub(super) fn add_launch(module: &mut Module) {
    let Some(file) = module.file.beside(&format!("{}.json", module.file.stem())) else { return };
    let Ok(text) = read_text_up_to(&file, MOST_BYTES) else { return };
    let launch = match serde_json::from_str::<Launch>(&text) {
        Ok(launch) => launch,
        // Other tools keep JSON beside their code too. A file that is cut short may be anyone's.
        Err(cause) => {
            return module.notes.extend(
                (cause.is_eof() || text.contains("\"num_warps\""))
                    .then(|| notes::code_file_skipped(&format!("{file}: {cause}"))),
            );
        }
    };
    let named = module.entries.iter_mut().filter(|it| it.symbol.as_ref() == Some(&launch.name));
    for kernel in named.filter_map(|it| it.kernel.as_mut()) {
        kernel.launch_lds_bytes = Some(launch.shared);
        // Specialised warps come on top of `num_warps`, and the kernel's own limit counts them.
        let size = launch.num_warps.saturating_mul(kernel.wave_size);
        kernel.workgroup_size =
            Some(kernel.max_workgroup_size.unwrap_or(size)).filter(|&it| it > 0);
    }
}
