# `make docs` builds the site. docs/generator/stage.py first gathers its pages in docs_dir.
site_name: Plexa
docs_dir: build/pages
site_dir: build/site
strict: true
use_directory_urls: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [docs/generator/site.css]

plugins: [search]

markdown_extensions:
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences

nav:
  - Home: README.md
  - docs/installing.md
  - Tutorials:
      - docs/tutorials/csv-to-c.md
      - docs/tutorials/workbench.md
  - Guides:
      - docs/guides/data.md
      - docs/guides/training.md
      - docs/guides/evaluating.md
      - docs/guides/deploying.md
      - docs/guides/forecasting.md
      - docs/guides/models.md
      - docs/guides/custom-networks.md
      - docs/guides/python.md
      - docs/guides/r.md
      - docs/guides/c.md
      - docs/guides/gpus-and-mpi.md
      - docs/guides/snns-and-fann.md
  - About:
      - docs/benchmarks.md
      - docs/faq.md
      - examples/README.md
      - CHANGELOG.md
  - Reference:
      - Overview: docs/reference/README.md
      - docs/reference/command.md
      - docs/reference/parameters.md
      - docs/reference/shell.md
      - docs/reference/c.md
      - docs/reference/python.md
      - docs/reference/data.md
      - docs/reference/training.md
      - docs/reference/series.md
      - docs/reference/exports.md
      - docs/reference/devices.md
      - docs/reference/workbench.md
      - docs/reference/snns.md
      - docs/reference/compatibility.md
  - Developers:
      - CONTRIBUTING.md
      - docs/developers/architecture.md
      - docs/developers/internals.md
      - docs/developers/extending.md
      - docs/developers/model-file.md
      - bench/README.md
