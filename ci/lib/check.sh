# What the scripts in ci/checks and ci/slow share. Sourcing it goes to the checkout's root, `$root`, makes the folder
# `$scratch`, puts Clang's tools on PATH, and ends the script at the first command that fails. Background jobs are
# killed when the script ends.
# shellcheck shell=bash disable=SC2034
set -Eeuo pipefail
check=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
root=$PWD
scratch=$(mktemp -d)
if clang_folder=$(ci/lib/find-clang); then PATH=$clang_folder:$PATH; fi
stdout=$scratch/stdout
stderr=$scratch/stderr
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true; rm -rf "$scratch"' EXIT
trap '((BASH_SUBSHELL > 0)) || echo "${check#"$root"/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

# fail MESSAGE
fail() {
  echo "${check#"$root"/}:${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

# skipped WHAT_AND_WHY
# ci/test repeats these lines at its end.
skipped() { echo "SKIPPED: ${check#"$root"/}: $*" | tee -a "${PIPESPEC_SKIPPED_LOG:-/dev/null}"; }

# expect STATUS PATTERN COMMAND...
# The command exits with just that status, and prints a line that matches the extended regular expression.
# What it printed stays in the files `$stdout` and `$stderr`.
expect() {
  local status=0
  "${@:3}" >"$stdout" 2>"$stderr" || status=$?
  [[ $status == "$1" ]] && grep -aEq -- "$2" "$stdout" "$stderr" && return 0
  tail -qn 40 "$stdout" "$stderr" | cut -c -200 >&2
  fail "expected status $1 and /$2/, but got status $status from: ${*:3}"
}

# eventually COMMAND...
# The command succeeds within a minute.
eventually() {
  local end=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < end)) || fail "never true: $*"
    sleep 0.05
  done
}

# await PATTERN FILE
await() { eventually grep -aEqs -- "$1" "$2"; }

# quietly COMMAND...
# The command succeeds. What it printed stays in `$stdout`.
quietly() { "$@" >"$stdout" 2>&1 || fail "$* failed: $(tail -n 60 "$stdout")"; }

# code_block PAGE LINE
# Prints the Markdown block whose opening fence is on that line.
code_block() { sed -n "$(($2 + 1)),\${/^\`\`\`/q;p}" "$1"; }

# holds JQ_CONDITION FILE
holds() { jq -e "$1" "$2" >/dev/null || fail "not true of $2: $1"; }
