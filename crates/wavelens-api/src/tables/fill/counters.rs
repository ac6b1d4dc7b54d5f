//! Counter workloads: their kernels, dispatches, metrics and roofline.

use std::collections::BTreeMap;
use std::sync::Arc;

use wavelens_analysis::Study;
use wavelens_core::{FileError, Nanos, Note};
use wavelens_counters::{
    Analysis, Catalogue, CountedKernel, KernelRoofline, Request, Roofline, Rows, Values, Workload,
};

use super::kernels::{KernelRow, Kernels};
use super::{json, word, workload_at};
use crate::Error;
use crate::tables::schema::{compute, large, own};
use crate::tables::table::{Id, Tables};

/// The table of intensities, which rocprof-compute stores as roofline data and not as metrics.
const PLOT_POINTS: &str = "4.2";

/// A counter workload with what is wanted of it.
pub(super) struct CounterWorkload<'a> {
    /// The workload.
    pub workload: &'a Workload,
    /// Its chosen kernels, with their chosen dispatches.
    pub kernels: &'a [CountedKernel],
    /// Its chosen metrics.
    pub analysis: &'a Analysis,
}

pub(super) fn of_study(
    tables: &mut Tables<'_>,
    study: &Study,
    known: &mut Kernels<'_>,
    notes: &mut Vec<Note>,
) -> Result<(), Error> {
    for counted in &study.counters {
        let chosen = counted.selection.kernels.iter().zip(&counted.ids);
        let (kernels, ids): (Vec<_>, Vec<_>) =
            chosen.filter_map(|(it, id)| Some((it.clone(), (*id)?))).unzip();
        let workload = &counted.workload;
        if kernels.is_empty() {
            continue;
        }
        let catalogue = Catalogue::builtin(workload.system.arch());
        let analysis = &Analysis::new(workload, &catalogue, &Request::default())?;
        let rows =
            CounterWorkload { workload, kernels: &kernels, analysis }.write(tables, notes)?;
        ids.into_iter().zip(rows).for_each(|(id, row)| known.set(id, row));
    }
    Ok(())
}

impl CounterWorkload<'_> {
    /// Returns the row of each kernel.
    pub(super) fn write(
        &self,
        tables: &mut Tables<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<KernelRow>, FileError> {
        let workload_id = tables.add(self.description())?;
        let rows = self.kernels.iter().map(|it| KernelRow::add(tables, workload_id, &it.name));
        let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
        let all = Rows::union(self.kernels.iter().map(|kernel| &kernel.rows));
        notes.extend(self.analysis.notes.iter().cloned());
        self.write_dispatches(tables, &rows)?;
        notes.extend(self.write_metrics(tables, workload_id, &rows, &all)?);
        notes.extend(self.write_roofline(tables, workload_id, &rows, all)?);
        Ok(rows)
    }

    fn description(&self) -> compute::Workload {
        let Workload { path, system, measured_peaks, profiling_config, .. } = self.workload;
        let is_peak = |name: &str| ["Bw", "Flops", "Ops"].iter().any(|end| name.ends_with(end));
        let peaks: BTreeMap<_, _> =
            measured_peaks.iter().filter(|(name, _)| is_peak(name)).cloned().collect();
        let bare = workload_at(path);
        compute::Workload {
            sys_info_extdata: json(system),
            roofline_bench_extdata: json(&peaks),
            profiling_config_extdata: match profiling_config {
                serde_json::Value::Null => bare.profiling_config_extdata,
                config => json(config),
            },
            ..bare
        }
    }

    fn write_dispatches(
        &self,
        tables: &mut Tables<'_>,
        rows: &[KernelRow],
    ) -> Result<(), FileError> {
        let mut written = Vec::new();
        for (kernel, row) in self.kernels.iter().zip(rows) {
            for &position in kernel.rows.positions() {
                let dispatch = &self.workload.dispatches()[position];
                let duration = dispatch.duration_ns.map(|ns| Nanos(ns.round() as i64));
                let uuid = tables.add(compute::Dispatch {
                    kernel_uuid: row.uuid,
                    dispatch_id: dispatch.id,
                    gpu_id: dispatch.gpu,
                    start_timestamp: dispatch.start,
                    end_timestamp: dispatch.start.zip(duration).map(|(start, ns)| start + ns),
                })?;
                written.push((uuid, position, row));
            }
        }
        if tables.takes::<large::Dispatch<'_>>() {
            self.write_launches(tables, &written)?;
        }
        if tables.takes::<large::Counter<'_>>() {
            self.write_counters(tables, &written)?;
        }
        Ok(())
    }

    fn write_launches(
        &self,
        tables: &mut Tables<'_>,
        dispatches: &[(Id, usize, &KernelRow)],
    ) -> Result<(), FileError> {
        tables.add_all(dispatches.iter().map(|&(dispatch_uuid, position, kernel)| {
            let dispatch = &self.workload.dispatches()[position];
            large::Dispatch {
                dispatch_uuid,
                kernel_uuid: kernel.uuid,
                kernel_name: &kernel.name,
                dispatch_id: dispatch.id,
                gpu_id: dispatch.gpu,
                start_ns: dispatch.start,
                duration_ns: dispatch.duration_ns,
                grid_size: dispatch.launch.grid_size,
                workgroup_size: dispatch.launch.workgroup_size,
                lds_bytes: dispatch.launch.lds_bytes,
                scratch_bytes: dispatch.launch.scratch_bytes,
                vgprs: dispatch.launch.vgprs,
                agprs: dispatch.launch.agprs,
                sgprs: dispatch.launch.sgprs,
            }
        }))
    }

    fn write_counters(
        &self,
        tables: &mut Tables<'_>,
        dispatches: &[(Id, usize, &KernelRow)],
    ) -> Result<(), FileError> {
        for (name, values) in self.workload.counter_values() {
            let counter: &Arc<str> = &name.into();
            let rows = dispatches.iter().map(|&(dispatch_uuid, position, kernel)| large::Counter {
                dispatch_uuid,
                kernel_uuid: kernel.uuid,
                kernel_name: &kernel.name,
                counter,
                value: values[position],
            });
            tables.add_all(rows.filter(|row| !row.value.is_nan()))?;
        }
        Ok(())
    }

    /// Returns the key of each metric of the analysis that is stored.
    fn define_metrics(
        &self,
        tables: &mut Tables<'_>,
        id: Id,
    ) -> Result<Vec<Option<Id>>, FileError> {
        let define = |metric: &wavelens_counters::Metric| {
            if metric.is_in(PLOT_POINTS) {
                return Ok(None);
            }
            let metric_uuid = tables.add(compute::MetricDefinition {
                workload_id: id,
                name: &metric.name,
                metric_id: metric.id.to_string(),
                description: &metric.description,
                table_name: &metric.section.panel,
                sub_table_name: &metric.section.table,
                unit: &metric.unit,
            })?;
            let key = metric.key.as_deref();
            tables.add_all(key.map(|metric_key| own::MetricKey { metric_uuid, metric_key }))?;
            Ok(Some(metric_uuid))
        };
        self.analysis.metrics().iter().map(define).collect()
    }

    fn write_metrics(
        &self,
        tables: &mut Tables<'_>,
        workload_id: Id,
        rows: &[KernelRow],
        all: &Rows,
    ) -> Result<Vec<Note>, FileError> {
        let metrics = self.define_metrics(tables, workload_id)?;
        let overall = self.analysis.evaluate(all);
        tables.add_all(cells(&overall, &metrics).map(|(metric_uuid, value_name, value)| {
            compute::WorkloadMetricValue { metric_uuid, workload_id, value_name, value }
        }))?;
        let each = self.analysis.evaluate_each(self.kernels.iter().map(|it| it.rows.clone()));
        for (&KernelRow { uuid: kernel_uuid, .. }, values) in rows.iter().zip(each) {
            tables.add_all(cells(&values, &metrics).map(|(metric_uuid, value_name, value)| {
                compute::KernelMetricValue { metric_uuid, kernel_uuid, value_name, value }
            }))?;
        }
        Ok(self.analysis.warnings(&overall))
    }

    fn write_roofline(
        &self,
        tables: &mut Tables<'_>,
        workload_id: Id,
        rows: &[KernelRow],
        all: Rows,
    ) -> Result<Vec<Note>, FileError> {
        let roofline = Roofline::new(self.workload, self.kernels);
        tables.add_all(roofline.ceilings.iter().map(|ceiling| own::Ceiling {
            workload_id,
            name: &ceiling.name,
            resource: word(ceiling.resource),
            peak: ceiling.peak,
            is_measured: ceiling.is_measured,
        }))?;
        for (row, placed) in rows.iter().zip(&roofline.kernels) {
            write_place(tables, row.uuid, placed)?;
        }
        let as_one = self.kernels.first().map(|first| CountedKernel { rows: all, ..first.clone() });
        let overall = Roofline::new(self.workload, as_one.as_slice());
        tables.add_all(overall.kernels.iter().map(|placed| {
            let [l1_cache_data, l2_cache_data, hbm_cache_data, lds_cache_data] =
                intensities(placed);
            compute::WorkloadRoofline {
                workload_id,
                total_flops: placed.gflops,
                l1_cache_data,
                l2_cache_data,
                hbm_cache_data,
                lds_cache_data,
            }
        }))?;
        Ok(roofline.notes)
    }
}

/// Every value of the stored metrics: the metric's key, the value's name, and its number.
fn cells<'a>(
    values: &'a Values,
    metrics: &'a [Option<Id>],
) -> impl Iterator<Item = (Id, &'a str, Option<f64>)> {
    let stored = values.readings().zip(metrics).filter_map(|(it, &uuid)| Some((it, uuid?)));
    stored.flat_map(|(it, uuid)| it.values().map(move |(name, value)| (uuid, name, value.number())))
}

/// At L1, L2, HBM and LDS. RDNA calls its caches GL1 and GL2.
fn intensities(placed: &KernelRoofline) -> [Option<f64>; 4] {
    ["L1", "L2", "HBM", "LDS"].map(|level| {
        placed.points.iter().find(|it| it.level.trim_start_matches('G') == level)?.flops_per_byte
    })
}

fn write_place(
    tables: &mut Tables<'_>,
    kernel_uuid: Id,
    placed: &KernelRoofline,
) -> Result<(), FileError> {
    let [l1_cache_data, l2_cache_data, hbm_cache_data, lds_cache_data] = intensities(placed);
    tables.add(compute::KernelRoofline {
        kernel_uuid,
        total_flops: placed.gflops,
        l1_cache_data,
        l2_cache_data,
        hbm_cache_data,
        lds_cache_data,
    })?;
    tables.add(own::Roof {
        kernel_uuid,
        limiter: placed.limiter.as_deref(),
        percent_of_roof: placed.percent_of_roof,
        compute_ceiling: placed.compute_ceiling.as_deref(),
        compute_ceiling_gflops: placed.compute_ceiling_gflops,
    })?;
    tables.add_all(placed.points.iter().map(|point| own::RooflinePoint {
        kernel_uuid,
        level: &point.level,
        gb_per_s: point.gb_per_s,
        flops_per_byte: point.flops_per_byte,
        roof_gflops: point.roof_gflops,
        percent_of_roof: point.percent_of_roof,
    }))
}
