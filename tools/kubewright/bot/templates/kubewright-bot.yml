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
    permissions:
      actions: read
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
      # Any workflow can make an artifact of this name, so it is copied to one file and never unpacked, and the bot
      # believes only what it encrypted itself. actions/cache would unpack a stranger's archive next to the keys.
      - name: Fetch the last run's cache
        continue-on-error: true
        env:
          TOKEN: ${{ github.token }}
        shell: python
        run: |
          import io, json, os, pathlib, urllib.request, zipfile

          def get(path):
              url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/actions/{path}"
              request = urllib.request.Request(url)
              request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
              return urllib.request.urlopen(request, timeout=60).read(64 << 20)

          for artifact in json.loads(get("artifacts?name=kubewright-cache&per_page=1"))["artifacts"]:
              if not artifact["expired"]:
                  archive = zipfile.ZipFile(io.BytesIO(get(f"artifacts/{artifact['id']}/zip")))
                  pathlib.Path("cache").write_bytes(archive.open("cache").read(64 << 20))
      - name: Reconcile
        env:
          GITHUB_APP_ID: ${{ vars.KUBEWRIGHT_APP_ID }}
          GITHUB_APP_PRIVATE_KEY: ${{ secrets.KUBEWRIGHT_APP_PRIVATE_KEY }}
          GITHUB_TOKEN: ${{ secrets.KUBEWRIGHT_TOKEN }}
        run: kubewright bot once --repo "$GITHUB_REPOSITORY" --carry cache
      - uses: actions/upload-artifact@v4
        if: always()
        continue-on-error: true
        with:
          name: kubewright-cache
          path: cache
          retention-days: 1
          overwrite: true
          if-no-files-found: ignore
