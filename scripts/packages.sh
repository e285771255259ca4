#!/bin/sh
# Installs those of the given Debian packages that are missing, or says how to and fails.
set -eu

missing=
for package; do
	dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
echo "installing$missing" >&2
# shellcheck disable=SC2086 # a word for each package
if ! { $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null; }; then
	echo "Could not install them. On Debian or Ubuntu, run: sudo apt-get install$missing" >&2
	exit 1
fi
