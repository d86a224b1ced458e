//! Turning an export's records into a Parquet file.

use std::io;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, Int32Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::lines::{ColumnType, UNKNOWN};
use crate::error::{Context, Result};

/// A row group is made once its records take this much memory.
const BYTES_PER_GROUP: usize = 16 << 20;

/// Values go to a column's writer this many at a time.
const VALUES_PER_WRITE: usize = 1 << 14;

pub struct ParquetWriter {
    columns: Vec<ColumnType>,
    records: Vec<u8>,
    file: SerializedFileWriter<Vec<u8>>,
}

/// Turns the Parquet crate's error into the library's.
fn encoding<T>(result: Result<T, ParquetError>) -> Result<T> {
    result.map_err(io::Error::other).trying("encode", Path::new("the Parquet file"))
}

impl ParquetWriter {
    pub fn new(columns: &[(String, ColumnType)]) -> Result<Self> {
        let declare = |(name, column_type): &(String, ColumnType)| match column_type {
            ColumnType::Number => format!("required int32 {name};"),
            ColumnType::NumberIfKnown => format!("optional int32 {name};"),
            ColumnType::Outcome => format!("required binary {name} (STRING);"),
        };
        let schema = format!("message positions {{ {} }}", String::from_iter(columns.iter().map(declare)));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk);
        // From one position to the next, a row's length or the cells change little.
        for (name, _) in columns.iter().filter(|(name, _)| name.starts_with("row_") || name == "cells") {
            properties = properties
                .set_column_dictionary_enabled(name.as_str().into(), false)
                .set_column_encoding(name.as_str().into(), Encoding::DELTA_BINARY_PACKED);
        }
        let schema = Arc::new(encoding(parse_message_type(&schema))?);
        let file = encoding(SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build())))?;
        Ok(Self { columns: columns.iter().map(|&(_, column_type)| column_type).collect(), records: Vec::new(), file })
    }

    /// Takes some whole records, and gives the bytes of the file that are ready.
    pub fn add(&mut self, records: &[u8]) -> Result<Vec<u8>> {
        self.records.extend_from_slice(records);
        if self.records.len() < BYTES_PER_GROUP {
            return Ok(Vec::new());
        }
        encoding(self.write_group())?;
        Ok(std::mem::take(self.file.inner_mut()))
    }

    /// The rest of the file.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        if !self.records.is_empty() {
            encoding(self.write_group())?;
        }
        encoding(self.file.into_inner())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let (width, mut group) = (self.columns.len(), self.file.next_row_group()?);
        let letters = ["N", "P"].map(ByteArray::from);
        for (index, column_type) in self.columns.iter().enumerate() {
            let mut column = group.next_column()?.expect("the schema has every column");
            for records in self.records.as_chunks().0.chunks(width * VALUES_PER_WRITE) {
                let values = records[index..].iter().step_by(width).map(|&bytes| u32::from_ne_bytes(bytes));
                let known = Vec::from_iter(values.clone().filter(|&value| value != UNKNOWN).map(|value| value as i32));
                match column_type {
                    ColumnType::Number => column.typed::<Int32Type>().write_batch(&known, None, None),
                    ColumnType::NumberIfKnown => {
                        let levels = Vec::from_iter(values.map(|value| i16::from(value != UNKNOWN)));
                        column.typed::<Int32Type>().write_batch(&known, Some(&levels), None)
                    }
                    ColumnType::Outcome => {
                        let outcomes = Vec::from_iter(values.map(|is_p| letters[is_p as usize].clone()));
                        column.typed::<ByteArrayType>().write_batch(&outcomes, None, None)
                    }
                }?;
            }
            column.close()?;
        }
        self.records.clear();
        group.close().map(drop)
    }
}
