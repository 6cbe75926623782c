# Sourced by setup.sh. Puts a Redis server where Sabot looks for one, without root and without a system service.
# shellcheck shell=bash

REDIS_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/sabot/redis

has_redis() {
  local program
  for program in redis-server valkey-server "$REDIS_HOME/bin/redis-server" "$REDIS_HOME/bin/valkey-server"; do
    "$program" --version 2>/dev/null | grep -Eq 'v=([7-9]|[1-9][0-9])\.' && return
  done
  return 1
}

from_conda_forge() {
  local tool
  for tool in micromamba mamba conda; do
    have "$tool" || continue
    say "installing valkey-server from conda-forge into $REDIS_HOME, with $tool"
    rm -rf "$REDIS_HOME"
    "$tool" create --quiet --yes --prefix "$REDIS_HOME" --override-channels --channel conda-forge \
      valkey-server >&2 && has_redis && return
  done
  return 1
}

from_apt() {
  have apt-get && have dpkg-deb || return 1
  say "unpacking the distribution's redis-server into $REDIS_HOME, with apt-get download"
  rm -rf "$REDIS_HOME"
  mkdir -p "$REDIS_HOME/apt/lists/partial" "$REDIS_HOME/bin"
  (
    cd "$REDIS_HOME/apt" || exit 1
    apt() { apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)" "$@"; }
    apt update 2>/dev/null
    missing=$(apt --simulate install --no-install-recommends redis-server | awk '/^Inst /{print $2}')
    # shellcheck disable=SC2086
    apt download redis-server redis-tools $missing || exit 1
    for package in ./*.deb; do dpkg-deb --extract "$package" ../root || exit 1; done
  ) >&2 || return 1
  rm -rf "$REDIS_HOME/apt"
  cat >"$REDIS_HOME/bin/redis-server" <<'WRAPPER'
#!/bin/sh
root=$(dirname "$0")/../root
for folder in "$root"/usr/lib/*-linux-* "$root"/lib/*-linux-*; do
  LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
export LD_LIBRARY_PATH
exec "$root/usr/bin/redis-server" "$@"
WRAPPER
  chmod +x "$REDIS_HOME/bin/redis-server"
  has_redis
}

from_homebrew() {
  have brew || return 1
  say "installing valkey with Homebrew"
  brew install --quiet valkey >&2 && has_redis
}

get_redis() {
  has_redis && return
  say "found no Redis 7 or later, and no Valkey"
  from_conda_forge || from_apt || from_homebrew && return
  if have dnf; then fail "could not get one. As root, run: dnf install valkey"; fi
  if have apk; then fail "could not get one. As root, run: apk add valkey"; fi
  if have apt-get; then fail "could not get one. If your release has Redis 7, run as root: apt-get install redis-server"; fi
  fail "could not get one. Install Homebrew or micromamba and run this again, or put redis-server on the PATH."
}
