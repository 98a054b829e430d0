//! Reads `--list`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The list's text, from a file or, for `-`, from standard input.
pub fn read(list: &Path) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    if list == Path::new("-") {
        io::stdin().read_to_end(&mut text)?;
    } else {
        text = std::fs::read(list)?;
    }
    if text.contains(&0) {
        return Err(io::Error::other(
            "expected a path on each line, but it has NUL bytes, as UTF-16 and `find -print0` do",
        ));
    }
    Ok(text)
}

/// The path on each line that is not blank.
pub fn paths(text: &[u8]) -> impl Iterator<Item = PathBuf> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    text.split(|&byte| byte == b'\n')
        .filter(|line| !line.trim_ascii().is_empty())
        .map(|line| path(line.strip_suffix(b"\r").unwrap_or(line)))
}

/// On Unix, a file's name need not be UTF-8.
fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(bytes);
    #[cfg(not(unix))]
    let name = String::from_utf8_lossy(bytes).into_owned();
    name.into()
}
