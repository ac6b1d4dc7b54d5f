pub use crate::common::Folder;

/// Records one XCD for a part that has eight.
const SYSINFO: &str =
    "gpu_arch,cu_per_gpu,se_per_gpu,num_xcd,max_sclk,max_mclk\ngfx942,304,32,1,2000,1000\n";

/// `gemm` keeps the matrix cores 25% busy. `=fill<&>` is named to trouble every format.
pub const COUNTERS: &str = "\
Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,GRBM_GUI_ACTIVE,SQ_WAVES,\
SQ_VALU_MFMA_BUSY_CYCLES,SQ_INSTS_VALU_MFMA_MOPS_BF16,TCC_HIT_sum,TCC_MISS_sum,TCP_TOTAL_CACHE_ACCESSES_sum
1,2,=fill<&>,0,1000,800,1,0,0,0,0,10
2,2,\"gemm(a*, b*)\",0,3000,8000,4,304000,3648000,30,10,600
3,3,\"gemm(a*, b*)\",0,5000,8000,4,304000,1216000,50,10,600
";

pub struct Outcome {
    pub out: String,
    pub err: String,
}

impl Folder {
    /// A folder with the workload `a` in it.
    pub fn new() -> Self {
        let folder = Self::empty();
        folder.add("a", COUNTERS);
        folder
    }

    pub fn add(&self, name: &str, counters: &str) {
        self.write(&format!("{name}/sysinfo.csv"), SYSINFO);
        self.write(&format!("{name}/pmc_perf.csv"), counters);
    }

    pub fn run(&self, line: &str) -> Outcome {
        let (out, err) = self.outcome(line, 0);
        Outcome { out, err }
    }

    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).out).unwrap()
    }
}

/// The lines of `text` with runs of spaces made one.
pub fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
pub fn assert_has_line(text: &str, line: &str) {
    assert!(lines(text).iter().any(|own| own == line), "no line {line:?} in\n{text}");
}
