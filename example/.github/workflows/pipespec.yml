# Certifies, fuzzes and benchmarks each change. Fill in PIPESPEC_URL below.
name: pipespec

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:13
    timeout-minutes: 30
    env:
      CC: clang
      CMAKE_BUILD_TYPE: Release
      CMAKE_GENERATOR: Ninja
      # pipespec's git URL. It stands here because a fork's pull request gets no repository variables.
      PIPESPEC_URL: ""
    steps:
      - name: Install the tools
        run: |
          : "${PIPESPEC_URL:?fill it in, in .github/workflows/pipespec.yml}"
          apt-get update
          apt-get install -y --no-install-recommends git ca-certificates cmake ninja-build g++ \
            clang llvm libclang-rt-dev libbenchmark-dev valgrind libgtest-dev librapidcheck-dev \
            libfmt-dev libboost-dev nlohmann-json3-dev libcli11-dev libkainjow-mustache-dev
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        run: |
          cmake -B build -DPIPESPEC_URL="$PIPESPEC_URL"
          cmake --build build

      - if: github.event_name == 'pull_request'
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - name: Build the base's subject, to compare speeds with
        if: github.event_name == 'pull_request'
        run: |
          cmake -S base -B base/build -DPIPESPEC_URL="$PIPESPEC_URL"
          cmake --build base/build --target tiny_subject
          cmake -B build -DTINY_BASELINE="$PWD/base/build/libtiny_subject.so"

      - name: Certify, fuzz and benchmark
        run: ctest --test-dir build --output-on-failure
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: pipespec-reports
          path: |
            build/certify-*.html
            build/fuzz-codec-*/failures
            build/bench-codec.*
