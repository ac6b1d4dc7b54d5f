CREATE VIEW compute_kernel_view AS
WITH timed AS (
    SELECT kernel_uuid, end_timestamp - start_timestamp AS ns FROM compute_dispatch
), placed AS (
    SELECT kernel_uuid, ns,
        row_number() OVER (PARTITION BY kernel_uuid ORDER BY ns NULLS LAST) AS place,
        count(ns) OVER (PARTITION BY kernel_uuid) AS places
    FROM timed
)
SELECT kernel_uuid, workload_id, name AS workload_name, kernel_name,
    count(*) AS dispatch_count,
    sum(ns) AS duration_ns_sum,
    min(ns) AS duration_ns_min,
    max(ns) AS duration_ns_max,
    avg(CASE WHEN 2 * place BETWEEN places AND places + 2 THEN ns END) AS duration_ns_median,
    avg(ns) AS duration_ns_mean
FROM placed JOIN compute_kernel USING (kernel_uuid) JOIN compute_workload USING (workload_id)
GROUP BY kernel_uuid, workload_id, name, kernel_name;

CREATE VIEW compute_kernel_metric_view AS
SELECT w.workload_id, w.name AS workload_name, k.kernel_uuid, k.kernel_name,
    m.metric_uuid, m.name AS metric_name, m.metric_id, m.description, m.table_name,
    m.sub_table_name, m.unit, v.value_uuid, v.value_name, v.value
FROM compute_kernel_metric_value v
JOIN compute_kernel k ON k.kernel_uuid = v.kernel_uuid
JOIN compute_metric_definition m ON m.metric_uuid = v.metric_uuid
JOIN compute_workload w ON w.workload_id = k.workload_id;

CREATE VIEW compute_workload_metric_view AS
SELECT w.workload_id, w.name AS workload_name,
    m.metric_uuid, m.name AS metric_name, m.metric_id, m.description, m.table_name,
    m.sub_table_name, m.unit, v.value_uuid, v.value_name, v.value
FROM compute_workload_metric_value v
JOIN compute_metric_definition m ON m.metric_uuid = v.metric_uuid
JOIN compute_workload w ON w.workload_id = v.workload_id;

CREATE VIEW wavelens_sample_view AS
SELECT k.kernel_uuid, k.kernel_name, l.instruction_uuid, o.pid, o.code_object_id,
    l.code_object_offset, l.instruction, l.comment, s.total_count, s.issue_count, s.stall_count,
    (
        SELECT n.text
        FROM compute_pc_sample_stall_reason r
        JOIN compute_pc_sample_stall_reason_lookup n USING (pc_sample_stall_reason_lookup_uuid)
        WHERE r.pc_sample_state_uuid = s.pc_sample_state_uuid
        ORDER BY r.count DESC, r.pc_sample_stall_reason_uuid LIMIT 1
    ) AS main_stall_reason
FROM compute_pc_sample_state s
JOIN compute_instruction_line l ON l.instruction_uuid = s.instruction_uuid
JOIN compute_kernel k ON k.kernel_uuid = l.kernel_uuid
LEFT JOIN compute_code_object_store o ON o.code_object_uuid = l.code_object_uuid;
