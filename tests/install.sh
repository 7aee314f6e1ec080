#!/usr/bin/env bash
# Installs the last commit with no extra, from a wheel and from a git URL, each in a new environment
# outside the checkout. Each must be small, hold no PyTorch, and translate a file; the first serves.
# Usage: install.sh PYTHON SAMPLE SPEAKER_MODELS, with paths inside the checkout.
set -euo pipefail

most_mb=650
checkout=$PWD
python=$checkout/$1
sample=$checkout/$2
speaker_models=$checkout/$3
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

fail() {
    echo "$*" >&2
    exit 1
}

check_install() {
    local name=$1 requirement=$2 venv=$work/$1 site size_mb
    "$python" -m venv "$venv"
    "$venv/bin/pip" install --quiet --constraint clone/constraints.txt "$requirement"
    site=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

    git -C clone ls-files sst | while read -r file; do
        test -f "$site/$file" || fail "$name: $file was not installed"
    done
    "$venv/bin/pip" freeze >"$name.packages"
    if grep -iE '^(torch|transformers|ctranslate2|triton|nvidia|cuda)' "$name.packages"; then
        fail "$name: the default install must not bring those packages"
    fi
    size_mb=$(du -s --block-size=1MB "$venv" | cut -f1)
    ((size_mb <= most_mb)) || fail "$name: $size_mb MB is over the limit of $most_mb"

    "$venv/bin/sst" translate "$sample" --from en --to de --format jsonl \
        --speakers --speaker-models "$speaker_models" >"$name.jsonl"
    for expected in schools Schulen Speaker01 '"cue"'; do
        grep -q "$expected" "$name.jsonl" || fail "$name: no event has $expected"
    done
    echo "$name: ok, $size_mb MB"
}

check_server() {
    local port
    port=$("$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    "$work/$1/bin/sst" serve --port "$port" --data data &
    server=$!
    for _ in {1..300}; do
        kill -0 "$server" || { server= && fail "$1: the server stopped"; }
        if "$python" -c 'import httpx, sys; httpx.get(sys.argv[1], trust_env=False).raise_for_status()' \
            "http://127.0.0.1:$port/healthz" 2>/dev/null; then
            kill "$server"
            wait "$server" || true
            server=
            echo "$1: serves"
            return
        fi
        sleep 1
    done
    fail "$1: the server never became ready"
}

git clone --quiet "$checkout" clone
"$python" -m pip wheel --quiet --no-deps --wheel-dir wheels ./clone
check_install wheel wheels/*.whl
check_server wheel
check_install git "git+file://$work/clone"
