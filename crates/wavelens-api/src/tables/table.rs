//! Typed rows, and the cells in which every format receives them.

use std::io;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use wavelens_core::{AtPath, CodeObjectId, Cycles, FileError, Nanos, cancel};

/// How often the writing of a table asks whether it has been cancelled.
const ROWS_PER_CHECK: i64 = 1024;

/// The key of a row: its number in its table, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Id(pub i64);

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The row's number.
    Key,
    /// The key of the table whose own key column's name ends this column's.
    Reference,
    /// A whole number.
    Integer,
    /// Yes or no.
    Flag,
    /// Any number.
    Real,
    /// Text.
    Text,
    /// The text of a JSON document.
    Json,
}

/// One column of a table.
#[derive(Debug)]
pub struct Column {
    /// Its name.
    pub name: &'static str,
    /// What it holds.
    pub kind: Kind,
    /// Whether a cell may be null.
    pub is_nullable: bool,
}

/// The shape of a table.
#[derive(Debug)]
pub struct Table {
    /// Its name.
    pub name: &'static str,
    /// Its columns.
    pub columns: &'static [Column],
}

/// One value of a row.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// A key, a whole number or a flag.
    Integer(i64),
    /// A finite number.
    Real(f64),
    /// Text or JSON.
    Text(&'a str),
    /// Text that many rows share, so that its address is enough to know it again.
    Shared(&'a Arc<str>),
}

/// A Rust type that a column can have.
pub(crate) trait Field {
    const KIND: Kind;
    const IS_NULLABLE: bool = false;

    fn cell(&self) -> Cell<'_>;
}

/// The text of a JSON document.
pub(crate) struct Json(pub String);

macro_rules! fields {
    ($($kind:ident: $($type:ty),+ => |$it:ident| $cell:expr;)+) => {$($(
        impl Field for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            #[allow(clippy::unnecessary_cast, reason = "one body serves several types")]
            fn cell(&self) -> Cell<'_> {
                let $it = self;
                $cell
            }
        }
    )+)+};
}

// Neither SQLite nor Spark has unsigned integers. A `u64` keeps its bits.
fields! {
    Reference: Id => |it| Cell::Integer(it.0);
    Integer: u8, u16, i32, u32, i64, u64, usize => |it| Cell::Integer(*it as i64);
    Integer: Cycles, Nanos, CodeObjectId => |it| Cell::Integer(it.0 as i64);
    Flag: bool => |it| Cell::Integer(i64::from(*it));
    Text: &str, String => |it| Cell::Text(it);
    Text: &Arc<str> => |it| Cell::Shared(it);
    Json: Json => |it| Cell::Text(&it.0);
}

impl Field for f64 {
    const KIND: Kind = Kind::Real;
    const IS_NULLABLE: bool = true;

    fn cell(&self) -> Cell<'_> {
        if self.is_finite() { Cell::Real(*self) } else { Cell::Null }
    }
}

impl<T: Field> Field for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_NULLABLE: bool = true;

    #[inline]
    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::cell)
    }
}

pub(crate) trait Row {
    const TABLE: Table;

    /// Shows `take` its cells, led by `key` if the table has one.
    fn with_cells<T>(&self, key: Id, take: impl FnOnce(&[Cell<'_>]) -> T) -> T;
}

/// Defines a struct for the rows of each table, and `TABLES`.
macro_rules! tables {
    ($($row:ident $(<$life:lifetime>)? in $table:ident $(by $key:ident)? {
        $($column:ident: $type:ty,)+
    })+) => {
        use $crate::tables::table::{Cell, Column, Field, Id, Kind, Row, Table};

        pub(super) const TABLES: &[Table] = &[$(<$row as Row>::TABLE),+];

        $(
            pub(crate) struct $row $(<$life>)? {
                $(pub $column: $type,)+
            }

            impl $(<$life>)? Row for $row $(<$life>)? {
                const TABLE: Table = Table {
                    name: stringify!($table),
                    columns: &[
                        $(Column { name: stringify!($key), kind: Kind::Key, is_nullable: false },)?
                        $(Column {
                            name: stringify!($column),
                            kind: <$type>::KIND,
                            is_nullable: <$type>::IS_NULLABLE,
                        },)+
                    ],
                };

                #[inline]
                fn with_cells<T>(&self, _key: Id, take: impl FnOnce(&[Cell<'_>]) -> T) -> T {
                    $(let $key = _key;)?
                    take(&[$($key.cell(),)? $(self.$column.cell(),)+])
                }
            }
        )+
    };
}
pub(crate) use tables;

/// A format's writer.
pub trait Store: Send {
    /// Adds a row to the table at this position in the list that the store was made with.
    fn append(&mut self, table: usize, cells: &[Cell<'_>]) -> io::Result<()>;
}

/// Numbers rows and passes them to a store.
pub struct Tables<'a> {
    store: &'a mut dyn Store,
    /// The output, for messages.
    path: &'a Path,
    /// Each table's position in the store, and its rows so far.
    by_name: HashMap<&'static str, (Option<usize>, i64)>,
}

impl<'a> Tables<'a> {
    /// `store` was made for `tables`, and writes to `path`.
    pub fn new(store: &'a mut dyn Store, tables: &[&Table], path: &'a Path) -> Self {
        let by_name =
            tables.iter().enumerate().map(|(at, table)| (table.name, (Some(at), 0))).collect();
        Self { store, path, by_name }
    }

    /// Whether this format has the table of such rows.
    pub(crate) fn takes<R: Row>(&self) -> bool {
        self.by_name.get(R::TABLE.name).is_some_and(|(at, _)| at.is_some())
    }

    /// Whether it has been given such a row.
    pub(crate) fn has<R: Row>(&self) -> bool {
        self.by_name.get(R::TABLE.name).is_some_and(|&(_, rows)| rows > 0)
    }

    /// Gives `row` the next key. The store gets it only if it has that table.
    #[inline]
    pub(crate) fn add<R: Row>(&mut self, row: R) -> Result<Id, FileError> {
        let (at, key) = self.count::<R>();
        self.append(at, key, row).map(|()| key)
    }

    /// The key of a row that other rows must refer to before it can be added.
    pub(crate) fn reserve<R: Row>(&mut self) -> Id {
        self.count::<R>().1
    }

    pub(crate) fn add_reserved<R: Row>(&mut self, key: Id, row: R) -> Result<(), FileError> {
        self.append(self.by_name[R::TABLE.name].0, key, row)
    }

    #[inline]
    fn count<R: Row>(&mut self) -> (Option<usize>, Id) {
        let (at, rows) = self.by_name.entry(R::TABLE.name).or_default();
        *rows += 1;
        if *rows % ROWS_PER_CHECK == 0 {
            cancel::check();
        }
        (*at, Id(*rows))
    }

    #[inline]
    fn append<R: Row>(&mut self, at: Option<usize>, key: Id, row: R) -> Result<(), FileError> {
        let Some(at) = at else { return Ok(()) };
        row.with_cells(key, |cells| self.store.append(at, cells)).at(self.path)
    }

    pub(crate) fn add_all<R: Row>(
        &mut self,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<(), FileError> {
        rows.into_iter().try_for_each(|row| self.add(row).map(drop))
    }

    /// The tables that have rows, in the store's order, with how many.
    pub fn into_counts(self) -> Vec<(&'static str, u64)> {
        let mut filled: Vec<_> =
            self.by_name.into_iter().filter(|(_, (at, n))| at.is_some() && *n > 0).collect();
        filled.sort_by_key(|&(_, (at, _))| at);
        filled.into_iter().map(|(name, (_, rows))| (name, rows as u64)).collect()
    }
}
