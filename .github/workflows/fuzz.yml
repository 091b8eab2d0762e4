# A short run on each change, from the corpus that the nightly run last kept.
name: Fuzz

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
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
      - run: ci/fuzz --seconds 300
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-failures
          path: |
            build/fuzzing/own/failures
            build/fuzzing/own/logs
