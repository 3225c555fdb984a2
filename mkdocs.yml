site_name: explicitscan
nav:
  - Quick start: index.md
  - How it works: how-it-works.md
  - Speech and languages: speech.md
  - Summaries: summaries.md
  - Reports: reports.md
  - Input files: input.md
  - Policies: policies.md
  - Reviewing: reviewing.md
  - Libraries: libraries.md
  - Formats: formats.md
  - Redaction: redaction.md
  - Fine-tuning: fine-tuning.md
  - Embedding in a service: embedding.md
  - Batches and clusters: batches.md
  - Speed: speed.md
  - Model card: model-card.md
  - API reference: api.md
  - Contributing: contributing.md
theme:
  font: false
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc:
      permalink: true
plugins:
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            heading_level: 3
            merge_init_into_class: true
