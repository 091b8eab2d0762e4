# Several machines fuzz for an hour. Their corpora are then merged, pruned, measured and kept for the next run.
name: Fuzz nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: fuzz-nightly

defaults:
  run:
    shell: bash

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        machine: [1, 2, 3]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v4
        with:
          path: build/fuzzing/own/corpus
          key: fuzz-corpus-${{ github.run_id }}
          restore-keys: fuzz-corpus-
      - run: ci/fuzz --seconds 3600
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: machine-${{ matrix.machine }}
          path: build/fuzzing/own
          overwrite: true

  keep:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: machine-*
          path: build/machines
      - name: Merge and prune
        run: |
          machines=(build/machines/*)
          ci/fuzz "${machines[@]/#/--merge=}"
          ci/fuzz --prune
      - uses: actions/cache/save@v4
        with:
          path: build/fuzzing/own/corpus
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - run: ci/fuzz --coverage
      - uses: actions/upload-artifact@v4
        with:
          name: fuzz-coverage
          path: build/fuzzing/own/coverage
          overwrite: true
