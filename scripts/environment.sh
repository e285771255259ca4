#!/bin/sh
# Prints the folder of one of the project's conda-forge environments, and makes it first if need be.
set -eu

wheels='' # from PyPI, for what conda-forge lacks
case "${1:-}" in
peers) packages='scikit-learn=1.9.1 scipy faiss-cpu pandas pyarrow' ;;
gensim) packages='gensim=4.4' ;;
search) packages='python=3.13 pip scipy' wheels='tantivy onnxruntime tokenizers~=1.0 huggingface_hub' ;;
ratings) packages='python=3.11 pip scipy r-rsparse' wheels='implicit' ;;
topn) packages='python=3.13 pip scipy' wheels='sparse_dot_topn' ;;
r) packages='python=3.13 scipy r-irlba r-rspectra r-rcppml' ;;
spark) packages='python=3.11 pip scipy' wheels='pyspark~=4.1.0' ;;
linters) packages='golangci-lint=2.12.2 ruff=0.16 mypy=2.3' ;;
*)
	echo "usage: $0 peers|gensim|search|ratings|topn|r|spark|linters" >&2
	exit 2
	;;
esac

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/lowrank/$1
if ! grep -qsxF "$packages" "$prefix/packages.txt"; then
	if ! command -v micromamba >/dev/null; then
		echo "The $1 environment ($packages) comes from conda-forge and needs micromamba." >&2
		echo "Install it: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
		exit 1
	fi
	echo "installing $packages in $prefix" >&2
	rm -rf "$prefix"
	# shellcheck disable=SC2086 # a word for each package
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge $packages >&2
	# shellcheck disable=SC2086 # likewise
	[ -z "$wheels" ] || "$prefix/bin/python" -m pip install --quiet $wheels >&2
	echo "$packages" >"$prefix/packages.txt"
fi
echo "$prefix"
