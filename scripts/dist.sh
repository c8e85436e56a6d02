#!/usr/bin/env bash
# Usage: dist.sh VERSION OS/ARCH...   Writes an archive for each into dist/, with their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
shift
export CGO_ENABLED=0

# The licences of the modules and npm packages that go into the binary ask to travel with it.
licences() {
  echo "Skyledger holds the following, unchanged. The source of each Go module is published under its name and version."
  printf '\n==== Go and its standard library\n\n'
  cat "$(go env GOROOT)/LICENSE"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/skyledger | sort -u |
    while read -r module dir; do
      printf '\n==== %s\n\n' "$module"
      find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
    done
  printf '\n==== Swagger UI, in github.com/swaggo/files\n\nBy SmartBear Software, under the Apache License 2.0. See LICENSE for its text.\n'
  printf '\n==== The coasts on the map\n\nFrom Natural Earth, which is in the public domain, by way of world-atlas:\n\n'
  cat console/node_modules/world-atlas/LICENSE
  printf '\n==== The web console\n\n'
  gzip -dc console/bundle/dist/licences.txt.gz
}

rm -rf dist
for target; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name=skyledger-$version-$GOOS-$GOARCH
  mkdir -p "dist/$name/deploy"
  go build -trimpath -pgo "${PGO:-cmd/skyledger/ingest.pgo}" -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/skyledger
  licences >"dist/$name/THIRD-PARTY.txt"
  cp -R README*.md CHANGELOG.md CONTRIBUTING.md LICENSE docs "dist/$name/"
  cp -R deploy/skyledger.service deploy/monitoring "dist/$name/deploy/"
  if [ "$GOOS" = windows ]; then
    (cd dist && zip -qr "$name.zip" "$name")
  else
    tar -C dist -czf "dist/$name.tar.gz" "$name"
  fi
  rm -r "dist/${name:?}"
done
(cd dist && shasum -a 256 skyledger-* >SHA256SUMS)
