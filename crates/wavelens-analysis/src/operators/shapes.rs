//! Groups GPU operations by operator and shape, and holds each group against the roof.

use foldhash::{HashMap, HashSet};
use wavelens_core::Nanos;
use wavelens_timeline::{Attribution, Call, CallId, NameId, OperationKind, Work};

use super::cost::{self, Cost, DataType, Model};
use super::roof::Peaks;
use super::rows::{Row, ShapeRow, kernel_shares};

/// What makes operations one row.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<'a> {
    name: &'a str,
    kind: &'static str,
    shape: Option<String>,
    data_type: Option<DataType>,
    cost: Option<Cost>,
}

#[derive(Default)]
struct Sums<'a> {
    calls: u64,
    in_steps: Nanos,
    kernels: HashMap<&'a str, (u64, Nanos)>,
    /// A copy may cross to the host or to another GPU, and then memory is not its roof.
    has_copies: bool,
}

/// The rows, in the order in which they first ran.
pub(super) struct Shapes {
    pub rows: Vec<Row>,
    /// For each trace, the index of each operation's row.
    pub row_of: Vec<Vec<Option<u32>>>,
}

/// Operations without a launch get rows, by their names, only if `takes_all`.
pub(super) fn group(traces: &[&Attribution], roof: Option<&Peaks>, takes_all: bool) -> Shapes {
    let (mut indices, mut groups) = (HashMap::default(), Vec::<(Key<'_>, Sums<'_>)>::new());
    let mut row_of = Vec::new();
    for &trace in traces {
        let (mut models, mut known, mut counted) =
            (HashMap::default(), HashMap::default(), HashSet::default());
        let add = |work: &Work| {
            (takes_all || work.launch.is_some()).then_some(())?;
            let owner = owner(trace, work, &mut models);
            let (name, inputs) =
                owner.map_or((work.name, None), |(_, call, _)| (call.name, call.inputs));
            let is_collective = work.kind == OperationKind::Communication;
            let index =
                *known.entry((name, inputs, is_collective, work.collective)).or_insert_with(|| {
                    *indices.entry(key(trace, work, owner)).or_insert_with_key(|key| {
                        groups.push((key.clone(), Sums::default()));
                        groups.len() as u32 - 1
                    })
                });
            let (sums, time) = (&mut groups[index as usize].1, work.span.length());
            sums.calls += u64::from(owner.is_none_or(|(id, ..)| counted.insert((id, index))));
            sums.in_steps += work.step.map_or(Nanos(0), |_| time);
            sums.has_copies |= work.kind == OperationKind::Copy;
            let (calls, total) = sums.kernels.entry(&trace[work.name]).or_default();
            (*calls, *total) = (*calls + 1, *total + time);
            Some(index)
        };
        row_of.push(trace.work.iter().map(add).collect());
    }
    Shapes { rows: groups.into_iter().map(|(key, sums)| row(key, sums, roof)).collect(), row_of }
}

type Owner = (CallId, Call, Option<Model>);

/// The outermost operator that owns those inside it, or else the innermost.
fn owner(
    trace: &Attribution,
    work: &Work,
    models: &mut HashMap<NameId, Option<Model>>,
) -> Option<Owner> {
    let with_model = |(id, call): (CallId, Call)| {
        (id, call, *models.entry(call.name).or_insert_with(|| cost::model(&trace[call.name])))
    };
    let outer_if_it_owns =
        |inner, outer: Owner| if outer.2.is_some_and(|it| it.owns_inner) { outer } else { inner };
    trace.chain(work.site.operator).map(with_model).reduce(outer_if_it_owns)
}

fn key<'a>(trace: &'a Attribution, work: &Work, owner: Option<Owner>) -> Key<'a> {
    let name = &trace[owner.map_or(work.name, |(_, call, _)| call.name)];
    let inputs = owner.and_then(|(_, call, _)| Some(&trace.inputs[call.inputs? as usize][..]));
    let (shape, data_type) = cost::describe(inputs.unwrap_or_default());
    let plain = Key { name, kind: "other", shape, data_type, cost: None };
    match (owner, work.collective.map(|index| &trace.collectives[index as usize])) {
        (_, Some(it)) => Key {
            name: &it.name,
            kind: "collective",
            data_type: DataType::named(&it.type_name),
            ..plain
        },
        _ if work.kind == OperationKind::Communication => Key { kind: "collective", ..plain },
        (None, _) => Key { kind: "kernel", ..plain },
        (Some((.., None)), _) => plain,
        (Some((.., Some(model))), _) => {
            let Some(cost) = inputs.and_then(|inputs| cost::of(model, inputs)) else {
                return Key { kind: model.kind, ..plain };
            };
            let words = cost.dims.iter().map(ToString::to_string).chain(cost.variant.clone());
            let shape = words.reduce(|a, b| format!("{a} {b}")).or(plain.shape);
            Key { name, kind: model.kind, shape, data_type: Some(cost.data_type), cost: Some(cost) }
        }
    }
}

fn row(
    Key { name, kind, shape, data_type, cost }: Key<'_>,
    sums: Sums<'_>,
    roof: Option<&Peaks>,
) -> Row {
    let gpu: Nanos = sums.kernels.values().map(|&(_, time)| time).sum();
    let per_call = Some(gpu.0 as f64 / sums.calls as f64).filter(|&it| it > 0.0);
    let rate = |amount: Option<u64>| Some(amount? as f64 / per_call? / 1e3);
    let (flops, bytes) = (cost.as_ref().and_then(|it| it.flops), cost.as_ref().map(|it| it.bytes));
    let bounded = cost.as_ref().filter(|it| it.is_matrix || !sums.has_copies);
    let least = bounded.and_then(|cost| roof?.least_time(cost));
    let share = least.and_then(|(least, is_compute)| Some((least / per_call?, is_compute)));
    let beats_peaks = share.is_some_and(|(share, _)| share > 1.0);
    let share = share.filter(|_| !beats_peaks);
    let shape = ShapeRow {
        kind,
        peak_gflops: cost.as_ref().and_then(|cost| roof?.matrix_gflops(cost)),
        dims: cost.and_then(|it| it.dims),
        shape,
        dtype: data_type.map(|it| it.name),
        flops,
        bytes,
        tflops: rate(flops),
        tbps: rate(bytes),
        pct_of_roof: share.map(|(share, _)| 100.0 * share),
        roof: share.map(|(_, is_compute)| if is_compute { "compute" } else { "memory" }),
        above_roof: share.map(|(share, _)| Nanos((gpu.0 as f64 * (1.0 - share)) as i64)),
        beats_peaks,
        kernels: kernel_shares(sums.kernels),
        in_steps: sums.in_steps,
    };
    Row { calls: sums.calls, gpu, own: gpu, shape: Some(shape), ..Row::named(name) }
}
