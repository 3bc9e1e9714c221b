# Installs the Python and Go clients into the user's cache. A file of this folder that loads it has the tag `downloads`.

CLIENTS=$(dirname "${BASH_SOURCE[0]}")/clients
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/klog

# install_python_clients: sets PYTHON to an interpreter that has them.
install_python_clients() {
  local venv
  venv=$CACHE/python-clients-$(cksum <"$CLIENTS/requirements.txt" | cut -d ' ' -f 1)
  mkdir -p "$CACHE"
  {
    flock 9
    if [[ ! -f $venv/installed ]]; then
      /usr/bin/python3 -m venv --clear "$venv"
      "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$CLIENTS/requirements.txt"
      touch "$venv/installed"
    fi
  } 9>"$venv.lock"
  # shellcheck disable=SC2034 # For the tests.
  PYTHON=$venv/bin/python
}

needed_go() {
  sed -n 's/^go //p' "$CLIENTS/go/go.mod"
}

# has_go: one that can build the clients.
has_go() {
  printf '%s\n' "go$(needed_go)" "$(go env GOVERSION 2>/dev/null)" | sort --version-sort --check=quiet
}

need_go() {
  has_go || skip "needs Go $(needed_go), which is newer than Debian 12's"
}
