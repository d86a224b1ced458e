//! Where a table's bytes come from.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::mapping::map_range;

pub enum Source {
    Mapped(memmap2::Mmap),
    /// Positioned reads, which fail cleanly if the file shrinks or its drive goes away.
    Read {
        file: File,
        len: u64,
    },
    Memory(Vec<u8>),
    #[cfg(feature = "http")]
    Remote(Box<super::remote::Remote>),
}

impl Source {
    pub fn open(path: &Path, mmap: bool) -> io::Result<Self> {
        // Before opening, which would wait for ever on a named pipe.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        Ok(if mmap && len > 0 { Self::Mapped(map_range(&file, 0..len)?) } else { Self::Read { file, len } })
    }

    /// The first request is for this many bytes.
    #[cfg(feature = "http")]
    pub fn open_url(url: &str, start_len: u32) -> io::Result<Self> {
        Ok(match super::remote::open(url, start_len)? {
            super::remote::Opened::Remote(remote) => Self::Remote(remote),
            super::remote::Opened::Whole(bytes) => Self::Memory(bytes),
        })
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Mapped(bytes) => bytes.len() as u64,
            Self::Read { len, .. } => *len,
            Self::Memory(bytes) => bytes.len() as u64,
            #[cfg(feature = "http")]
            Self::Remote(remote) => remote.len(),
        }
    }

    /// Whether each read is a request, which makes it worth asking for many at once.
    pub fn is_remote(&self) -> bool {
        !matches!(self, Self::Mapped(_) | Self::Read { .. } | Self::Memory(_))
    }

    /// The bytes at each offset and length.
    pub fn read_all(&self, ranges: &[(u64, u32)]) -> io::Result<Vec<Vec<u8>>> {
        match self {
            #[cfg(feature = "http")]
            Self::Remote(remote) => remote.read_all(ranges),
            _ => ranges.iter().map(|&(offset, len)| Ok(self.read(offset, len)?.into_owned())).collect(),
        }
    }

    /// The bytes, without a copy if they are mapped. A range past the end is `UnexpectedEof`.
    pub fn read(&self, offset: u64, len: u32) -> io::Result<Cow<'_, [u8]>> {
        let end =
            offset.checked_add(len.into()).filter(|&end| end <= self.len()).ok_or(io::ErrorKind::UnexpectedEof)?;
        match self {
            Self::Mapped(bytes) => Ok(bytes[offset as usize..end as usize].into()),
            Self::Memory(bytes) => Ok(bytes[offset as usize..end as usize].into()),
            #[cfg(feature = "http")]
            Self::Remote(remote) => Ok(remote.read(offset..end)?.into()),
            Self::Read { file, .. } => {
                let mut bytes = vec![0; len as usize];
                file.read_exact_at(&mut bytes, offset)?;
                Ok(bytes.into())
            }
        }
    }
}
