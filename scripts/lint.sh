#!/usr/bin/env bash
# Installs what is missing, and runs clang-format and clang-tidy on the C and C++, and ruff and mypy on the Python.
source "$(dirname "$0")/common.sh"

install_test_packages
install_hip_packages
install_packages clang-format-14 clang-tidy-14 libomp-14-dev python3-dev python3-venv
tools=$PWD/build/lint/tools
/usr/bin/python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --requirement scripts/lint-requirements.txt

files() { git ls-files --cached --others --exclude-standard "$@" ':!test/release-*'; }
tidy() { clang-tidy-14 --quiet --extra-arg=-w "$@"; }

files '*.'{h,c,C,cpp,cu,hip,clcpp} | xargs clang-format-14 --dry-run -Werror
"$tools/bin/ruff" check --no-cache .
"$tools/bin/ruff" format --no-cache --check .
"$tools/bin/mypy" --cache-dir build/lint/mypy

# This folder is only configured, for its list of compile commands. Files that it lacks get those of a neighbour.
# The kernels are checked where the plugin for AVX2 instantiates them, and the sources of a unity build together.
configure build/lint -DGPUTPC_PYTHON=ON -DPython_EXECUTABLE="$tools/bin/python" -DGPUTPC_CPU_{BASELINE,AVX512}=OFF >/dev/null
includes=(-I"$PWD" -I"$PWD/Definitions" -I"$PWD/Interface")
unities=($(find build/lint -path '*/Unity/*.cxx'))
{
  ls "${unities[@]}" build/lint/Backends/CPU/*.cpp
  files '*.cpp' | grep -vxFf <(sed -n "s|^#include \"$PWD/\(.*\)\"|\1|p" "${unities[@]}")
} |
  xargs -n 1 -P "$jobs" clang-tidy-14 --quiet -p build/lint --extra-arg={-w,-fno-caret-diagnostics} "${includes[@]/#/--extra-arg=}"
tidy $(files '*.c') -- -std=c99 -DGPUTPC_SONAME='""' "${includes[@]}"
tidy $(files '*.clcpp') -- -cl-std=CLC++2021 --target=spir64 "${includes[@]}"
if [[ -d build/root/include ]]; then
  tidy $(files '*.C') -- -x c++ -std=c++20 -isystem build/root/include "${includes[@]}"
else
  echo "Skipped clang-tidy on the ROOT macro: test/install/run.sh has not fetched ROOT"
fi
