#!/bin/sh
# Builds release archives in dist/. A target is OS-ARCH for a pure-Go binary, or
# "openblas" for a static one for this Linux machine's architecture.
set -eu

[ $# -gt 0 ] || set -- openblas linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
version=$(git describe --tags --always --dirty 2>/dev/null || echo devel)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist "$stage/completions"

CGO_ENABLED=0 go build -trimpath -o "$stage/lowrank" ./cmd/lowrank
for shell in bash zsh fish powershell; do
	"$stage/lowrank" completion $shell >"$stage/completions/lowrank.$shell"
done

# Prints the licences of Go and of the modules that are linked in with the given tags.
licences() {
	{
		echo "Go $(go env GOROOT)"
		go list -tags "$1" -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/lowrank
	} | sort -u | while read -r module folder; do
		printf '\n==== %s\n\n' "$module"
		find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) -exec cat {} +
	done
}

for target; do
	if [ "$target" = openblas ]; then
		scripts/packages.sh gfortran
		export GOOS=linux GOARCH="$(go env GOHOSTARCH)" CGO_ENABLED=1
		name=lowrank-$version-$GOOS-$GOARCH-openblas tags=openblas,static,netgo,osusergo
	else
		export GOOS="${target%-*}" GOARCH="${target#*-}" CGO_ENABLED=0
		name=lowrank-$version-$target tags=
	fi
	folder=$stage/$name
	go build -trimpath -ldflags "-s -w -X main.release=$version" -tags "$tags" -o "$folder/" ./cmd/lowrank
	cp -r LICENSE README.md "$stage/completions" "$folder"
	licences "$tags" >"$folder/THIRD-PARTY.txt"
	if [ "$target" = openblas ]; then
		for library in libopenblas-dev libgfortran5 libc6-dev; do
			printf '\n==== %s\n\n' $library
			cat /usr/share/doc/$library/copyright
		done >>"$folder/THIRD-PARTY.txt"
	fi
	if [ "$GOOS" = windows ]; then
		scripts/packages.sh zip
		archive=$name.zip
		(cd "$stage" && zip -qr "$archive" "$name")
	else
		archive=$name.tar.gz
		tar -czf "$stage/$archive" -C "$stage" --owner=0 --group=0 "$name"
	fi
	mv "$stage/$archive" dist
	echo "dist/$archive"
done
(cd dist && sha256sum lowrank-* >SHA256SUMS)
