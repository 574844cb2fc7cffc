- id: plumbline
  name: Plumbline
  description: Reviews what is being committed. Needs `plumbline` on PATH, and a model.
  # The commit that ends a merge holds other people's code, so it is let through.
  entry: sh -c 'git rev-parse --quiet --verify MERGE_HEAD >/dev/null || exec plumbline review --staged --base HEAD "$@"' --
  language: system
  pass_filenames: false
  stages: [pre-commit]
