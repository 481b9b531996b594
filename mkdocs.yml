# `make docs` builds the site into out/site. Any warning fails the build.
site_name: vkt
site_dir: out/site
strict: true
use_directory_urls: false  # so that it opens from the disk

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # it would come from another host; Pygments colours the code instead
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

hooks:
  - tools/site/manual.py
  - tools/site/reference.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [tools/site/reference.py:LiveObjects]
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
              warn_missing_types: false
            filters: ["!^__init__$"]
            line_length: 100
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false

# tools/site/reference.py adds the reference.
nav:
  - Home: index.md
  - Manual:
      - install.md
      - tensors.md
      - arrays.md
      - porting.md
      - numpy-names.md
      - jit.md
      - nn.md
      - gradients.md
      - devices.md
      - files.md
      - interop.md
      - kompute.md
      - tutorial.md
      - kernels.md
      - sources.md
      - textures.md
      - debugging.md
      - testing.md
      - tuning.md
      - command-line.md
      - limits.md
      - accuracy.md
      - performance.md
  - Developing:
      - architecture.md
      - contributing.md
