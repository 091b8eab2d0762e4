# Part of ci/fuzz: keeps, merges, prunes and measures corpora.
# shellcheck shell=bash disable=SC2154

limits=(-timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=1024 -print_funcs=0)

count_of() { find "$1" -type f | wc -l; }

# adopt TARGET FOLDER...
# Copies inputs into the grown corpus, under the name that libFuzzer would give them.
adopt() {
  local folder sum file
  mkdir -p "$out/corpus/$1"
  for folder in "${@:2}"; do
    [[ -d $folder ]] || continue
    while read -r sum file; do
      [[ -e $out/corpus/$1/$sum ]] || cp "$folder/$file" "$out/corpus/$1/$sum"
    done < <(cd "$folder" && find . -type f -exec sha1sum {} +)
  done
}

# merge TARGET INTO ARGUMENT...
# Adds those inputs of the folders that cover something new. One that fails is left out.
merge() {
  mkdir -p "$2"
  "${fuzzer[@]}" --target="$1" "${limits[@]}" -max_len="${max_size[$1]}" -artifact_prefix="$scratch/" "${@:2}" \
    >"$scratch/merge.log" 2>&1 || die "cannot merge the inputs of $1: $(tail "$scratch/merge.log")"
}

# replace FOLDER WITH
replace() {
  echo "$1: $(count_of "$1") inputs, now $(count_of "$2")"
  rm -r "$1"
  mv "$2" "$1"
}

merge_all() {
  local target folder before
  for target in "${targets[@]}"; do
    adopt "$target" "$root/corpus/seeds/$target"
    before=$(count_of "$out/corpus/$target")
    for folder in "$@"; do
      [[ ! -d $folder/corpus/$target ]] || merge "$target" "$out/corpus/$target" -merge=1 "$folder/corpus/$target"
    done
    echo "$out/corpus/$target: $before inputs, now $(count_of "$out/corpus/$target")"
  done
}

prune_all() {
  local target
  for target in "${targets[@]}"; do
    [[ -d $out/corpus/$target ]] || continue
    merge "$target" "$scratch/$target" -merge=1 "$out/corpus/$target"
    replace "$out/corpus/$target" "$scratch/$target"
  done
}

# The seeds keep the fewest inputs that take every edge, without regard to how often each is taken.
update_seeds() {
  local target client mode case bin=$root/build/release/bin
  [[ -z $subject ]] || die "the seeds are made with our own subject"
  "$root/ci/setup" armnn
  "$root/ci/build" release all pipespec-fuzz-seeds
  for client in pipespec-client pipespec-armnn-client; do
    "$bin/pipespec" certify --record "$scratch/runs/$client" -- "$bin/$client" >/dev/null || (($? == 1)) || exit 2
  done
  "$bin/pipespec" certify --host --record "$scratch/runs/host" -- \
    "$bin/pipespec" host -f "$root/conformance/hosts/reference-commands.txt" >/dev/null || exit 2
  # Faults of a host and of a real process, whose rules no script in memory reaches.
  while read -r mode _ case; do
    "$bin/pipespec" certify --host --filter "$case" --record "$scratch/runs/$mode" -- "$bin/pipespec-planted-host" "$mode" >/dev/null &
  done < <(grep -E '^[a-z-]+ ' "$root/conformance/hosts/modes.txt")
  for mode in writes-under-the-lock keeps-the-lock-after-a-hang-up spins-after-a-hang-up queues-without-limit \
    leaks-a-thread-for-each-selection hoards-after-a-deactivation; do
    "$bin/pipespec" certify --filter 'survival/*-stall' --filter '*/hang-up-when-idle' --filter '*/many-selections' \
      --record "$scratch/runs/$mode" -- "$bin/pipespec-threaded-client" "$mode" prints >/dev/null &
  done
  wait
  find "$scratch/runs" "$root"/conformance/{scripts,hosts/scripts,known-failures} "$root"/corpus/recordings/*.bin -type f -size -16M \
    -exec "$bin/pipespec-fuzz-seeds" "$scratch/made" {} + || exit 2
  for target in "${targets[@]}"; do
    mkdir -p "$root/corpus/seeds/$target" "$out/corpus/$target"
    merge "$target" "$scratch/$target" -set_cover_merge=1 -use_counters=0 \
      "$scratch/made/$target" "$root/corpus/seeds/$target" "$out/corpus/$target"
    replace "$root/corpus/seeds/$target" "$scratch/$target"
  done
}

# The areas, each with its sources.
covered_areas=(
  "wire harness/wire"
  "buffer harness/buffer"
  "rules harness/rules"
  "machine harness/client/machine.cpp harness/client/machine.h harness/client/state.h"
)

report_coverage() {
  local corpus target area name sources corpora=() lines{,_missed,_share} branches{,_missed,_share}
  [[ -z $subject ]] || die "--coverage measures pipespec's own code, and takes no subject"
  for corpus in "$root/corpus/seeds" "$root/corpus/regressions" "$out/corpus"; do
    corpora+=("$scratch/corpus-${#corpora[@]}")
    mkdir "${corpora[-1]}"
    for target in "${targets[@]}"; do
      [[ ! -d $corpus/$target ]] || ln -s "$(realpath "$corpus/$target")" "${corpora[-1]}"
    done
  done
  LLVM_PROFILE_FILE=$scratch/raw "$tool" replay "${corpora[@]}" 2>"$scratch/log" || die "$(tail -n 5 "$scratch/log")"
  llvm-profdata merge "$scratch/raw" -o "$scratch/profile"
  printf '%-10s %22s %22s\n' area lines branches
  for area in "${covered_areas[@]}"; do
    read -r name area <<<"$area"
    read -ra sources <<<"$area"
    read -r _ _ _ _ _ _ _ lines lines_missed lines_share branches branches_missed branches_share < <(
      llvm-cov report "$tool" -instr-profile "$scratch/profile" "${sources[@]/#/$root/}" | grep '^TOTAL')
    printf '%-10s %7s %6d of %4d %7s %6d of %4d\n' "$name" "$lines_share" $((lines - lines_missed)) "$lines" \
      "$branches_share" $((branches - branches_missed)) "$branches"
  done
  llvm-cov show "$tool" -instr-profile "$scratch/profile" -format html -show-branches count \
    -show-instantiations=false -output-dir "$out/coverage" "$root/harness"
  echo "Each line: $out/coverage/index.html"
}
