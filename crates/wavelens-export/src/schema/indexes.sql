-- Rows arrive in the order of these keys, so the indexes grow with their tables and nothing is sorted.

CREATE INDEX wavelens_values_by_kernel ON compute_kernel_metric_value (kernel_uuid);
CREATE INDEX wavelens_reasons_by_state ON compute_pc_sample_stall_reason (pc_sample_state_uuid);
