//! Paths to and from URIs, by which editors and SARIF name a project's files.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use url::Url;

/// All but RFC 3986's unreserved characters. `url` follows the web's looser standard, which leaves
/// `[` and `|` as they are, and SARIF does not allow that.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A buffer that is no file here, such as `untitled:1`, gets a relative path that nothing includes.
pub fn to_path(uri: &str) -> PathBuf {
    let file = Url::parse(uri).ok().filter(|url| url.scheme() == "file");
    match file.and_then(|url| url.to_file_path().ok()) {
        Some(path) => querk_base::normalize(&path),
        None => format!("{}.cl", percent_encode(uri.as_bytes(), NON_ALPHANUMERIC)).into(),
    }
}

/// A `file:` URI for an absolute path, and a relative reference for any other.
pub fn from_path(path: &Path) -> String {
    let Ok(url) = Url::from_file_path(path) else {
        return joined(path.iter().map(|name| name.as_encoded_bytes().to_vec()));
    };
    let segments = url.path_segments().into_iter().flatten();
    let path = joined(segments.map(|segment| percent_decode_str(segment).collect()));
    format!("file://{}/{path}", url.host_str().unwrap_or_default())
}

fn joined(names: impl Iterator<Item = Vec<u8>>) -> String {
    names.map(|name| percent_encode(&name, ESCAPED).to_string()).collect::<Vec<_>>().join("/")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_comes_back_from_its_uri() {
        let path = Path::new("/a b/é[1]|%41#?\\.cl");
        assert_eq!(from_path(path), "file:///a%20b/%C3%A9%5B1%5D%7C%2541%23%3F%5C.cl");
        assert_eq!(to_path(&from_path(path)), path);
        assert_eq!(from_path(Path::new("c:d/e.cl")), "c%3Ad/e.cl");
    }

    #[test]
    fn only_a_file_of_this_machine_has_its_own_path() {
        for uri in ["file:///a/b.cl", "file://localhost/a/b.cl", "file:/a/c/../b.cl"] {
            assert_eq!(to_path(uri), Path::new("/a/b.cl"));
        }
        assert_eq!(to_path("file://host/b.cl"), Path::new("file%3A%2F%2Fhost%2Fb%2Ecl.cl"));
        assert_eq!(to_path("git:/a/b.cl"), Path::new("git%3A%2Fa%2Fb%2Ecl.cl"));
    }
}
