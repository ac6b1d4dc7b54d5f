//! Writes what a capture holds as tables: as rocprof-compute's database, as Parquet, or as Arrow.
//!
//! ```
//! use wavelens_export::Destination;
//!
//! let folder = tempfile::tempdir()?;
//! let (samples, file) = (folder.path().join("pc_sampling_host_trap.csv"), folder.path().join("a.db"));
//! std::fs::write(&samples, "Dispatch_Id,Instruction,Instruction_Comment\n1,s_endpgm,copy.hip:9\n")?;
//! let rows = wavelens_api::Capture::open([samples])?.rows(&Default::default())?;
//! Destination::Sqlite(file.clone()).write(|tables| rows.write(tables))?;
//!
//! let query = "SELECT instruction FROM wavelens_sample_view";
//! let found: String = rusqlite::Connection::open(file)?.query_row(query, [], |row| row.get(0))?;
//! assert_eq!(found, "s_endpgm");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod destination;
mod error;
mod store;

pub use destination::{Destination, Partition, Written};
pub use error::Error;
pub use store::arrow;
