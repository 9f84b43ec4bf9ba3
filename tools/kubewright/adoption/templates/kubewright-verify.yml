# Checks BUILD files, imports, OWNERS and release notes on each pull request and on the merge bot's candidates.
#
# It needs the repository variable KUBEWRIGHT_SOURCE, which says where pip installs kubewright from:
# git+https://HOST/OWNER/REPO@COMMIT, or a wheel's URL.
name: kubewright verify

on:
  pull_request:
  push:
    branches: ["kubewright/**"]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install kubewright
        env:
          SOURCE: ${{ vars.KUBEWRIGHT_SOURCE }}
        run: python -m pip install --quiet "kubewright @ ${SOURCE:?set the variable KUBEWRIGHT_SOURCE}"
      - name: Verify
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: kubewright verify --format github ${BASE:+--since "$BASE"}
