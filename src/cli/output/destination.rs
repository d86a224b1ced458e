//! A file of results: compressed if its name says so, and under that name only when it is whole.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use tempfile::TempPath;

use crate::error::{Context, Error, Result};
use crate::solve::parent;

enum Encoder {
    Plain(File),
    Zstd(zstd::Encoder<'static, File>),
    Gzip(GzEncoder<File>),
}

pub struct Destination {
    path: PathBuf,
    encoder: Encoder,
    /// `None` for a pipe or a device, which is written directly.
    partial: Option<TempPath>,
}

/// A name's extension, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Destination {
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        let (path, file, partial) = match path.metadata() {
            _ if extension(path) == "chomp" => {
                return Err(Error::BadOption(format!("{} is a table's name; choose another", path.display())));
            }
            Ok(found) if !found.is_file() => (path.to_owned(), File::create(path).trying("write", path)?, None),
            Ok(_) if !overwrite => return Err(Error::Exists { path: path.into() }),
            _ => {
                // A link stays, and its target is replaced.
                let path = if path.is_symlink() { path.canonicalize().trying("write", path)? } else { path.to_owned() };
                let dir = parent(&path);
                dir.metadata().trying("write in", dir)?;
                let mut builder = tempfile::Builder::new();
                let made = builder.prefix(".chomp-").permissions(Permissions::from_mode(0o666)).tempfile_in(dir);
                let (file, partial) = made.trying("write in", dir)?.into_parts();
                (path, file, Some(partial))
            }
        };
        let encoder = match extension(&path).as_str() {
            "zst" => {
                let mut encoder = zstd::Encoder::new(file, 1).trying("write", &path)?;
                encoder.include_checksum(true).trying("write", &path)?;
                Encoder::Zstd(encoder)
            }
            "gz" => Encoder::Gzip(GzEncoder::new(file, flate2::Compression::fast())),
            _ => Encoder::Plain(file),
        };
        Ok(Self { path, encoder, partial })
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
        let finish = || -> io::Result<()> {
            let file = match self.encoder {
                Encoder::Plain(file) => file,
                Encoder::Zstd(encoder) => encoder.finish()?,
                Encoder::Gzip(encoder) => encoder.finish()?,
            };
            let Some(partial) = self.partial else { return Ok(()) };
            file.sync_all()?;
            Ok(partial.persist(&self.path)?)
        };
        finish().trying("write", &self.path)
    }
}

/// Claims a figure's file. An earlier figure is replaced, but no other kind of file.
pub fn figure_file(path: &Path) -> Result<Destination> {
    if path.is_file() && extension(path) != "svg" && path.metadata().is_ok_and(|found| found.len() > 0) {
        return Err(Error::BadOption(format!("{} exists and is not an .svg; choose another name", path.display())));
    }
    Destination::create(path, true)
}

pub fn save_figure(path: &Path, svg: &str) -> Result<()> {
    let mut file = figure_file(path)?;
    file.write(svg.as_bytes())?;
    file.finish()
}
