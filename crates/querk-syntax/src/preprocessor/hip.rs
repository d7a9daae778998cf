//! The headers that querk has of its own for HIP.

use querk_base::SourceFile;
use querk_base::hip::{HEADERS, RARE_API, RUNTIME, STANDARD_HEADERS, STANDARD_LIBRARY};

use super::{Consumer, Preprocessor};
use crate::location::Loc;

/// How much of the device API a HIP unit is read with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeviceApi {
    Common,
    Whole,
}

impl Preprocessor<'_> {
    /// Every unit has the device API, as it does under CUDA's and HIP's run-time compilers.
    pub(super) fn read_device_api(&mut self, api: DeviceApi, consume: Consumer<'_>) {
        for name in [RUNTIME].into_iter().chain((api == DeviceApi::Whole).then_some(RARE_API)) {
            let header = self.embedded_header(name).expect("the API's headers are embedded");
            self.include(header, Loc::NONE);
            self.run(consume);
        }
    }

    /// For a header that querk lacks. Those of the system serve the host code, which is skipped,
    /// and kernels come to rely on what they bring in of the standard library.
    pub(super) fn include_standard_library(&mut self, at: Loc) {
        let library = self.embedded_header(STANDARD_LIBRARY).expect("the header is embedded");
        self.include(library, at);
    }

    /// querk's own header of this name. It wins over the `-I` folders, where a vendor's may be.
    pub(super) fn hip_header(&mut self, path: &str, is_quoted: bool) -> Option<SourceFile> {
        let header = self.embedded_header(path).filter(|_| self.is_hip)?;
        let is_users = is_quoted && !self.frame.file.is_embedded(self.db);
        is_users.then(|| self.find_on_disk(path, true)).flatten().or(Some(header))
    }

    fn embedded_header(&self, path: &str) -> Option<SourceFile> {
        let (name, text) =
            HEADERS.iter().chain(STANDARD_HEADERS).find(|(name, _)| *name == path)?;
        Some(SourceFile::embedded(self.db, &format!("<querk>/{name}"), text))
    }
}
