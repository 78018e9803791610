name: Leaderboard

on:
  push:
    branches: [main]
  pull_request:
    paths: [results/**, submissions/**]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: leaderboard-${{ github.ref }}

jobs:
  # A fork's files are only read. They are verified by the code of the base branch.
  verify-fork:
    if: github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          path: proposed
          fetch-depth: 2
          persist-credentials: false
      - name: Check out the first parent of the merge
        run: git -C proposed worktree add ../accepted HEAD^1
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make install
        working-directory: accepted
      - run: .venv/bin/python tools/verify_submissions.py ../proposed --base .
        working-directory: accepted

  # Only maintainers can write to this repository's own branches.
  verify:
    if: ${{ !github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make install
      - run: .venv/bin/python tools/verify_submissions.py
      - if: github.ref == 'refs/heads/main'
        run: |
          .venv/bin/pip install --no-deps ./examples/helmholtz  # draws the silencer
          make leaderboard
      - if: github.ref == 'refs/heads/main'
        uses: actions/upload-pages-artifact@v4
        with:
          path: build/leaderboard

  publish:
    if: github.ref == 'refs/heads/main'
    needs: verify
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
