# The far end of `installer.py`, which sends this to a POSIX sh on its stdin and then calls the
# functions one at a time. Each call gives one answer or exits. The client sends nothing until it
# has the answer, so it does not matter how far ahead the shell or `head` reads.

answer() {
  printf '\n%s:%s\n' mevedel-setup "$*"
}

fail() {
  answer failed "$@"
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# Whether $store is this user's own. Anyone could have made it in a shared folder.
is_ours() {
  [ -d "$store" ] && [ -O "$store" ] && [ ! -L "$store" ]
}

# is_intact PART...: whether none of their files has gone or changed since it was unpacked.
is_intact() (
  set -f
  IFS='
'
  for part; do
    cd "$store/$part" && [ -f .files ] || exit
    for file in $(cat .files); do
      [ -f "$file" ] && [ ! "$file" -nt .files ] || exit
    done
  done
) 2>/dev/null

# any_store TEST: set $store to the first folder for our files that passes.
any_store() {
  for store in "${XDG_DATA_HOME:-$HOME/.local/share}/mevedel/remote" \
    "/var/tmp/mevedel-$user_id" "/tmp/mevedel-$user_id"; do
    "$1" && return
  done
  return 1
}

is_set_up() {
  is_ours && { read -r python && read -r version && read -r parts; } <"$store/$record" &&
    [ "$("$python" -VV)" = "$version" ] && is_intact $parts
} 2>/dev/null

# Programs must run there, which they do not on a `noexec` mount.
is_usable() (
  umask 077
  probe=$store/probe-$token
  trap 'rm -f "$probe"' EXIT
  mkdir -p "$store" && is_ours && echo '#!/bin/sh' >"$probe" && chmod +x "$probe" && "$probe"
)

# begin KEY TOKEN: start what was set up under this key, or else name the platform.
begin() {
  # A prefix that stays on the client's machine has handed these on: see `environment.py`.
  for name in $MEVEDEL_PREFIX_ONLY MEVEDEL_PREFIX_ONLY; do command unset "$name"; done 2>/dev/null
  [ -t 0 ] && fail 'the command gave it a terminal. Leave out -t, and keep -i.'
  for tool in cat chmod head id mkdir mv rm touch uname; do
    has $tool || fail "it has no \`$tool\`. Install coreutils or busybox there."
  done
  record=start-$1-$(uname -m) token=$2 user_id=$(id -u)
  any_store is_set_up && start
  any_store is_usable || fail 'files cannot be written and run in ~/.local/share, /var/tmp or' \
    '/tmp. Make room in one, or set XDG_DATA_HOME there to a folder that allows both.'
  answer "$(uname -s)-$(uname -m)"
}

# receive PART SHA256 BYTES: unless the part is here, ask for its archive and unpack it.
receive() {
  if ! is_intact "$1"; then
    has tar || has python3 || fail 'it has no `tar`. Install tar and gzip there.'
    has sha256sum || has shasum || fail 'it has no `sha256sum`. Install coreutils there.'
    upload=$store/upload-$token
    trap 'rm -rf "$upload"' EXIT
    trap 'exit 1' HUP PIPE TERM
    mkdir -p "$upload/$1" || fail_to_write
    answer send
    head -c "$3" >"$upload/archive" || fail_to_write
    sum=$(if has sha256sum; then sha256sum; else shasum -a 256; fi <"$upload/archive")
    [ "${sum%% *}" = "$2" ] || fail 'the upload was damaged on its way. Try again.'
    unpack "$upload/$1" || fail_to_write
    put_in_place "$1" || fail_to_write
    rm -rf "$upload"
    trap - EXIT HUP PIPE TERM
  fi
  touch "$store/$1"
  answer here
}

fail_to_write() {
  fail "its files could not be unpacked in $store. They need up to 250 MB, with tar and gzip." \
    'Make room, or set XDG_DATA_HOME there to another folder.'
}

unpack() (
  cd "$1" || exit
  # Not every tar sees for itself that an archive is compressed.
  tar -xzof ../archive || { tar -xof ../archive || python3 -I -m tarfile -e ../archive; } 2>/dev/null ||
    exit
  [ -f .files ] || touch .files
)

# One rename makes a part visible. It fails if another client was quicker, or a damaged one is there.
put_in_place() {
  mv "$upload/$1" "$store/" 2>/dev/null || is_intact "$1" ||
    { mv "$store/$1" "$upload/damaged" && mv "$upload/$1" "$store/"; }
}

# try_own_python NAME PART...: start with a Python that the machine has, or say why none suits.
try_own_python() {
  name=$1
  shift
  parts=$* reason='it has no python3'
  # Where mevedel is installed, the first line of its script names a Python with the libraries.
  read -r line 2>/dev/null <"$(command -v mevedel || echo "$HOME/.local/bin/mevedel")" || line=
  line=${line#??}
  try_pythons "$name" python3 "${line%% *}"
}

# try_runtime WORKER LIBRARIES RUNTIME: the same with the one that the client brought.
try_runtime() {
  parts=$* reason='it holds no bin/python3'
  for runtime; do :; done
  try_pythons "$store/$runtime"/bin/python3 "$store/$runtime"/*/bin/python3
}

try_pythons() {
  for python; do
    has "$python" || continue
    if said=$("$python" -I -S "$store/${parts%% *}/start.py" check $parts 2>&1 </dev/null); then
      python=${said##*
}
      printf '%s\n' "$python" "$("$python" -VV)" "$parts" >"$store/$record.$token" &&
        mv "$store/$record.$token" "$store/$record"
      start
    fi
    reason=${said##*
}
  done
  answer "$reason"
}

start() {
  (cd "$store" && touch -c "$record" $parts) 2>/dev/null
  answer started
  exec "$python" -I -S -X utf8 "$store/${parts%% *}/start.py" serve $parts
}
