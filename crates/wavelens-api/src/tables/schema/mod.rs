//! Every table. `docs/export-tables.md` says what the columns mean.

pub(crate) mod compute;
pub(crate) mod large;
pub(crate) mod own;

use crate::tables::table::Table;

/// Rises when a table or column goes or changes its meaning; not when one is added.
pub const FORMAT_VERSION: u32 = 1;

/// The tables of a database.
pub fn totals() -> Vec<&'static Table> {
    compute::TABLES.iter().chain(own::TABLES).collect()
}

/// The tables of a Parquet dataset.
pub fn all() -> Vec<&'static Table> {
    totals().into_iter().chain(large::TABLES).collect()
}

/// The tables that must be filled for the keys of `table` to be those of a whole export.
pub fn needed_for(table: &'static Table) -> Vec<&'static Table> {
    totals().into_iter().chain(large::TABLES.iter().filter(|it| it.name == table.name)).collect()
}

#[cfg(test)]
mod tests {
    use crate::tables::Kind;

    #[test]
    fn every_reference_ends_in_the_key_of_a_table() {
        let columns = Vec::from_iter(super::all().into_iter().flat_map(|table| table.columns));
        // The metadata's key is a bare `id`, in which any `uuid` would end.
        let keys = columns.iter().filter(|it| it.kind == Kind::Key && it.name != "id");
        for column in columns.iter().filter(|it| it.kind == Kind::Reference) {
            assert!(keys.clone().any(|key| column.name.ends_with(key.name)), "{}", column.name);
        }
    }

    #[test]
    fn the_manual_lists_every_table_and_column() {
        let manual = include_str!("../../../../../docs/export-tables.md");
        for table in super::all() {
            let start = format!("| `{}` |", table.name);
            let entry = manual.lines().find(|line| line.starts_with(&start)).expect(table.name);
            for column in table.columns {
                let is_listed = entry.contains(&format!("`{}`", column.name));
                assert!(is_listed, "{}.{}", table.name, column.name);
            }
        }
    }
}
