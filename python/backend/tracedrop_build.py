"""maturin's build backend, with the built page put into the package first.

The page is built from source, which takes some minutes, unless TRACEDROP_SITE names a folder that holds it.
"""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin

ROOT = Path(__file__).resolve().parents[2]
PACKAGED_SITE = ROOT / "python/tracedrop/site"

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

get_requires_for_build_wheel = maturin.get_requires_for_build_wheel
prepare_metadata_for_build_wheel = maturin.prepare_metadata_for_build_wheel


def build_site() -> Path:
    # pip shows no prompt, so sudo would wait for a password for ever.
    environment = {**os.environ, "TRACEDROP_NO_SUDO": "1"}
    if subprocess.run(["bash", str(ROOT / "dev"), "site", "--release"], env=environment, check=False).returncode != 0:
        raise SystemExit("The page could not be built; the cause is above. Or set TRACEDROP_SITE to a built one.")
    return ROOT / "dist"


def package_site() -> None:
    given = os.environ.get("TRACEDROP_SITE")
    site = Path(given) if given else build_site()
    if not (site / "index.html").is_file():
        raise SystemExit(f"{site.resolve()}: The page is not there. `./dev build` writes it to dist.")
    shutil.rmtree(PACKAGED_SITE, ignore_errors=True)
    shutil.copytree(site, PACKAGED_SITE, ignore=shutil.ignore_patterns("example"))


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    package_site()
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


if __name__ == "__main__":
    package_site()
