//! rocmProfileData's SQLite database.

use wavelens_inputs::FileError;
use wavelens_inputs::sqlite::Database;

use super::feed::Feed;
use super::sql::{integer, record};
use crate::event::{Lane, Thread};

/// The id of the launching call serves as the correlation id.
const OPERATIONS: &str = "
    SELECT coalesce(nullif(description.string, ''), kind.string), op.start, op.end, link.api_id,
           op.gpuId, op.queueId
    FROM rocpd_op op
    LEFT JOIN rocpd_string description ON description.id = op.description_id
    LEFT JOIN rocpd_string kind ON kind.id = op.opType_id
    LEFT JOIN (SELECT op_id, min(api_id) AS api_id FROM rocpd_api_ops GROUP BY op_id) link
        ON link.op_id = op.id";

const CALLS: &str = "
    SELECT name.string, api.start, api.end, api.id, api.pid, api.tid
    FROM rocpd_api api
    LEFT JOIN rocpd_string name ON name.id = api.apiName_id";

pub(super) fn read(database: &Database, feed: &mut Feed<'_>) -> Result<(), FileError> {
    database.for_each_row(OPERATIONS, |row| {
        let device = format!("GPU {}", integer(row, 4).unwrap_or(0));
        feed.kernel(record(row), &device, Lane { queue: integer(row, 5), stream: None });
        Ok(())
    })?;
    database.for_each_row(CALLS, |row| {
        feed.call(record(row), &Thread::numbered(integer(row, 4), integer(row, 5)));
        Ok(())
    })
}
