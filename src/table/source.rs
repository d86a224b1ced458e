//! Where a table's bytes come from.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::Path;

use super::ReadAt;
use super::mapping::MappedFile;
use super::parts::{self, Parts};
#[cfg(feature = "http")]
use super::remote::{self, Notify, Opened, Remote};
#[cfg(feature = "http")]
use super::url::url_name;

pub enum Source {
    Mapped(MappedFile),
    /// Positioned reads, which fail cleanly if the file shrinks or its drive goes away.
    Read {
        /// A table holds nothing that a reader's panic could leave half changed.
        reader: AssertUnwindSafe<Box<dyn ReadAt>>,
        len: u64,
    },
    Memory(Vec<u8>),
    Parts(Box<AssertUnwindSafe<Parts>>),
    #[cfg(feature = "http")]
    Remote(Box<Remote>),
}

impl Source {
    /// Opens a file, or a table in parts if the path is its first part's or is that without the number.
    pub fn open(path: &Path, mmap: bool) -> io::Result<Self> {
        let is_split = || !path.exists() && parts::has_parts(path);
        let Some(whole) = parts::whole_of(path).or_else(|| is_split().then(|| path.into())) else {
            return Self::open_file(path, mmap);
        };
        let name = whole.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !parts::part_path(&whole, 0).exists() && parts::has_parts(&whole) {
            return Err(parts::first_is_missing(&name));
        }
        // Parts are opened again later, when the current directory may be another.
        let whole = std::path::absolute(whole)?;
        parts::open(name, Box::new(move |index| Self::open_file(&parts::part_path(&whole, index), mmap)))
    }

    fn open_file(path: &Path, mmap: bool) -> io::Result<Self> {
        // This is checked first, since opening a named pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        let can_map = len > 0 && isize::try_from(len).is_ok();
        if mmap && can_map {
            MappedFile::new(&file, len, path).map(Self::Mapped)
        } else {
            Self::reading(Box::new(file))
        }
    }

    pub fn reading(reader: Box<dyn ReadAt>) -> io::Result<Self> {
        Ok(Self::Read { len: reader.size()?, reader: AssertUnwindSafe(reader) })
    }

    /// As [`open`](Self::open), for a URL. A part's number goes before any query.
    #[cfg(feature = "http")]
    pub fn open_url(url: &str, notify: Notify) -> io::Result<Self> {
        let url = url.trim();
        let (address, query) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
        let in_parts = |whole: &str| {
            let name = url_name(whole).rsplit('/').next().unwrap_or_default().to_owned();
            let (whole, query, notify) = (whole.to_owned(), query.to_owned(), notify.clone());
            let part_url = move |index| format!("{whole}{}{query}", parts::suffix(index));
            parts::open(name, Box::new(move |index| Self::open_one_url(&part_url(index), notify.clone())))
        };
        let is_missing = |error: &io::Error| error.kind() == io::ErrorKind::NotFound;
        match address.strip_suffix(&parts::suffix(0)) {
            Some(whole) => in_parts(whole),
            None => Self::open_one_url(url, notify.clone()).or_else(|error| match is_missing(&error) {
                true => in_parts(address).map_err(|of_parts| if is_missing(&of_parts) { error } else { of_parts }),
                false => Err(error),
            }),
        }
    }

    #[cfg(feature = "http")]
    fn open_one_url(url: &str, notify: Notify) -> io::Result<Self> {
        Ok(match remote::open(url, notify)? {
            Opened::Remote(remote) => Self::Remote(remote),
            Opened::Whole(bytes) => Self::Memory(bytes),
        })
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Mapped(bytes) => bytes.len() as u64,
            Self::Read { len, .. } => *len,
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Parts(parts) => parts.len(),
            #[cfg(feature = "http")]
            Self::Remote(remote) => remote.len(),
        }
    }

    /// Ends a message about these bytes with the part that holds them, if the table is in parts.
    pub fn place_of(&self, offset: u64, len: u32) -> String {
        match (self, self.range(offset, len)) {
            (Self::Parts(parts), Some(range)) => format!(", in {}", parts.names_holding(range)),
            _ => String::new(),
        }
    }

    /// The most bytes that are kept in memory after they have been read.
    #[cfg(feature = "solve")]
    pub fn most_kept(&self) -> u64 {
        match self {
            #[cfg(feature = "http")]
            Self::Remote(_) => self.len().min(super::remote::MAX_KEPT_BYTES),
            #[cfg(feature = "http")]
            Self::Parts(parts) => parts.most_kept(super::remote::MAX_KEPT_BYTES),
            _ => 0,
        }
    }

    /// Whether each read is a request, which makes it worth asking for many at once.
    pub fn is_remote(&self) -> bool {
        match self {
            Self::Mapped(_) | Self::Memory(_) => false,
            Self::Read { reader, .. } => reader.is_remote(),
            Self::Parts(parts) => parts.is_remote(),
            #[cfg(feature = "http")]
            Self::Remote(_) => true,
        }
    }

    /// Records that bytes failed their checksum, as those of a file that a host has replaced do.
    pub fn note_mismatch(&self) {
        #[cfg(feature = "http")]
        if let Self::Remote(remote) = self {
            remote.note_change();
        }
    }

    /// Whether opening the source again may mend a failed read.
    pub fn may_have_changed(&self) -> bool {
        match self {
            Self::Mapped(_) | Self::Read { .. } | Self::Parts(_) => true,
            Self::Memory(_) => false,
            #[cfg(feature = "http")]
            Self::Remote(remote) => remote.has_changed(),
        }
    }

    /// The range of the bytes at this offset, if they all lie in the file.
    pub fn range(&self, offset: u64, len: u32) -> Option<Range<u64>> {
        offset.checked_add(len.into()).filter(|&end| end <= self.len()).map(|end| offset..end)
    }

    /// Prepares for reads all over a range, which must lie in the file. Only a host needs that.
    pub fn read_ahead(&self, range: Range<u64>) -> io::Result<()> {
        match self {
            #[cfg(feature = "http")]
            Self::Remote(remote) => remote.read_ahead(range),
            Self::Parts(parts) => parts.read_ahead(range),
            _ => Ok(()),
        }
    }

    /// Tells a caller's own reader of ranges that will be read. No other source is told.
    pub fn prefetch(&self, ranges: &[Range<u64>]) -> io::Result<()> {
        match self {
            Self::Read { reader, .. } => reader.prefetch(ranges),
            _ => Ok(()),
        }
    }

    /// The bytes in each range. The ranges must come from [`range`](Self::range).
    pub fn read_all(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        let read = |range: &Range<u64>| Ok(self.read(range.start, (range.end - range.start) as u32)?.into_owned());
        match self {
            #[cfg(feature = "http")]
            Self::Remote(remote) => remote.read_all(ranges),
            Self::Parts(parts) => parts.read_all(ranges),
            _ => self.prefetch(ranges).and_then(|()| ranges.iter().map(read).collect()),
        }
    }

    /// The bytes at this offset, without a copy if they are in memory. Bytes past the end are `UnexpectedEof`.
    pub fn read(&self, offset: u64, len: u32) -> io::Result<Cow<'_, [u8]>> {
        let Range { start, end } = self.range(offset, len).ok_or(io::ErrorKind::UnexpectedEof)?;
        match self {
            // The range lies within a slice, so its ends fit a `usize` on any target.
            Self::Mapped(bytes) => Ok(bytes[start as usize..end as usize].into()),
            Self::Memory(bytes) => Ok(bytes[start as usize..end as usize].into()),
            #[cfg(feature = "http")]
            Self::Remote(remote) => Ok(remote.read(start..end)?.into()),
            Self::Parts(parts) => Ok(parts.read(start..end)?.into()),
            Self::Read { reader, .. } => {
                let mut bytes = vec![0; len as usize];
                reader.read_exact_at(&mut bytes, offset)?;
                Ok(bytes.into())
            }
        }
    }
}
