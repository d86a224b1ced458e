//! How much memory this process may use, and how much it has used.

use std::collections::HashSet;
use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};

/// Taken as available if the system will not say, as where `/proc` is not mounted.
const ASSUMED_MEMORY: u64 = 4 << 30;

/// Taken as the size of the program and its libraries on systems other than Linux.
const ASSUMED_CODE: u64 = 12 << 20;

/// The number that follows `name` at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

fn field_in(path: impl AsRef<Path>, name: &str) -> Option<u64> {
    field(&read_to_string(path).ok()?, name)
}

/// The least that is left under the limits of this process's control groups and those above them.
/// `groups` is the text of `/proc/self/cgroup`.
fn left_in_container(root: &Path, groups: &str) -> Option<u64> {
    let left_in = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, limits, used) = match controllers {
            "" => (root.to_owned(), &["memory.max", "memory.high"][..], "anon "),
            "memory" => (root.join("memory"), &["memory.limit_in_bytes"][..], "total_rss "),
            _ => return None,
        };
        let left = |group: &Path| {
            let dir = mount.join(group);
            let limit = limits.iter().filter_map(|limit| field_in(dir.join(limit), "")).min()?;
            Some(limit.saturating_sub(field_in(dir.join("memory.stat"), used).unwrap_or(0)))
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(left).min()
    };
    groups.lines().filter_map(left_in).min()
}

#[cfg(target_os = "linux")]
fn available_on_machine() -> Option<u64> {
    field_in("/proc/meminfo", "MemAvailable:").map(|kib| kib << 10)
}

#[cfg(not(target_os = "linux"))]
fn available_on_machine() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // On macOS, what sysinfo calls available includes other programs' active pages. What it calls used does too.
    let unused = system.total_memory().saturating_sub(system.used_memory());
    (system.total_memory() > 0).then_some(unused.min(system.available_memory()))
}

/// A limit that the shell's `ulimit` has put on the process's mappings, whether they are resident or not.
#[derive(Clone, Copy)]
pub struct MappingLimit {
    /// The flag of `ulimit` that sets it.
    pub flag: &'static str,
    pub limit: u64,
    pub used: u64,
}

impl MappingLimit {
    /// The limit that leaves the least room, if any is set.
    pub fn tightest() -> Option<Self> {
        let read = |(resource, flag, usage)| {
            let limit = getrlimit(resource).current?;
            Some(Self { flag, limit, used: field_in("/proc/self/status", usage)? << 10 })
        };
        let limits = [(Resource::As, "-v", "VmSize:"), (Resource::Data, "-d", "VmData:")];
        limits.into_iter().filter_map(read).min_by_key(|limit| limit.limit.saturating_sub(limit.used))
    }
}

/// The memory that a new program could use without swapping.
pub fn available_memory() -> u64 {
    let free = available_on_machine().unwrap_or(ASSUMED_MEMORY);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    left_in_container(Path::new("/sys/fs/cgroup"), &groups).map_or(free, |left| left.min(free))
}

/// The readable bytes of all mapped files that hold code. `maps` is the text of `/proc/self/maps`.
fn code_in(maps: &str) -> u64 {
    let mappings = maps.lines().filter_map(|line| {
        let [range, access, _, device, inode] = *line.split_whitespace().collect::<Vec<_>>().first_chunk()?;
        let (start, end) = range.split_once('-')?;
        let bytes = u64::from_str_radix(end, 16).ok()? - u64::from_str_radix(start, 16).ok()?;
        (inode != "0" && access.contains('r')).then_some(((device, inode), access, bytes))
    });
    let code: HashSet<_> = mappings.clone().filter(|(_, access, _)| access.contains('x')).map(|m| m.0).collect();
    mappings.filter(|(file, ..)| code.contains(file)).map(|(.., bytes)| bytes).sum()
}

/// The program and its libraries. The kernel may make all of them resident, even the parts that never run.
pub fn code_bytes() -> u64 {
    static BYTES: LazyLock<u64> =
        LazyLock::new(|| read_to_string("/proc/self/maps").map_or(ASSUMED_CODE, |maps| code_in(&maps)));
    *BYTES
}

/// The memory that the process has resident now, on systems that tell.
pub fn resident_memory() -> Option<u64> {
    field_in("/proc/self/status", "VmRSS:").map(|kib| kib << 10)
}

/// The most memory that the process has had resident, on systems that tell.
pub fn peak_memory() -> Option<u64> {
    field_in("/proc/self/status", "VmHWM:").map(|kib| kib << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_the_program_and_its_libraries_but_no_table() {
        let maps = "1000-3000 r--p 00000000 fe:00 77   /my bin/chomp\n\
                    3000-8000 r-xp 00002000 fe:00 77   /my bin/chomp\n\
                    8000-9000 rwxp 00000000 00:00 0\n\
                    9000-b000 r--s 00000000 fe:01 77   /tables/9x9.chomp\n\
                    b000-c000 r-xp 00000000 fe:00 78   /lib/libc.so.6\n\
                    c000-f000 ---p 00001000 fe:00 78   /lib/libc.so.6\n";
        assert_eq!(code_in(maps), 0x8000);
    }

    #[test]
    fn the_tightest_container_limit_counts() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        write("jobs/night/memory.max", "max\n");
        assert_eq!(left_in_container(root.path(), "0::/jobs/night\n"), None);
        write("jobs/memory.max", "1000\n");
        write("jobs/memory.stat", "anon 100\nfile 800\nanon_thp 7\n");
        assert_eq!(left_in_container(root.path(), "0::/jobs/night\n"), Some(900));
        write("memory/memory.limit_in_bytes", "500\n");
        assert_eq!(left_in_container(root.path(), "5:cpu:/a\n4:memory:/docker/1\n"), Some(500));
    }
}
