//! What can stop a trace from being read or written.

use std::path::PathBuf;

use wavelens_core::FileError;

/// Why a trace could not be read, or its output not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] FileError),

    /// An output could not be written.
    #[error(transparent)]
    Output(FileError),

    /// The code that the waves ran could not be disassembled.
    #[error(transparent)]
    Code(#[from] wavelens_code::Error),

    /// The file does not begin like a thread trace.
    #[error("{}: no thread-trace header at byte 0 ({found})", path.display())]
    NoHeader {
        /// The file.
        path: PathBuf,
        /// What is there instead.
        found: &'static str,
    },

    /// A JSON file does not have the form that its name promises.
    #[error("{}: {cause}", path.display())]
    Json {
        /// The file.
        path: PathBuf,
        /// What is wrong, with its line and column.
        cause: serde_json::Error,
    },

    /// The same, for a file that is read as a stream.
    #[error(transparent)]
    JsonStream(#[from] wavelens_inputs::json::JsonError),

    /// None of the given paths holds a trace that can be decoded.
    #[error(
        "no usable thread trace in {paths}; expected the files *_shader_engine_<n>_<dispatch>.att \
         that `rocprofv3 --att` writes, or a ui_output_* folder"
    )]
    NoTrace {
        /// The paths that were searched.
        paths: String,
    },

    /// Writing would replace something that wavelens did not write.
    #[error("{}: exists and is not an earlier output of wavelens; choose another folder with -o", path.display())]
    Occupied {
        /// The file or folder.
        path: PathBuf,
    },
}
