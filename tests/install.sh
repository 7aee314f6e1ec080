#!/usr/bin/env bash
# Installs the last commit from a wheel and from a git URL, and translates a file outside the
# checkout with each. Usage: install.sh PYTHON SAMPLE. Dependencies are borrowed from PYTHON.
set -euo pipefail

checkout=$PWD
python=$checkout/$1
sample=$checkout/$2
site_packages='import sysconfig; print(sysconfig.get_path("purelib"))'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

install_and_translate() {
    local venv=$work/$1 requirement=$2
    "$python" -m venv --without-pip "$venv"
    "$python" -m pip --python "$venv/bin/python" install --quiet --no-deps "$requirement"
    local site
    site=$("$venv/bin/python" -c "$site_packages")
    # Python reads no .pth file in a borrowed folder, so the editable install stays out of sight.
    "$python" -c "$site_packages" >"$site/dependencies.pth"

    git -C "$checkout" ls-tree -r --name-only HEAD sst | while read -r file; do
        test -f "$site/$file" || { echo "$1: $file was not installed" >&2; exit 1; }
    done
    "$venv/bin/sst" translate "$sample" --from en --to de | tee "$1.txt"
    grep -qi '^\[en\] .*schools' "$1.txt"
    grep -q '^\[de\] .*Schulen' "$1.txt"
    echo "$1: ok"
}

git clone --quiet "$checkout" clone
"$python" -m pip wheel --quiet --no-deps --wheel-dir wheels ./clone
install_and_translate wheel wheels/*.whl
install_and_translate git "git+file://$checkout"
