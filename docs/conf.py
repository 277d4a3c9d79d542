"""Sphinx settings. Build with: sphinx-build --fail-on-warning docs docs/_build"""

import audioverify

project = "audioverify"
author = "The audioverify developers"
copyright = "2027, the audioverify developers"
release = audioverify.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
templates_path = ["templates"]
html_theme = "furo"
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
