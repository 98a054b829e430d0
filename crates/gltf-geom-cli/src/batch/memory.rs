//! The default for `--memory`.

use std::fs;
use std::path::Path;

/// Half of the machine's memory, or of the limit on this process's container, job or service.
pub fn default_total() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.total_memory()).filter(|&total| total > 0);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = cgroup_limit(&groups, Path::new("/sys/fs/cgroup"));
    Some(machine.into_iter().chain(limit).min()? / 2)
}

/// The lowest memory limit on the control groups that `groups` lists, or on any above them.
///
/// Its lines are `ID:CONTROLLERS:PATH`, with no controllers for version 2 (cgroups(7)).
fn cgroup_limit(groups: &str, mount: &Path) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, files) = match controllers {
            "" => (mount.to_owned(), &["memory.max", "memory.high"][..]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (mount.join(controllers), &["memory.limit_in_bytes"][..])
            }
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        let paths = groups.flat_map(|group| files.iter().map(move |file| group.join(file)));
        let read = |path| {
            fs::read_to_string(root.join(path))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        paths.filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        let mount = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("slurm/memory.max", "9000\n"),
            ("slurm/job_7/memory.max", "4000\n"),
            ("slurm/job_7/step_0/memory.max", "max\n"),
            ("slurm/job_8/memory.high", "1000\n"),
            ("memory/memory.limit_in_bytes", "8000\n"),
            ("memory/job/memory.limit_in_bytes", "3000\n"),
        ] {
            let path = mount.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let limit = |groups| cgroup_limit(groups, mount.path());
        assert_eq!(limit("0::/slurm/job_7/step_0\n"), Some(4000));
        assert_eq!(limit("0::/slurm/job_8\n"), Some(1000));
        assert_eq!(limit("5:cpu:/slurm\n4:memory:/job\n0::/\n"), Some(3000));
        assert_eq!(
            limit("4:memory:/docker/seen_only_by_the_host\n"),
            Some(8000)
        );
        assert_eq!(limit("0::/user.slice\n"), None);
    }
}
