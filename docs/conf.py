"""For `make docs`. Doxygen reads the C++ headers and AutoAPI the Python stubs, so no build is needed."""

from __future__ import annotations

import subprocess
from pathlib import Path

from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parent.parent
ROOT_PAGES = {"index": "README.md", "changelog": "CHANGELOG.md", "contributing": "CONTRIBUTING.md"}

project = author = copyright = "hotkern"
extensions = ["autoapi.extension", "breathe", "myst_nb"]
html_theme = "furo"
html_title = project
html_show_copyright = False

myst_heading_anchors = 4
nb_execution_mode = "off"  # the tests run the notebook
highlight_language = "none"
# Templates and kernels in the manual are not plain C, and AutoAPI cannot follow every import of a stub.
suppress_warnings = ["misc.highlighting_failure", "autoapi.python_import_resolution"]

autoapi_dirs = [str(ROOT / "python" / "hotkern")]
autoapi_file_patterns = ["*.pyi", "*.py"]
autoapi_ignore = ["*/_translate/*"]
autoapi_options = ["members", "undoc-members", "imported-members", "show-inheritance"]
autoapi_root = "reference/python"
autoapi_add_toctree_entry = False
autoapi_python_class_content = "both"
default_role = "code"

breathe_default_project = project
breathe_show_include = False
cpp_id_attributes = ["HOTKERN_API"]


def run_doxygen(app: Sphinx) -> None:
    output = Path(app.doctreedir) / "doxygen"
    output.mkdir(parents=True, exist_ok=True)
    settings = f'{(ROOT / "docs" / "Doxyfile").read_text()}\nOUTPUT_DIRECTORY = "{output}"\n'
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
    app.config.breathe_projects = {project: str(output / "xml")}


def add_root_pages(app: Sphinx, name: str, source: list[str]) -> None:
    """Three pages stand at the root of the checkout, but beside the others on the site."""
    if name in ROOT_PAGES:
        app.env.note_dependency(ROOT / ROOT_PAGES[name])
        source[0] = (ROOT / ROOT_PAGES[name]).read_text(encoding="utf-8").replace("](docs/", "](") + "\n" + source[0]
    for page, file in ROOT_PAGES.items():
        source[0] = source[0].replace(f"](../{file}", f"]({page}.md").replace(f"]({file}", f"]({page}.md")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", run_doxygen)
    app.connect("source-read", add_root_pages)
