//! A finished table, and its columns as Arrow arrays.

use crate::failure;
use arrow_array::builder::{LargeStringBuilder, ListBuilder};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, RecordBatch, RecordBatchIterator,
};
use arrow_schema::{Field, Schema};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::sync::Arc;
use tracedrop::Export;
use tracedrop::base::PATH_SEPARATOR;
use tracedrop::cli::text::grid;
use tracedrop::table::{self, Listing, Merge, Selection, Shown, Unit, Value};

#[pyclass(frozen, module = "tracedrop._native")]
pub struct Table(pub table::Table);

impl Table {
    /// Those that an export has.
    fn exported_columns(&self) -> impl Iterator<Item = usize> {
        let columns = self.0.columns();
        (0..columns.len()).filter(|&column| columns[column].shown != Shown::Never)
    }

    fn record_batch(&self) -> PyResult<RecordBatch> {
        let (mut fields, mut arrays) = (Vec::new(), Vec::new());
        for column in self.exported_columns() {
            let array = array(&self.0, column);
            fields.push(Field::new(&self.0.columns()[column].id, array.data_type().clone(), true));
            arrays.push(array);
        }
        let schema = Arc::new(Schema::new(fields));
        if arrays.is_empty() {
            return Ok(RecordBatch::new_empty(schema));
        }
        RecordBatch::try_new(schema, arrays).map_err(failure)
    }
}

fn array(table: &table::Table, column: usize) -> ArrayRef {
    let cells = || (0..table.len()).map(|row| table.cell(row, column));
    let spec = &table.columns()[column];
    // A mean has one type in every run, though it may happen to be whole in this one.
    let can_be_fraction = spec.unit == Unit::Percent
        || matches!(spec.merge, Merge::Ratio { .. } | Merge::Mean { .. } | Merge::Percentile { .. });
    match &spec.unit {
        Unit::Path => {
            let mut paths = ListBuilder::new(LargeStringBuilder::new());
            for path in cells().map(Value::text) {
                paths.append_option(path.map(|path| path.split(PATH_SEPARATOR).map(Some)));
            }
            Arc::new(paths.finish())
        }
        Unit::Flag => Arc::new(cells().map(|cell| cell.int().map(|flag| flag != 0)).collect::<BooleanArray>()),
        unit if unit.is_text() => Arc::new(cells().map(Value::text).collect::<LargeStringArray>()),
        _ if can_be_fraction || cells().any(|cell| matches!(cell, Value::Float(_))) => {
            Arc::new(cells().map(Value::number).collect::<Float64Array>())
        }
        _ => Arc::new(cells().map(Value::int).collect::<Int64Array>()),
    }
}

#[pymethods]
impl Table {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn columns(&self) -> Vec<&str> {
        self.exported_columns().map(|column| self.0.columns()[column].id.as_str()).collect()
    }

    /// A capsule of Arrow's C stream interface.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batch = py.detach(|| self.record_batch())?;
        let schema = batch.schema();
        let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }

    /// As the command line's `--json`, for some of the rows.
    fn json(&self, start: usize, count: usize) -> String {
        let rows: Vec<u32> = (start..self.0.len()).take(count).map(|row| row as u32).collect();
        self.0.write(&rows, Export::Json)
    }

    /// The first rows, as the command line prints them.
    fn text(&self, count: usize) -> String {
        let mut first = self.0.clone();
        first.keep_rows(&(0..self.0.len().min(count) as u32).collect::<Vec<_>>());
        grid(&Listing::new(first).window(&Selection { unfolded: true, ..Selection::default() }, 0, count))
    }
}
