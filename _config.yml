# `recdiff build` executes the chapters itself, then runs Jupyter Book on a copy of these sources.
title: "One Small Step: Looped Networks, Parallel Decoding and Proofs on Two CPU Cores"
author: The recdiff authors
copyright: "2026"
repository:
  url: ""  # Set it, and each chapter links to its source there and to Binder.
  branch: main
only_build_toc_files: true
exclude_patterns: [".*", _build, "**.ipynb_checkpoints"]
bibtex_bibfiles: [book/references.bib]
execute:
  execute_notebooks: "off"
  stderr_output: warn
sphinx:
  recursive_update: true
  local_extensions:
    fields: book/_ext
    offline: book/_ext
    passages: book/_ext
  extra_extensions: [sphinx.ext.autodoc]
  config:
    html_static_path: [book/_static]
    html_css_files: [recdiff.css, print.css]
    html_js_files: [recdiff.js]
    templates_path: [book/_ext]
    html_context: {default_mode: auto}
    html_theme_options:
      logo: {text: One Small Step}
      navbar_persistent: []  # or there are two search boxes and no menu on a phone
    default_role: code  # of `backticks` in a docstring
    autodoc_typehints: none  # with them a signature fills a paragraph
    autodoc_inherit_docstrings: false
    autodoc_preserve_defaults: true
    toc_object_entries: false
    add_module_names: false
    nb_merge_streams: true
    mathjax_path: mathjax/tex-svg-full.js
    bibtex_reference_style: author_year
    myst_heading_anchors: 3
    nb_ipywidgets_js: {}
    nb_mime_priority_overrides:  # a page shows a stepper's frozen copy, not the live widget
      - [html, application/vnd.jupyter.widget-view+json, null]
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
