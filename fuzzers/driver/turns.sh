# Part of ci/fuzz: shares the time among targets and cores, in turns.
# shellcheck shell=bash disable=SC2154

longest_turn=60
deaths_allowed=3 # in one case of a subject, in one turn

# turn WORKER TARGET SECONDS
# libFuzzer stops at the first failure, so this starts it again until the time is up.
turn() {
  local target=$2 corpus=$out/corpus/$2 end=$((SECONDS + $3)) work=$scratch/worker-$1
  local status user system input rule case_id site runs=0 cpu=0 before flags=() words=${dictionary[$2]} TIMEFORMAT='%3U %3S'
  local -A deaths=()
  mkdir -p "$work"
  before=$(count_of "$corpus")
  while ((SECONDS < end)) && [[ ! -e $scratch/stop ]]; do
    cp "$scratch/found" "$work/found"
    status=0
    {
      # A failure is run again for its report, and only then are the stacks of allocations worth their time.
      ASAN_OPTIONS=malloc_context_size=2:${ASAN_OPTIONS:-} "${fuzzer[@]}" --target="$target" --known-failures="$work/found" "${flags[@]}" "${limits[@]}" \
        -max_total_time=$((end > SECONDS ? end - SECONDS : 1)) -max_len="${max_size[$target]}" -print_final_stats=1 \
        -entropic_scale_per_exec_time=1 \
        ${words:+"-dict=$root/fuzzers/dictionaries/$words.dict"} -artifact_prefix="$work/" "$corpus" >"$work/log" 2>&1 &
      echo $! >"$work.pid"
      time wait $! || status=$?
    } 2>"$work/time"
    rm "$work.pid"
    read -r user system < <(tail -n 1 "$work/time" | tr -d .,)
    cpu=$((cpu + 10#$user + 10#$system))
    runs=$((runs + $(grep -aoP '^stat::number_of_executed_units: +\K\d+' "$work/log" || echo 0)))
    sed -n 's/^KNOWN: //p' "$work/log" | grep -vxFf "$work/found" >>"$scratch/known" || true
    [[ $status == 0 || -e $scratch/stop ]] && break

    input=$(grep -aoP 'Test unit written to \K.*' "$work/log" | tail -n 1) || true
    if [[ ! -f $input ]]; then
      echo "ci/fuzz: $target ended with status $status, and left no input:"$'\n'"$(tail -n 5 "$work/log")" >&2
      touch "$scratch/stop"
      return
    fi
    triage "$target" "$input" "$work/log" --known-failures="$work/found" "${flags[@]}"
    if [[ -z $site ]]; then
      echo "$rule $case_id" >>"$scratch/found"
      continue
    fi
    # A crash cannot be passed over, only avoided.
    rm -f "$corpus/${input##*-}"
    deaths[$case_id]=$((${deaths[$case_id]:-0} + 1))
    if ((${deaths[$case_id]} >= deaths_allowed)) || [[ $site == timeout* ]]; then flags+=("--skip-case=$case_id"); fi
  done
  echo "$runs $cpu" >>"$scratch/totals/$target"
  printf '%5d s  %-19s %9d runs, %5d inputs (%+d)\n' $((SECONDS - started)) "$target" "$runs" \
    "$(count_of "$corpus")" $(($(count_of "$corpus") - before))
}

# Worker N takes turns N, N + cores, and so on. It shares out the time that is left, so a late turn shortens the others.
work() {
  local index left
  for ((index = $1; index < turns; index += cores)); do
    [[ -e $scratch/stop ]] && break
    left=$(((turns - index + cores - 1) / cores))
    left=$(((started + seconds - SECONDS) / left))
    turn "$1" "${targets[index % ${#targets[@]}]}" $((left > 2 ? left : 2))
  done
}

warn_if_blind() {
  [[ -n $subject ]] && ! { llvm-nm -u "$subject" || true; llvm-nm -Du "$subject" || true; } 2>/dev/null |
    grep __sanitizer_cov_ >/dev/null || return 0
  cat >&2 <<END
$subject has no coverage instrumentation, so the fuzzer cannot see which of its paths an input takes.
It goes on, guided only by the kinds of packet. To find more, compile the adapter and the code behind it with
  clang -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
into a shared library, or into an archive (.a), which ci/fuzz links in.
END
}

summarise() {
  local totals runs cpu more_runs more_cpu report causes=0
  printf '\n%-19s %11s %8s %13s\n' target runs 'CPU s' 'runs / CPU s'
  for totals in "$scratch"/totals/*; do
    [[ -f $totals ]] || continue
    runs=0 cpu=0
    while read -r more_runs more_cpu; do runs=$((runs + more_runs)) cpu=$((cpu + more_cpu)); done <"$totals"
    printf '%-19s %11d %8d %13d\n' "${totals##*/}" $runs $((cpu / 1000)) $((runs * 1000 / (cpu + 1)))
  done
  sort -u "$scratch/known" | sed 's/^/known: /'
  for report in "$scratch"/causes/*/report; do
    [[ -f $report ]] || continue
    causes=$((causes + 1))
    head -n 1 "$report"
    sort -u "${report%/report}.known"
    tail -n 1 "$report"
  done
  echo "New failures: $causes. The corpus is in $out/corpus."
  ((causes == 0)) || exit 1
  [[ ! -e $scratch/stop ]] || die "stopped early, so there is no verdict"
}

fuzz_all() {
  local target worker rounds turns started
  # This runs no input. It finds a subject that does not load and a mistake in the known failures.
  "${fuzzer[@]}" --target="${targets[0]}" -help=1 >"$scratch/log" 2>&1 || die "$(cat "$scratch/log")"
  warn_if_blind
  mkdir "$scratch"/{causes,totals}
  touch "$scratch"/{found,known}
  # Earlier failures come back, so that a run passes only once they are mended.
  for target in "${targets[@]}"; do adopt "$target" "$root"/corpus/{seeds,regressions}/"$target" "$out/failures/$target"; done

  rounds=$(((seconds * cores + ${#targets[@]} * longest_turn - 1) / (${#targets[@]} * longest_turn)))
  turns=$(((rounds * ${#targets[@]} + cores - 1) / cores * cores))
  echo "Fuzzing ${#targets[@]} of the targets for $seconds s, $cores at a time"
  started=$SECONDS
  trap 'touch "$scratch/stop"; cat "$scratch"/*.pid 2>/dev/null | xargs -r kill 2>/dev/null || true' INT TERM
  for ((worker = 0; worker < cores; ++worker)); do
    { work "$worker"; touch "$scratch/done-$worker"; } &
  done
  until wait; do :; done
  for ((worker = 0; worker < cores; ++worker)); do [[ -e $scratch/done-$worker ]] || touch "$scratch/stop"; done
  summarise
}
