name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # Their Arm NN releases are 20.08 and 23.08.
        image: ["debian:12", "debian:13"]
    container:
      image: ${{ matrix.image }}
      # Cases run in network namespaces of their own, which takes these capabilities. --init reaps killed clients.
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$PWD" && ci/test
