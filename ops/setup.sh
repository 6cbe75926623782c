# Sourced by ops/run and ops/test. Written for bash 3.2 and BSD tools. Everything it says goes to stderr.
# shellcheck shell=bash

ROOT=$(CDPATH="" cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
VENV=$ROOT/.venv

say() { printf 'setup: %s\n' "$*" >&2; }
fail() { say "$*"; exit 2; }
have() { command -v "$1" >/dev/null 2>&1; }

find_python() {
  local candidate
  for candidate in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1; then
      printf '%s' "$candidate"
      return
    fi
  done
  fail "Sabot needs Python 3.11 or later. Install it, or name it in PYTHON."
}

# Two set-ups at once would wreck each other's environment.
with_lock() (
  lock=$ROOT/.venv.lock
  until mkdir "$lock" 2>/dev/null; do
    [ -w "$ROOT" ] || fail "cannot write to $ROOT"
    owner=$(cat "$lock/pid" 2>/dev/null || { sleep 1; cat "$lock/pid" 2>/dev/null || true; })
    if [ -n "$owner" ] && kill -0 "$owner" 2>/dev/null; then sleep 1; else rm -rf "$lock"; fi
  done
  echo $$ >"$lock/pid"
  trap 'rm -rf "$lock"' EXIT
  "$@"
)

# A virtual environment does not survive a move.
has_venv() { [ -x "$VENV/bin/python" ] && [ "$(cat "$VENV/made-in" 2>/dev/null)" = "$ROOT" ]; }
fingerprint() { cat "$ROOT/pyproject.toml" "$ROOT/ops/$1" | cksum; }
is_installed() { has_venv && [ "$(cat "$VENV/$1.done" 2>/dev/null)" = "$(fingerprint "$1")" ]; }
pip() { "$VENV/bin/python" -m pip --quiet --disable-pip-version-check "$@" >&2; }

make_venv() {
  local python
  python=$(find_python) || exit 2
  say "making a virtual environment in .venv"
  rm -rf "$VENV"
  if ! "$python" -m venv "$VENV" >/dev/null 2>&1; then
    # Debian's Python has venv but not ensurepip; the machine's own pip can fill the environment instead.
    { "$python" -m venv --clear --without-pip "$VENV" &&
      "$python" -m pip --quiet --python "$VENV/bin/python" install pip; } >/dev/null 2>&1 ||
      fail "$python cannot make a virtual environment. As root, run: apt-get install python3-venv"
  fi
  printf '%s' "$ROOT" >"$VENV/made-in"
}

install_pinned() {
  is_installed "$1" && return
  has_venv || make_venv
  say "installing the pinned packages of ops/$1"
  pip install --no-deps --requirement "$ROOT/ops/$1" || fail "pip could not install them"
  [ "$1" != requirements.txt ] || pip install --no-deps --no-build-isolation --editable "$ROOT" ||
    fail "pip could not install Sabot"
  fingerprint "$1" >"$VENV/$1.done"
}

ensure_packages() { is_installed "$1" || with_lock install_pinned "$1"; }

ensure_redis() {
  # shellcheck source=ops/get-redis.sh
  . "$ROOT/ops/get-redis.sh"
  [ -n "${SABOT_REDIS_SERVER:-}" ] || has_redis || with_lock get_redis
}

# Puts these programs on the PATH, from an environment of that name in the cache.
ensure_from_conda_forge() {
  local home=${XDG_CACHE_HOME:-$HOME/.cache}/sabot/$1
  shift
  export PATH=$PATH:$home/bin
  [ ! -x "$home/bin/$1" ] || return 0
  have micromamba || return 1
  say "installing $* from conda-forge"
  micromamba create --quiet --yes --prefix "$home" --override-channels --channel conda-forge "$@" >&2
}
