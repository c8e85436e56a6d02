#!/bin/sh
# Installs conda-forge packages into PREFIX, leaving alone those already there.
# A package is NAME or NAME=VERSION; its programs land in PREFIX/bin.
set -eu

if [ $# -lt 2 ]; then
	echo "usage: $0 PREFIX PACKAGE..." >&2
	exit 2
fi

# micromamba may take a relative prefix for the name of an environment.
case $1 in
/*) prefix=$1 ;;
*) prefix=$PWD/$1 ;;
esac
shift

# Each installed package leaves a record called NAME-VERSION-BUILD.json.
installed() {
	case $1 in
	*=*) record="${1%%=*}-${1#*=}([.][^-]+)?" ;;
	*) record="$1-[^-]+" ;;
	esac
	printf '%s\n' "$prefix"/conda-meta/*.json | grep -Eq "/$record-[^-/]+[.]json\$"
}

missing=
for package; do
	installed "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! command -v micromamba >/dev/null; then
	echo "$0: micromamba is needed to install$missing. Put it on PATH and try again." >&2
	exit 1
fi

action=create
[ ! -d "$prefix/conda-meta" ] || action=install
exec micromamba "$action" --yes --quiet --prefix "$prefix" --channel conda-forge "$@"
