//! A database made from the published schema, with only the columns that are read.

use rusqlite::Connection;

use crate::support::*;

const DATABASE: &str = r#"
CREATE TABLE rocpd_info_agent (id, guid, type, absolute_index, name, product_name, extdata);
INSERT INTO rocpd_info_agent VALUES
    (5, 'g', 'GPU', 2, 'gfx942', 'MI300X', '{"cu_count": 304, "num_xcc": 8}'),
    (6, 'g', 'CPU', 0, 'EPYC', NULL, '{}');
CREATE TABLE rocpd_info_kernel_symbol
    (id, guid, kernel_name, display_name, arch_vgpr_count, accum_vgpr_count, sgpr_count);
INSERT INTO rocpd_info_kernel_symbol VALUES (1, 'g', '_Z4gemmv', 'gemm()', 64, 0, 32);
CREATE TABLE rocpd_kernel_dispatch (guid, event_id, dispatch_id, agent_id, kernel_id, start, "end",
    grid_size_x, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z,
    group_segment_size, private_segment_size);
INSERT INTO rocpd_kernel_dispatch VALUES
    ('g', 10, 1, 5, 1, 13386742234691895, 13386742234692896, 256, 4, 1, 64, 1, 1, 512, 0),
    ('g', 11, 2, 5, 1, 0, 9, 1, 1, 1, 1, 1, 1, 0, 0);
CREATE TABLE rocpd_info_pmc (id, guid, name);
INSERT INTO rocpd_info_pmc VALUES (1, 'g', 'TCC_HIT'), (2, 'g', 'TCC_MISS'), (3, 'g', 'power');
CREATE TABLE rocpd_pmc_event (guid, event_id, pmc_id, value);
INSERT INTO rocpd_pmc_event VALUES ('g', 10, 1, 10.0), ('g', 10, 1, 20.0), ('g', 10, 2, 10.0), ('g', 99, 3, 1.0);
"#;

#[test]
fn instances_are_summed_and_only_counted_dispatches_are_read() {
    let folder = Folder::new();
    let database = Connection::open(folder.path("7_results.db")).unwrap();
    database.execute_batch(DATABASE).unwrap();
    let report = &folder.json("counters 7_results.db -b l2.hit_rate raw")["workloads"][0];
    let kernel = &report["kernels"][0];
    assert_eq!(
        (&kernel["name"], &kernel["durations"]["sum_ns"]),
        (&"gemm()".into(), &1001.0.into())
    );
    assert_eq!(
        (&kernel["launch"]["grid_size"], &report["system"]["cu_per_gpu"]),
        (&1024.into(), &304.into())
    );
    assert_eq!(report["metrics"][0]["values"]["Avg"], 75.0);
    assert_eq!(report["metrics"].as_array().unwrap().len(), 3);
    assert_eq!(report["notes"][0]["code"], "unverified_format");

    database.execute_batch("DELETE FROM rocpd_pmc_event WHERE event_id = 10").unwrap();
    assert!(folder.refusal("counters 7_results.db").contains("found no counters"));
}
