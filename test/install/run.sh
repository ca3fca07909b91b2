#!/usr/bin/env bash
# Makes each kind of install outside the checkout, and reconstructs a frame with it.
# usage: run.sh BUILD [CHECK...], where BUILD is a finished build folder. The checks: prefix release root deb fetch (default: all).
# root needs ROOT's `root` on the PATH, or `micromamba` to fetch it; fetch takes the last commit.
build=$(realpath "${1:?usage: run.sh BUILD [prefix] [release] [root] [deb] [fetch]}")
shift
source "$(dirname "$0")/../../scripts/common.sh"
checkout=$PWD
unset GPUTPC_PLUGIN_PATH LD_LIBRARY_PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 || fail "$*"$'\n'"$(tail -n 50 "$scratch/log")"
}

# expect TEXT COMMAND...: the command prints a line that starts with the text.
expect() {
  quietly "${@:2}"
  grep -q "^$1" "$scratch/log" || fail "${*:2} did not print '$1', but: $(cat "$scratch/log")"
}

# recorded KEY [RESULT]
recorded() { sed -n "s/^ *\"$1\": \([0-9]*\),/\1/p" "${2:-expected/frame}/result.json"; }

expect_same_result_from() {
  rm -rf result
  quietly "$1" run frame -c --atBeam --output result
  cmp expected/frame/tracks.npy result/frame/tracks.npy
  cmp expected/frame/hits.npy result/frame/hits.npy
  cmp expected/frame/beam.npy result/frame/beam.npy
}

# Builds the examples that an install carries, and runs them and the program.
use_install() {
  local examples=$1/share/doc/gputpc/examples library
  library=$(find "$1" -name libgputpc.so)
  if grep -rlF -e "$checkout/" -e "$build/" "$(dirname "$library")/cmake" || readelf -d "$1/bin/gputpc" "$library" | grep -F "$build/"; then
    fail "the install refers to the checkout or the build folder"
  fi
  expect_same_result_from "$1/bin/gputpc"

  rm -rf user
  quietly configure user -S "$examples/cpp" -DCMAKE_PREFIX_PATH="$1" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
  quietly cmake --build user
  expect "$summary" user/reconstruct frame
  expect "a collision at z = " user/reconstruct frame

  quietly cc -std=c99 -pedantic -Wall -Wextra -Werror -I"$1/include" "$examples/c/host.c" -o host
  expect "$summary" ./host "$library" frame
  expect "a collision at z = " ./host "$library" frame

  # Without its own plugins it must fail, or it has been using the build folder's.
  rm -r "$(dirname "$library")/gputpc"
  if ./host "$library" frame &>/dev/null; then
    fail "the install runs without its plugins"
  fi
}

install_and_move_to() {
  quietly cmake --install "$build" --prefix "$scratch/first"
  mv first "$1"
}

check_prefix() {
  install_and_move_to "moved install"
  use_install "$scratch/moved install"
}

# The programs and files of release 0.1.0 work with this install.
check_release() {
  local old=$checkout/test/release-0.1 prefix=$scratch/for-release library name found before
  install_and_move_to "$prefix"
  library=$(find "$prefix" -name libgputpc.so)
  quietly configure old-user -S "$old/examples/cpp" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
  quietly cmake --build old-user
  quietly cc -std=c99 -pedantic -Wall -Wextra -Werror -I"$prefix/include" "$old/examples/c/host.c" -o rebuilt-host
  quietly cc -std=c99 -I"$old/include" "$old/examples/c/host.c" -o old-host

  for name in triggered continuous; do
    quietly "$prefix/bin/gputpc" run "$old/files/$name" -c --dEdx 0 --output today
    found="$(recorded tracks today/$name) tracks with $(recorded hits today/$name) clusters"
    expect "$found" old-user/reconstruct "$old/files/$name"
    expect "$found" ./rebuilt-host "$library" "$old/files/$name"
    expect "$found" ./old-host "$library" "$old/files/$name"
    LD_LIBRARY_PATH=${library%/*} expect "$found" ./old-host libgputpc.so.0.1 "$old/files/$name"

    # Tracks may change from release to release, but a frame that is misread loses most of them.
    quietly "$prefix/bin/gputpc" run "$old/files/$name" -c --settings "$old/files/results/$name/result.json" --output as-before
    found=$(recorded hits as-before/$name) before=$(recorded hits "$old/files/results/$name")
    ((found * 10 > before * 9)) || fail "$name has $found clusters on tracks, and had $before"
    quietly "$prefix/bin/gputpc" compare "$old/files/results/$name" "$old/files/results/$name"
  done
}

check_root() {
  local root=(root) environment=${GPUTPC_ROOT_ENVIRONMENT:-$build/root}
  if ! command -v root >/dev/null; then
    command -v micromamba >/dev/null || fail "this check needs root or micromamba on the PATH; name the other checks to leave it out"
    [[ -x $environment/bin/root ]] || quietly micromamba create -y -p "$environment" --override-channels -c conda-forge root_base
    root=(micromamba run -p "$environment" root)
  fi
  install_and_move_to for-root
  cp -r frame second
  local library macro=for-root/share/doc/gputpc/examples/root/reconstruct.C
  library=$(find "$scratch/for-root" -name libgputpc.so)
  ROOT_INCLUDE_PATH=$scratch/for-root/include quietly "${root[@]}" -l -b -q "$macro(\"$library\", \"tracks.root\", {\"frame\", \"second\"})"
  expect "$summary" "${root[@]}" -l -b -q -e 'TFile file("tracks.root"); auto tree = file.Get<TTree>("tracks");
    printf("%lld tracks with %lld clusters\n", tree->GetEntries("frame == 1"), tree->Draw("clusters", "frame == 1", "goff")); gSystem->Exit(0);'
  expect "$(recorded hits) residuals, 1 vertex with its tracks" "${root[@]}" -l -b -q -e 'TFile file("tracks.root");
    auto tracks = file.Get<TTree>("tracks"), vertices = file.Get<TTree>("vertices");
    TString count = Form("frame == 1 && index == 0 && nTracks == %lld", tracks->GetEntries("frame == 1 && vertex == 0 && mass > 0"));
    printf("%lld residuals, %lld vertex with its tracks\n", tracks->Draw("resY", "frame == 1", "goff"), vertices->GetEntries(count));
    gSystem->Exit(0);'
}

check_deb() {
  quietly cpack --config "$build/CPackConfig.cmake" -B package
  quietly apt-get install --simulate "$scratch"/package/gputpc_*.deb
  dpkg-deb --extract package/gputpc_*.deb unpacked

  local depends package
  depends=$(dpkg-deb --field package/gputpc_*.deb Depends)
  mkdir debian && touch debian/control # dpkg-shlibdeps wants one
  quietly dpkg-shlibdeps -Oneeded --ignore-missing-info -lunpacked/usr/lib unpacked/usr/{bin/gputpc,lib/libgputpc.so,lib/gputpc/libgputpc_cpu*.so}
  grep -q libcsv needed || fail "dpkg-shlibdeps did not see the library"
  for package in $(sed 's/^[^=]*=//; s/([^)]*)//g; s/,/ /g' needed); do
    [[ $depends == *"$package"* ]] || fail "the package needs $package, but depends only on $depends"
  done
  use_install "$scratch/unpacked/usr"
}

# The one check that compiles gputpc again: without optimisation, and only the library and the baseline plugin.
check_fetch() {
  quietly configure fetching -S "$checkout/test/install/fetch" -DGPUTPC_URL="file://$checkout" -DGPUTPC_TAG="$(git -C "$checkout" rev-parse HEAD)" \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 -DGPUTPC_{CUDA,HIP,OPENCL,MPI,CPU_AVX2,CPU_AVX512}=OFF \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)"
  CCACHE_BASEDIR=$scratch quietly cmake --build fetching --target reconstruct
  expect "$summary" fetching/reconstruct frame
}

quietly "$build/bin/gputpc" simulate tiny frame
quietly "$build/bin/gputpc" run frame -c --atBeam --output expected
(($(recorded tracks) > 100)) || fail "the build's own program finds too few tracks to compare with"
summary="$(recorded tracks) tracks with $(recorded hits) clusters"

(($#)) || set -- prefix release root deb fetch
for check in "$@"; do
  SECONDS=0
  "check_$check"
  echo "$check: $summary, after $SECONDS s"
done
