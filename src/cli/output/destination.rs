//! A file of results: compressed if its name says so, and under that name only when it is whole.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;

use crate::cli::exit::{Failure, say};
use crate::cli::input::lines::TABLE_MAGIC;
use crate::error::{Context, Error, Result};
use crate::solve::sys::disk::Disk;
use crate::solve::sys::output::Output;

enum Encoder {
    Plain(File),
    Zstd(zstd::Encoder<'static, File>),
    Gzip(GzEncoder<File>),
}

pub struct Destination {
    path: PathBuf,
    encoder: Encoder,
    /// `None` for a pipe or a device, which is written directly.
    output: Option<Output>,
}

/// A name's extension, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Destination {
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        if extension(path) == "chomp" {
            return Err(Error::BadOption(format!("{} is a table's name; choose another", path.display())));
        }
        if is_table(path) {
            return Err(Error::BadOption(format!("{} is a table; choose another name", path.display())));
        }
        let (file, output) = if path.metadata().is_ok_and(|found| !found.is_file()) {
            (File::create(path).trying("write", path)?, None)
        } else {
            let disk = Disk::new(None, |notice| say(format_args!("chomp: {notice}")));
            let output = Output::claim(&disk, path, overwrite)?;
            (output.writer()?, Some(output))
        };
        let encoder = match extension(path).as_str() {
            "zst" => {
                let mut encoder = zstd::Encoder::new(file, 1).trying("write", path)?;
                encoder.include_checksum(true).trying("write", path)?;
                Encoder::Zstd(encoder)
            }
            "gz" => Encoder::Gzip(GzEncoder::new(file, flate2::Compression::fast())),
            _ => Encoder::Plain(file),
        };
        Ok(Self { path: path.to_owned(), encoder, output })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.encoder {
            Encoder::Plain(file) => file.write_all(bytes),
            Encoder::Zstd(encoder) => encoder.write_all(bytes),
            Encoder::Gzip(encoder) => encoder.write_all(bytes),
        };
        written.trying("write", &self.path)
    }

    pub fn finish(self) -> Result<()> {
        let finished = match self.encoder {
            Encoder::Plain(file) => Ok(file),
            Encoder::Zstd(encoder) => encoder.finish(),
            Encoder::Gzip(encoder) => encoder.finish(),
        };
        finished.trying("write", &self.path)?;
        let Some(mut output) = self.output else { return Ok(()) };
        output.sync()?;
        output.publish()
    }
}

/// Whether the file is a table, whatever its name.
fn is_table(path: &Path) -> bool {
    let mut start = [0; TABLE_MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *TABLE_MAGIC
}

/// The file that `--svg` names.
pub struct FigureFile(Destination);

impl FigureFile {
    /// Reserves the name, if there is one, so that a bad name fails before the work and not after it.
    pub fn claim(path: Option<&Path>, overwrite: bool) -> Result<Option<Self>, Failure> {
        path.map(|path| Destination::create(path, overwrite).map(Self).map_err(Self::advised)).transpose()
    }

    pub fn save(mut self, svg: &str) -> Result<(), Failure> {
        self.0.write(svg.as_bytes())?;
        self.0.finish().map_err(Self::advised)
    }

    /// The usual advice names `-o`, which does not name a figure.
    fn advised(error: Error) -> Failure {
        match error {
            Error::Exists { .. } => Failure::advised(error, "replace it with --force, or give --svg another name"),
            _ => error.into(),
        }
    }
}
