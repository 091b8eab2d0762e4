# Part of ci/fuzz: finds a failure's cause, and minimises and reports the first input of each cause.
# shellcheck shell=bash disable=SC2154

# try TARGET INPUT LOG [FLAG...]
# Succeeds if the input fails.
try() { ! "${fuzzer[@]}" --target="$1" "${limits[@]}" "${@:4}" --explain "$2" >"$3" 2>&1; }

# minimise TARGET FOLDER CAUSE FLAG...
# Replaces FOLDER/input and FOLDER/log with those of a smaller input, if that has the same cause.
minimise() {
  if ASAN_OPTIONS=${ASAN_OPTIONS:-}:symbolize=0:max_allocation_size_mb=1024 UBSAN_OPTIONS=$UBSAN_OPTIONS:symbolize=0 \
    "${fuzzer[@]}" --target="$1" "${@:4}" --minimise="$2/input" >/dev/null 2>&1 &&
    try "$1" "$2/input.min" "$2/log.min" "${@:4}" && [[ $("$tool" cause "$1" "$2/log.min") == "$3" ]]; then
    mv "$2/input.min" "$2/input"
    mv "$2/log.min" "$2/log"
  fi
}

# earlier_input TARGET INPUT LOG FLAG...
# For a subject that keeps something from one call to the next: prints an input of the corpus after which INPUT fails.
earlier_input() {
  local files=("$out/corpus/$1"/*) file pairs status failed _
  for _ in {1..5}; do
    pairs=()
    for file in "${files[@]:0:2000}"; do pairs+=("$file" "$2"); done
    status=0
    ((${#pairs[@]} == 0)) || timeout 20 "${fuzzer[@]}" --target="$1" "${limits[@]}" "${@:4}" "${pairs[@]}" >"$3" 2>&1 || status=$?
    ((status != 0 && status != 124)) || return 0
    failed=$((($(grep -ac '^Running: ' "$3") - 1) / 2))
    try "$@" "${files[failed]}" && (($(grep -ac '^Running: ' "$3") == 2)) && { echo "${files[failed]}"; return; }
    files=("${files[@]:failed + 1}")
  done
}

# case_alone TARGET INPUT LOG FLAG...
# Prints the case of a subject that fails by itself, and leaves that run's log. A leak shows only after the last case.
case_alone() {
  local id
  for id in $("$tool" cases "$3"); do
    try "$1" "$2" "$3.alone" "${@:4}" "--only-case=$id" && { mv "$3.alone" "$3"; echo "$id"; return; }
  done
}

# triage TARGET INPUT LOG FLAG...
# Sets `rule`, `case_id` and `site` to the failure's cause.
triage() {
  local target=$1 input=$2 log=$3 note="" earlier="" alone="" flags work cause name
  if try "$target" "$input" "$log.again" "${@:4}"; then
    log=$log.again
    grep -aq '^SUMMARY: libFuzzer: timeout' "$log" || alone=$(case_alone "$target" "$input" "$log" "${@:4}")
  elif earlier=$(earlier_input "$target" "$input" "$log.pair" "${@:4}") && [[ -n $earlier ]]; then
    log=$log.pair note=" (only after an earlier input)"
  else
    note=" (it did not fail again, by itself or after another input)"
    grep '^CASE: ' "$log.again" >>"$log" || true
  fi
  cause=$("$tool" cause "$target" "$log")
  read -r rule case_id site <<<"$cause"
  if [[ -n $known ]] && "$tool" known "$known" "$rule" "$case_id"; then
    echo "$rule $case_id" >>"$scratch/known"
    return
  fi

  # A crash in our own code is one cause, whichever target reaches it. A subject's is one for each kind of packet.
  name=$case_id-${site:-$rule}
  if [[ $case_id == "$target/"* ]]; then
    [[ $rule == survival.subject-returns ]] && name=${site:-$case_id}
    work=$name
  else
    work="${case_id%%/*} ${site:-$rule $("$tool" gist "$log")}"
    [[ $site == timeout* ]] && alone=$case_id
  fi
  name=$(tr -cs 'A-Za-z0-9_.+\n' - <<<"${name:0:200}")
  work=$scratch/causes/$(sha1sum <<<"$work" | cut -c -40)
  echo "  known: $rule $case_id" >>"$work.known"
  mkdir "$work" 2>/dev/null || return 0
  cp "$input" "$work/input"
  cp "$log" "$work/log"
  flags=(${alone:+"--only-case=$alone"})
  grep -vxF "$rule $case_id" "$scratch/found" >"$work/others" || true
  [[ -n $note || $site == timeout* ]] || minimise "$target" "$work" "$cause" "${flags[@]}" "--known-failures=$work/others"

  mkdir -p "$out/failures/$target" "$out/logs"
  cp "$work/input" "$out/failures/$target/$name"
  cp "$work/log" "$out/logs/$name.log"
  [[ $site == timeout* || $site == out-of-memory* ]] && flags+=("${limits[@]:0:3}")
  if [[ -n $earlier ]]; then
    flags+=("$out/failures/$target/$name.earlier")
    cp "$earlier" "${flags[-1]}"
  fi
  {
    echo "FAIL $case_id: ${site:-$rule}$note"
    "$tool" excerpt "$work/log" | LC_ALL=C tr -c '\n[:print:]' '?' | cut -c -320 | sed 's/^ */  /'
    echo "  log:   $out/logs/$name.log"
    echo "  known: $rule $case_id"
    echo "  again:$(printf ' %q' "${fuzzer[@]}" "--target=$target" "${flags[@]}" "$out/failures/$target/$name")"
  } >"$work/report"
  cat "$work/report"
}
