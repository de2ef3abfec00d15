site_name: ratapprox
theme:
  name: readthedocs
nav:
  - index.md
  - claims.md
  - Jobs:
      - comparing.md
      - samples.md
      - best-fits.md
      - intervals.md
      - digits.md
      - complex-plane.md
      - unions-and-periods.md
      - series.md
      - boxes.md
      - several-variables.md
      - noisy-data.md
      - calibration.md
      - frequency-responses.md
      - using-a-fit.md
      - kernels.md
      - pictures.md
      - command.md
      - networks.md
      - equations.md
  - Reference:
      - api.md
      - methods.md
      - limits.md
      - files.md
      - coming-from.md
  - Evidence:
      - studies.md
      - benchmarks.md
      - architecture.md
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            members_order: source
            filters: ["!^_"]
