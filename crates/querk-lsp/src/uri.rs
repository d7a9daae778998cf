//! Paths to and from `file:` URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// All but RFC 3986's unreserved characters and the separator.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// A buffer that is no file, such as `untitled:1`, gets a relative path that nothing includes.
pub(crate) fn to_path(uri: &str) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file:") else {
        return format!("{}.cl", percent_encode(uri.as_bytes(), NON_ALPHANUMERIC)).into();
    };
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    // On Windows a drive letter follows the slash.
    let path = if cfg!(windows) { path.trim_start_matches('/') } else { path };
    querk_base::normalize(Path::new(&*percent_decode_str(path).decode_utf8_lossy()))
}

pub(crate) fn from_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", percent_encode(path.trim_start_matches('/').as_bytes(), ESCAPED))
}
