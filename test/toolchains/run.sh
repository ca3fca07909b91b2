#!/usr/bin/env bash
# Builds the program with other compilers and libraries, and checks that it writes the same tracks as BUILD, a finished build folder.
# usage: run.sh BUILD [SET...]. The sets: old new arm (default: all). old and new need `micromamba`, and arm needs Debian 12.
build=$(realpath "${1:?usage: run.sh BUILD [old] [new] [arm]}")
shift
source "$(dirname "$0")/../../scripts/common.sh"
work=$build/toolchains
mkdir -p "$work"

# Each set_ function fills the folder $tools, and sets these: the CMake options, the CPU plugin, and what starts a program.
options=() plugin='' launcher=()

from_conda_forge() {
  [[ -d $tools/conda-meta ]] || micromamba create --quiet -y -p "$tools" --override-channels -c conda-forge xxhash "$@"
  cp /usr/include/csv.h "$tools/include" # conda-forge has no libcsv
  cp "$(cc -print-file-name=libcsv.so)" "$tools/lib"
  options=(-DCMAKE_C_COMPILER="$tools/bin/x86_64-conda-linux-gnu-gcc" -DCMAKE_CXX_COMPILER="$tools/bin/x86_64-conda-linux-gnu-g++"
    -DCMAKE_PREFIX_PATH="$tools" -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$(dirname "$(cc -print-file-name=libcsv.so)")")
  plugin=avx2 launcher=(env)
  grep -qw avx2 /proc/cpuinfo || plugin=baseline
}

# What AlmaLinux 9 and Ubuntu 22.04 have.
set_old() { from_conda_forge gxx_linux-64=11 fmt=8 nlohmann_json=3.10 cli11=2.3; }
set_new() { from_conda_forge gxx_linux-64=15 fmt=12 nlohmann_json=3.12 cli11=2.7; }

# The libraries for ARM are only unpacked, so that the machine's packages keep their one architecture.
set_arm() {
  install_packages g++-aarch64-linux-gnu qemu-user
  if [[ ! -d $tools/usr ]]; then
    local package apt=(apt-get -qq -o Acquire::Retries=3 -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
      -o Dir::State::Lists="$tools/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$tools")
    mkdir -p "$tools/lists/partial"
    "${apt[@]}" update
    (cd "$tools" && "${apt[@]}" download libcli11-dev libcsv{3,-dev} libfmt{9,-dev} libxxhash{0,-dev} nlohmann-json3-dev)
    for package in "$tools"/*.deb; do
      dpkg-deb --extract "$package" "$tools"
    done
  fi
  options=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_PREFIX_PATH="$tools/usr")
  plugin=neon launcher=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
}

# To save time, only the plugin is optimised.
build_in() {
  local common=("${options[@]}" -DGPUTPC_{TESTS,CUDA,HIP,OPENCL,MPI,CPU_BASELINE,CPU_AVX2,CPU_AVX512,CPU_NEON}=OFF)
  configure "$1/program" "${common[@]}" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 >/dev/null
  configure "$1/plugin" "${common[@]}" -DGPUTPC_CPU_${plugin^^}=ON >/dev/null
  cmake --build "$1/program" --target gputpc
  cmake --build "$1/plugin" --target gputpc_plugins
}

# reconstruct OUTPUT PROGRAM...
reconstruct() {
  rm -rf "$1"
  "${@:2}" run "$work"/frames/* -c --omp 2 --output "$1/found"
  "${@:2}" run "$work/frames/triggered" -c --omp 2 --refit trackparcov --output "$1/refitted"
}

rm -rf "$work/frames"
"$build/bin/gputpc" simulate tiny "$work/frames/triggered" dNdEta=20
"$build/bin/gputpc" simulate pp "$work/frames/continuous" us=40 kHz=100 sectors=6 distortion=1 dead=1
"$build/bin/gputpc" simulate tiny "$work/frames/pages" dNdEta=3 pages=4
reconstruct "$work/expected" "$build/bin/gputpc"

(($#)) || set -- old new arm
for name in "$@"; do
  SECONDS=0 tools=$work/$name/tools
  "set_$name"
  build_in "$work/$name"
  GPUTPC_CPU_VARIANT=$plugin GPUTPC_PLUGIN_PATH=$work/$name/plugin/lib/gputpc \
    reconstruct "$work/$name/result" "${launcher[@]}" "$work/$name/program/bin/gputpc"
  for file in {found/triggered,found/continuous,found/pages,refitted/triggered}/{tracks,hits}.npy found/pages/clusters.dump; do
    cmp "$work/expected/$file" "$work/$name/result/$file"
  done
  echo "$name: the same tracks, after $SECONDS s"
done
