use std::fs::{self, File};

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use rusqlite::Connection;
use rusqlite::types::Value;

pub use crate::common::Folder;

pub const DEMO: &str = "demo/simulated-capture";

/// `=fill'; --` is named to trouble spreadsheets and SQL.
const COUNTERS: &str = "\
Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,GRBM_GUI_ACTIVE,SQ_WAVES,\
SQ_INSTS_VALU_MFMA_MOPS_BF16,TCC_HIT_sum,TCC_MISS_sum,TCP_TOTAL_CACHE_ACCESSES_sum
1,2,=fill'; --,0,1000,800,1,0,0,0,10
2,2,gemm(),0,3000,8000,4,3648000,30,10,600
3,2,gemm(),0,5000,8000,4,1216000,50,10,600
";

impl Folder {
    /// A folder with the counter workload `app/MI300X` in it.
    pub fn new() -> Self {
        let folder = Self::empty();
        let sysinfo =
            "gpu_arch,cu_per_gpu,se_per_gpu,num_xcd,max_sclk,max_mclk\ngfx942,304,32,8,2000,1000\n";
        folder.write("app/MI300X/sysinfo.csv", sysinfo);
        folder.write("app/MI300X/roofline.csv", "device,HBMBw,HBMBwLow\n0,4000,3990\n");
        folder.write("app/MI300X/pmc_perf.csv", COUNTERS);
        folder
    }

    pub fn with_demo() -> Self {
        let folder = Self::new();
        folder.run("demo demo");
        folder
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn names_in(&self, path: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(path)).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn run(&self, line: &str) -> String {
        self.outcome(line, 0).0
    }

    /// The rows as the `sqlite3` shell prints them.
    pub fn query(&self, database: &str, sql: &str) -> Vec<String> {
        let connection = Connection::open(self.path(database)).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        let columns = statement.column_count();
        let text = |value| match value {
            Value::Integer(number) => number.to_string(),
            Value::Real(number) => number.to_string(),
            Value::Text(text) => text,
            _ => String::new(),
        };
        let rows = statement.query_map([], |row| {
            Ok(Vec::from_iter((0..columns).map(|at| text(row.get_unwrap(at)))).join("|"))
        });
        rows.unwrap().map(Result::unwrap).collect()
    }

    /// Some columns of a Parquet file, in the same form.
    pub fn parquet(&self, file: &str, columns: &str) -> Vec<String> {
        let reader = SerializedFileReader::new(File::open(self.path(file)).unwrap()).unwrap();
        let rows = reader.get_row_iter(None).unwrap().map(|row| {
            let cells = row.unwrap().into_columns();
            let text = |name| match &cells.iter().find(|cell| cell.0 == name).expect(name).1 {
                Field::Null => String::new(),
                Field::Double(number) => number.to_string(),
                Field::Str(text) => text.clone(),
                other => other.to_string(),
            };
            Vec::from_iter(columns.split(' ').map(text)).join("|")
        });
        rows.collect()
    }
}
