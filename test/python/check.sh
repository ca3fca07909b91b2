#!/usr/bin/env bash
# Builds a wheel from the last commit by its git URL, installs it in a fresh environment, and runs the Python tests on it.
# The wheel gets one CPU plugin. Arguments go to pytest.
source "$(dirname "$0")/../../scripts/common.sh"

install_build_packages ccache chromium chromium-driver git python3-dev python3-venv
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

off=(CUDA HIP OPENCL CPU_AVX512)
if grep -qw avx2 /proc/cpuinfo; then off+=(CPU_BASELINE); else off+=(CPU_AVX2); fi
python3 -m venv environment
export PATH=$work/environment/bin:$PATH PYTHONDONTWRITEBYTECODE=1

# With CMake's usual compiler, relative paths and the build folder where it usually is, ccache can serve the objects of an earlier build.
CMAKE_ARGS="$(printf -- '-DGPUTPC_%s=OFF ' "${off[@]}") -DCMAKE_CXX_COMPILER_LAUNCHER=ccache ${CMAKE_ARGS:-}" \
  CC=${CC:-cc} CXX=${CXX:-c++} TMPDIR=$work CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1 \
  pip wheel --quiet --no-cache-dir --no-deps --config-settings build-dir=build "git+file://$checkout"
pip install --quiet --no-compile "$(echo gputpc-*.whl)[test]"

gputpc simulate tiny event
gputpc run event --output tracks
OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 pytest -n "$jobs" --dist loadfile -p no:cacheprovider --basetemp "$work/tests" "$checkout/test/python" "$@"
