# Gates each pull request against its base, and records main in the branch bench-history.
name: Benchmarks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # HEAD is the pull request merged into its base, so the first parent is the base.
      - name: Compare with the base
        run: |
          git config --global --add safe.directory "$PWD"
          ci/bench --against HEAD^1 --markdown build/table.md
      - name: Show the table
        if: always() && hashFiles('build/table.md') != ''
        run: cat build/table.md >>"$GITHUB_STEP_SUMMARY"

  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    concurrency: bench-history
    permissions:
      contents: write
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Measure
        run: |
          ci/bench --benchmark_min_time=0.02 --benchmark_repetitions=20 --benchmark_enable_random_interleaving \
            --benchmark_display_aggregates_only --benchmark_out=build/results.json
          ci/build release pipespec
      - name: Append to the history
        run: |
          git config --global --add safe.directory '*'
          git config --global user.name 'github-actions[bot]'
          git config --global user.email 'github-actions[bot]@users.noreply.github.com'
          PATH=$PWD/build/release/bin:$PATH
          git worktree add --detach build/history
          cd build/history
          git switch bench-history || git switch --orphan bench-history
          # A runner's host name changes with each job. Its processor is what results depend on.
          machine=$(lscpu | sed -n 's/^Model name: *//p')
          pipespec bench history add history.jsonl ../results.json --commit "$GITHUB_SHA" --machine "$machine"
          git add history.jsonl
          git commit -m "Record $GITHUB_SHA"
          git push origin bench-history
          pipespec bench history page history.jsonl --html ../history.html
      - uses: actions/upload-artifact@v4
        with:
          name: benchmark-history
          path: build/history.html
