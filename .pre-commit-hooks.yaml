- id: kubewright-verify
  name: kubewright verify
  description: Check BUILD files, imports and OWNERS files.
  entry: kubewright verify
  language: python
  pass_filenames: false
  always_run: true
- id: kubewright-fix
  name: kubewright verify --fix
  description: Mend BUILD files and imports, and check what cannot be mended.
  # pre-commit fails a hook that changes files, but does not notice new ones.
  entry: sh -c 'kubewright verify > /dev/null || { kubewright verify --fix; exit 1; }'
  language: python
  pass_filenames: false
  always_run: true
