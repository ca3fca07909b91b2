#!/usr/bin/env bash
# Fuzzes the readers of dumps, .npy and CSV files, and the decoders of raw pages and compressed files, under ASan and UBSan.
# Needs clang and its libFuzzer.
# usage: run.sh BUILD [SECONDS for each, default 5]. The fuzzers, their corpus and what they find go to BUILD/fuzz.
folder=$(realpath -m "${1:?usage: run.sh BUILD [SECONDS]}/fuzz")
seconds=${2:-5}
source "$(dirname "$0")/../../../scripts/common.sh"

configure "$folder" -S test/interface/fuzz -DCMAKE_CXX_COMPILER=clang++ --log-level=WARNING
cmake --build "$folder"

# fuzz NAME SEED...
fuzz() {
  local corpus=$folder/$1-corpus log=$folder/$1.log
  mkdir -p "$corpus"
  (($# == 1)) || cp "${@:2}" "$corpus"
  if ! "$folder/$1" "$corpus" -seed=1 -max_total_time="$seconds" -malloc_limit_mb=64 -timeout=20 -artifact_prefix="$folder/" 2>"$log"; then
    tail -n 60 "$log"
    exit 1
  fi
  echo "$1: $(tail -n 1 "$log")"
}

fuzz DumpFuzzer test/interface/data/*/*.dump
fuzz NpyFuzzer test/interface/data/*/*.npy
fuzz CsvFuzzer test/interface/fuzz/*.csv
fuzz PageFuzzer
fuzz ArchiveFuzzer test/program/data/*.gtpc
fuzz TransformFuzzer
