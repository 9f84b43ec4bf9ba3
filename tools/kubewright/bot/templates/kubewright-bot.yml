# The merge bot without a server: each run reconciles every pull request and exits.
#
# It stays off until the repository has:
#   the variable KUBEWRIGHT_SOURCE    where pip installs kubewright from: git+https://HOST/OWNER/REPO@COMMIT, or a
#                                     wheel's URL. kubewright is not on PyPI; that name there is not this program.
#   the variable KUBEWRIGHT_APP_ID and the secret KUBEWRIGHT_APP_PRIVATE_KEY, or else the secret KUBEWRIGHT_TOKEN.
#                                     Actions' own token will not do: pushes made with it start no workflows.
#
# Keep those secrets in the environment "kubewright", and limit it to the default branch, so that no other branch's
# workflows can read them. Nothing here checks out or runs a pull request's code.
name: kubewright bot

on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited, closed, labeled, unlabeled, ready_for_review, converted_to_draft]
  issue_comment:
    types: [created, deleted]
  # CI on candidates: in Actions, from other Apps, and by commit status.
  workflow_run:
    workflows: ["**"]
    branches: ["kubewright/**"]
    types: [completed]
  check_suite:
    types: [completed]
  status:
  # Reviews are found by the schedule: a run for a review would use the pull request's copy of this file.
  schedule:
    - cron: "*/5 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  reconcile:
    if: vars.KUBEWRIGHT_SOURCE != '' && github.event.state != 'pending'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment:
      name: kubewright
      deployment: false
    concurrency:
      group: kubewright-bot
      cancel-in-progress: false
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install kubewright
        env:
          SOURCE: ${{ vars.KUBEWRIGHT_SOURCE }}
        run: |
          case "$SOURCE" in
            git+https://* | https://*) python -m pip install --quiet "kubewright @ $SOURCE" ;;
            *) echo "::error::KUBEWRIGHT_SOURCE must start with git+https:// or https://"; exit 1 ;;
          esac
      # Nothing is cached between runs: other workflows can write to the cache, and this job holds the keys.
      - name: Reconcile
        env:
          GITHUB_APP_ID: ${{ vars.KUBEWRIGHT_APP_ID }}
          GITHUB_APP_PRIVATE_KEY: ${{ secrets.KUBEWRIGHT_APP_PRIVATE_KEY }}
          GITHUB_TOKEN: ${{ secrets.KUBEWRIGHT_TOKEN }}
        run: kubewright bot once --repo "$GITHUB_REPOSITORY"
