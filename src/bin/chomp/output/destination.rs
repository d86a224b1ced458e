//! A file of results: compressed if its name says so, and under that name only when it is whole.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::hold;
use chompbase::system::OutputFile;
use chompbase::{Error, Result};
use flate2::write::GzEncoder;

use crate::exit::{Context, Failure, notify};
use crate::input::lines::TABLE_MAGIC;

/// Where the bytes end up.
enum Target {
    File(OutputFile),
    /// A pipe or a device, which is written directly.
    Device(File),
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Device(device) => device.write(bytes),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

enum Encoder {
    Plain(Target),
    Zstd(zstd::Encoder<'static, Target>),
    Gzip(GzEncoder<Target>),
}

pub struct Destination {
    path: PathBuf,
    encoder: Encoder,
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
        let file = match path.metadata().is_ok_and(|found| !found.is_file()) {
            true => Target::Device(File::create(path).trying("write", path)?),
            false => Target::File(OutputFile::claim(path, overwrite, notify)?),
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
        Ok(Self { path: path.to_owned(), encoder })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.encoder {
            Encoder::Plain(file) => file.write_all(bytes),
            Encoder::Zstd(encoder) => encoder.write_all(bytes),
            Encoder::Gzip(encoder) => encoder.write_all(bytes),
        };
        hold::at(format_args!("write"));
        written.trying("write", &self.path)
    }

    pub fn finish(self) -> Result<()> {
        let finished = match self.encoder {
            Encoder::Plain(file) => Ok(file),
            Encoder::Zstd(encoder) => encoder.finish(),
            Encoder::Gzip(encoder) => encoder.finish(),
        };
        match finished.trying("write", &self.path)? {
            Target::File(file) => file.finish(),
            Target::Device(_) => Ok(()),
        }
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
