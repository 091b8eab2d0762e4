# What ci/checks/hosts and ci/slow/hosts share. Source it after check.sh.
# shellcheck shell=bash disable=SC2154,SC2034
bin=$root/build/${PIPESPEC_PRESET:-release}/bin
modes=$root/conformance/hosts/modes.txt
mapfile -t styles < <(grep -E '^[a-z-]+$' "$modes")
mapfile -t faults < <(grep -E '^[a-z-]+ ' "$modes")

if ! unshare -rn true 2>/dev/null; then
  skipped "hosts and the relay, since this machine allows no namespaces"
  exit
fi

# certify_mode MODE [FLAG...]
# Leaves the report in $scratch/MODE.json, the transcripts in $scratch/MODE, and what it printed in $scratch/MODE.log.
certify_mode() {
  "$bin/pipespec" certify --host --json "$scratch/$1.json" "${@:2}" -- "$bin/pipespec-planted-host" "$1" >"$scratch/$1.log" 2>&1
}

# passes STYLE
passes() { certify_mode "$1" || fail "the legal style $1 does not pass: $(cat "$scratch/$1.log")"; }

# breaks_only MODE RULE
breaks_only() {
  jq -e --arg rule "$2" '[.findings[].rule] | unique == [$rule]' "$scratch/$1.json" >/dev/null ||
    fail "$1 should break $2 and nothing else: $(cat "$scratch/$1.log")"
}
