#!/usr/bin/env bash
# Usage: dist.sh VERSION OS/ARCH...   Writes an archive for each into dist/, with their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
shift
export CGO_ENABLED=0

# The licences of the modules and npm packages that go into the binary ask to travel with it.
licences() {
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/skyledger | sort -u |
    while read -r module dir; do
      printf '\n==== %s\n\n' "$module"
      find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
    done
  printf '\n==== The web console\n\n'
  gzip -dc readapi/console/bundle/dist/licences.txt.gz
}

rm -rf dist
for target; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name=skyledger-$version-$GOOS-$GOARCH
  mkdir -p "dist/$name/deploy"
  go build -trimpath -pgo cmd/skyledger/ingest.pgo -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/skyledger
  licences >"dist/$name/THIRD-PARTY.txt"
  cp -R README.md CHANGELOG.md LICENSE docs "dist/$name/"
  cp deploy/skyledger.service "dist/$name/deploy/"
  if [ "$GOOS" = windows ]; then
    (cd dist && zip -qr "$name.zip" "$name")
  else
    tar -C dist -czf "dist/$name.tar.gz" "$name"
  fi
  rm -r "dist/${name:?}"
done
(cd dist && shasum -a 256 skyledger-* >SHA256SUMS)
