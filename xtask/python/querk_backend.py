"""The build backend (PEP 517) through which pip gets querk's wheel from `cargo xtask dist`."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path


class UnsupportedOperation(Exception):
    """Tells a build frontend to go straight to the wheel."""


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if shutil.which("cargo") is None:
        raise SystemExit("error: building querk needs Rust, and there is no `cargo` on PATH")
    # The archive is made too, and is not wanted here.
    with tempfile.TemporaryDirectory() as output:
        subprocess.run(["cargo", "xtask", "dist", "--plain", "--output", output], check=True)
        wheel = next(Path(output).glob("*.whl"), None)
        if wheel is None:
            raise SystemExit("error: querk has a wheel only for Linux; use `cargo xtask install`")
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    raise UnsupportedOperation("querk's source is its git repository")
