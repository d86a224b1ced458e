//! Files that get mistaken for tables, and how to get the table in each case.

/// Says what a file that is not a table seems to be, from its first bytes, and what to do about it.
pub fn explain(start: &[u8], is_by_url: bool) -> String {
    const DOWNLOAD_LINK: &str = "the link behind the page's Download button";
    let packed = |format: &str, command: &str| {
        let first = if is_by_url { "download it, and " } else { "" };
        format!(" but {format}; if that holds a table, {first}unpack it with `{command}`")
    };
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let explanation = match start {
        [] => " but an empty file; fetch or solve the table again".to_owned(),
        [0x1f, 0x8b, ..] => packed("a gzip file", "gzip -dc"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => packed("a zstd file", "zstd -dc"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => packed("an xz file", "xz -dc"),
        [b'B', b'Z', b'h', ..] => packed("a bzip2 file", "bzip2 -dc"),
        [b'P', b'K', 3, 4, ..] => packed("a zip archive", "unzip"),
        _ if start.get(257..262) == Some(b"ustar") => packed("a tar archive", "tar -xf"),
        _ if start.starts_with(b"CHOMPCKP") => {
            " but a checkpoint; run the solve that left it again, to finish the table".to_owned()
        }
        _ if start.iter().take(8).all(|&byte| byte == 0) => {
            " but starts with zeros, as an unfinished one does; let its download or its solve finish".to_owned()
        }
        _ if text.starts_with(b"version https://git-lfs") => match is_by_url {
            true => format!(" but a Git LFS pointer; find the file's page on that site, and use {DOWNLOAD_LINK}"),
            false => " but a Git LFS pointer; `git lfs pull` in its repository fetches the table".to_owned(),
        },
        _ if text.starts_with(b"/annex/objects/") => {
            " but a git-annex pointer; `git annex get` in a clone of its repository fetches the table".to_owned()
        }
        _ if text.starts_with(b"<") => match is_by_url {
            true => format!(" but a web page; open it in a browser, and use {DOWNLOAD_LINK}"),
            false => format!(" but a saved web page; download the table again, from {DOWNLOAD_LINK}"),
        },
        _ if is_by_url => "; check that the URL is that of the .chomp file itself".to_owned(),
        _ => "; name a .chomp file, which is what a solve writes".to_owned(),
    };
    format!("not a chomp table{explanation}")
}
