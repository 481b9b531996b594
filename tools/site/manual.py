"""A MkDocs hook that adds the pages outside docs/, and adapts links written for the repository."""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]
OUTSIDE = {"README.md": "index.md", "CONTRIBUTING.md": "contributing.md"}


def on_files(files: Files, config: Any) -> None:
    for source, page in OUTSIDE.items():
        files.append(File.generated(config, page, abs_src_path=str(ROOT / source)))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    folder = "" if page.file.src_uri in OUTSIDE.values() else "docs"

    def adapt(link: re.Match[str]) -> str:
        text, file, anchor = link.groups("")
        target = posixpath.normpath(posixpath.join(folder, file))
        if target in OUTSIDE or target.startswith("docs/"):
            return f"[{text}]({OUTSIDE.get(target, target.removeprefix('docs/'))}{anchor})"
        # The site has no source files. A link to a missing one stays, and fails the build.
        return text if (ROOT / target).exists() else link[0]

    return re.sub(r"\[([^]]*)\]\((?!http)([^)#\s]+)(#[^)]*)?\)", adapt, markdown)
