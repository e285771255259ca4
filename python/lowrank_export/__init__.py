"""Save a fitted scikit-learn estimator as a lowrank model file, for Go to serve.

    from lowrank_export import save

    save(make_pipeline(StandardScaler(), PCA(2)).fit(x), "model.lowrank")

It is tested with scikit-learn 1.9.1.
"""

import contextlib
import json
import os
import secrets
import shutil
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from .convert import convert
from .model import ExportError

__all__ = ["ExportError", "save"]

FORMAT_VERSION = 1


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, or a Pipeline of them or the best one of a search, to path.

    On any error the file that was there stays whole.
    """
    model = convert(estimator)
    target = Path(path).resolve()
    temporary = target.with_name(f".lowrank-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                _keep_access(target, temporary)
            with zipfile.ZipFile(file, "w") as archive:
                manifest = {"format": "lowrank", "version": FORMAT_VERSION, **model.manifest()}
                text = json.dumps(manifest, indent=1, allow_nan=False, default=np.generic.item)
                archive.writestr(zipfile.ZipInfo("manifest.json"), text)
                model.write(archive, "")
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _keep_access(old: Path, new: Path) -> None:
    """Give the new file the old one's owner, group and permissions, as far as this user may."""
    want = old.stat()
    if hasattr(os, "chown"):
        for owner in (-1, want.st_uid):  # only root may give a file away
            with contextlib.suppress(OSError):
                os.chown(new, owner, want.st_gid)
    if new.stat().st_gid != want.st_gid and want.st_mode >> 3 & 7 != want.st_mode & 7:
        raise PermissionError(f"replacing {old} would lock out its group, which you are not in")
    shutil.copystat(old, new)  # with its access control list; writing renews the time
