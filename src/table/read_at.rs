//! The trait through which a table's bytes can come from anywhere.

use std::io;
use std::ops::Range;

/// Bytes that can be read at any offset, from any thread: a file, an object in a store, or a member of an archive.
///
/// A table checks all that it reads, so wrong bytes give an error and never a wrong answer.
///
/// ```
/// use std::io;
///
/// /// A table that starts partway through something larger.
/// struct Member<R> {
///     archive: R,
///     start: u64,
///     len: u64,
/// }
///
/// impl<R: chompbase::ReadAt> chompbase::ReadAt for Member<R> {
///     fn size(&self) -> io::Result<u64> {
///         Ok(self.len)
///     }
///
///     fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
///         self.archive.read_exact_at(bytes, self.start + offset)
///     }
/// }
/// ```
pub trait ReadAt: Send + Sync {
    /// The number of bytes. It is asked for once, when the table is opened.
    fn size(&self) -> io::Result<u64>;

    /// Fills `bytes` from this offset. No read asks for more than 64 KiB, or for bytes past the size.
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()>;

    /// Whether each read is a request to another machine. Only then does a table call [`prefetch`](Self::prefetch).
    fn is_remote(&self) -> bool {
        false
    }

    /// Names ranges that are about to be read one by one, so that they can be fetched at once.
    ///
    /// A reader that cannot wait for them may fail with [`WouldBlock`](io::ErrorKind::WouldBlock). It is then told of
    /// the ranges that are known to come later too, so that its caller can fetch them all before asking again.
    fn prefetch(&self, _ranges: &[Range<u64>]) -> io::Result<()> {
        Ok(())
    }
}

impl ReadAt for std::fs::File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    #[cfg(unix)]
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, bytes, offset)
    }

    /// WebAssembly has no files.
    #[cfg(not(unix))]
    fn read_exact_at(&self, _bytes: &mut [u8], _offset: u64) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl<R: ReadAt + ?Sized> ReadAt for std::sync::Arc<R> {
    fn size(&self) -> io::Result<u64> {
        R::size(self)
    }

    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        R::read_exact_at(self, bytes, offset)
    }

    fn is_remote(&self) -> bool {
        R::is_remote(self)
    }

    fn prefetch(&self, ranges: &[Range<u64>]) -> io::Result<()> {
        R::prefetch(self, ranges)
    }
}
