#!/bin/sh
# Runs "go test" with the given arguments for arm64, under qemu. With "openblas" first, the tests
# are linked statically against Debian's arm64 OpenBLAS, which is unpacked into the cache.
set -eu

scripts/packages.sh qemu-user
export GOOS=linux GOARCH=arm64 CGO_ENABLED=0
tags=

if [ "${1-}" = openblas ]; then
	shift
	scripts/packages.sh gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	root=${XDG_CACHE_HOME:-$HOME/.cache}/lowrank/arm64
	if [ ! -d "$root/usr" ]; then
		# Package lists of its own leave the machine's architectures as they are.
		mkdir -p "$root/lists/partial"
		options="-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists=$root/lists -o Dir::State::status=/dev/null -o Dir::Cache=$root"
		# shellcheck disable=SC2086 # a word for each option
		(cd "$root" && apt-get $options update && apt-get $options download libopenblas-pthread-dev libgfortran-12-dev)
		for package in "$root"/*.deb; do dpkg-deb --extract "$package" "$root"; done
	fi
	export CGO_ENABLED=1 CC=aarch64-linux-gnu-gcc
	export CGO_LDFLAGS="-L$root/usr/lib/aarch64-linux-gnu/openblas-pthread -L$root/usr/lib/gcc/aarch64-linux-gnu/12"
	tags=openblas,static,netgo,osusergo
fi

exec go test -vet=off -tags "$tags" -exec qemu-aarch64 -timeout 2h "$@"
