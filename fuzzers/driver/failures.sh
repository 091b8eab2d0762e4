# Part of ci/fuzz: finds a failure's cause, and minimises and reports the first input of each cause.
# shellcheck shell=bash disable=SC2154

# cause_in TARGET LOG
# Prints the rule, the case and, for a crash, its kind and the first function that is not the runtime's.
cause_in() {
  awk -v target="$1" '
    /^CASE: / { id = $2 }
    /^FAILURE: / && !rule { rule = $2; id = $3; crash = ($2 == "survival.subject-in-bounds"); if (!crash) exit }
    /^ +#[0-9]+ 0x/ && !site {
      frame = $0
      sub(/^ +#[0-9]+ 0x[0-9a-f]+ +(in )?/, "", frame)
      gsub(/\(anonymous namespace\)::/, "", frame)
      if (frame ~ /^(__|fuzzer::|operator |(void |bool )?std::)|\/(libc|libstdc\+\+|libgcc_s|libc\+\+(abi)?)\.so|\/include\/c\+\+\//) next
      if (frame ~ /^(mem|str)[a-z]* |^(malloc|calloc|realloc|free|abort|raise|pause) |explain_fault| (\.\/)?(nptl|signal|stdlib|string|assert)\//) next
      if (frame ~ /^\(/) { sub(/\).*/, "", frame); sub(/.*\//, "", frame) } else { sub(/ *(\(| \/).*/, "", frame); sub(/<.*>/, "", frame); sub(/.* /, "", frame) }
      site = frame
    }
    /^SUMMARY: / && !kind { kind = $3 ~ /^[0-9]+$/ ? "leak" : $3 == "deadly" ? "abort" : $3 == "fuzz" ? "exit" : $3 }
    END {
      if (rule && !crash) { print rule, id; exit }
      if (!rule) rule = id && kind ~ /buffer-(over|under)flow/ ? "survival.subject-in-bounds" : "survival.subject-returns"
      where = (kind ? kind : "death") (site ? "-in-" site : "")
      gsub(/[^-A-Za-z0-9_.:+]/, "_", where)
      print rule, (id ? id : target "/" where), where
    }' "$2"
}

# try TARGET INPUT LOG [FLAG...]
# Succeeds if the input fails.
try() { ! "${fuzzer[@]}" --target="$1" "${limits[@]}" "${@:4}" --explain "$2" >"$3" 2>&1; }

# minimise TARGET FOLDER CAUSE FLAG...
# Replaces FOLDER/input and FOLDER/log with those of a smaller input, if that has the same cause.
minimise() {
  if ASAN_OPTIONS=${ASAN_OPTIONS:-}:symbolize=0:max_allocation_size_mb=1024 UBSAN_OPTIONS=$UBSAN_OPTIONS:symbolize=0 \
    "${fuzzer[@]}" --target="$1" "${@:4}" --minimise="$2/input" >/dev/null 2>&1 &&
    try "$1" "$2/input.min" "$2/log.min" "${@:4}" && [[ $(cause_in "$1" "$2/log.min") == "$3" ]]; then
    mv "$2/input.min" "$2/input"
    mv "$2/log.min" "$2/log"
  fi
}

# The oracle's message, or the top of the sanitizer's.
excerpt_of() {
  awk '/^FAILURE: / { shown = 1; next } /^(==[0-9]*==|AddressSanitizer:)/ && shown { exit } shown && NF' "$1" | head -n 6 | grep . ||
    grep -E 'ERROR: |runtime error: |Assertion|what\(\)|^ +#[0-9]+ .* /[^ ]+:[0-9]+' "$1" | grep -v /include/c++/ |
    head -n 4 || true
}

# triage TARGET INPUT LOG FLAG...
# Sets `rule`, `case_id` and `site` to the failure's cause.
triage() {
  local target=$1 input=$2 log=$3 flags=("${@:4}") note="" work cause name
  if try "$target" "$input" "$log.again" "${flags[@]}"; then
    log=$log.again
  else
    note=" (it did not fail again by itself)"
    grep '^CASE: ' "$log.again" >>"$log" || true
  fi
  cause=$(cause_in "$target" "$log")
  read -r rule case_id site <<<"$cause"
  if [[ -n $known ]] && "$tool" known "$known" "$rule" "$case_id"; then
    echo "$rule $case_id" >>"$scratch/known"
    return
  fi

  # A crash in our own code is one cause, whichever target reaches it.
  name=$case_id-${site:-$rule}
  [[ $rule == survival.subject-returns && $case_id == "$target/"* ]] && name=${site:-$case_id}
  name=$(tr -cs 'A-Za-z0-9_.+\n' - <<<"${name:0:200}")
  work=$scratch/causes/$name
  mkdir "$work" 2>/dev/null || return 0
  cp "$input" "$work/input"
  cp "$log" "$work/log"
  [[ $case_id == "$target/"* ]] || flags=("--only-case=$case_id")
  [[ -n $site ]] || flags+=("--known-failures=$work/others")
  grep -vxF "$rule $case_id" "$scratch/found" >"$work/others" || true
  [[ -n $note || $site == timeout* ]] || minimise "$target" "$work" "$cause" "${flags[@]}"

  mkdir -p "$out/failures/$target" "$out/logs"
  cp "$work/input" "$out/failures/$target/$name"
  cp "$work/log" "$out/logs/$name.log"
  local again=("${fuzzer[@]}" "--target=$target")
  [[ $case_id == "$target/"* ]] || again+=("--only-case=$case_id")
  [[ $site == timeout* || $site == out-of-memory* ]] && again+=("${limits[@]:0:3}")
  {
    echo "FAIL $case_id${site:+: $site}$note"
    excerpt_of "$work/log" | LC_ALL=C tr -c '\n[:print:]' '?' | cut -c -160 | sed 's/^ */  /'
    echo "  log:   $out/logs/$name.log"
    echo "  known: $rule $case_id"
    echo "  again:$(printf ' %q' "${again[@]}" "$out/failures/$target/$name")"
  } >"$work/report"
  cat "$work/report"
}
