#!/usr/bin/env bash
# Prints files as one seed, unpacked and under their names: fuzz/pack.sh FILE... > fuzz/corpus/TARGET/NAME
set -euo pipefail
for file in "$@"; do
  printf '\0FILE %s\n' "${file%.gz}"
  gzip --decompress --force --stdout < "$file"
done
