#!/usr/bin/env bash
# Builds the fuzzers for ClusterFuzzLite or OSS-Fuzz, with their CC, CXX, CFLAGS, CXXFLAGS and LIB_FUZZING_ENGINE.
# Run it from the repository's root. It writes to OUT, and builds in WORK.
set -euo pipefail

build=${WORK:-build}/oss-fuzz
cmake --fresh -S . -B "$build" -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=12 \
  -DPIPESPEC_FUZZING_ENGINE="${LIB_FUZZING_ENGINE:?}"
cmake --build "$build" --target fuzzers --parallel "$(nproc)"

mkdir -p "${OUT:?}"
out=$(realpath "$OUT")
targets=$("$build/bin/pipespec-fuzz-tool" targets)
while read -r target max_size dictionary; do
  # The program takes its target from its file name.
  cp "$build/bin/pipespec-fuzzer" "$out/$target"
  printf '[libfuzzer]\nmax_len = %d\n' "$max_size" >"$out/$target.options"
  [[ -z $dictionary ]] || cp "fuzzers/dictionaries/$dictionary.dict" "$out/$target.dict"
  (cd corpus && cmake -E tar cf "$out/${target}_seed_corpus.zip" --format=zip -- */"$target")
done <<<"$targets"
