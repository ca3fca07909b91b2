#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests of C++, the program and Python. Arguments go to CMake.
source "$(dirname "$0")/common.sh"

install_test_packages
install_python_environment
configure build "${with_python[@]}" -DGPUTPC_TESTS=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DPython3_EXECUTABLE=/usr/bin/python3 "$@"
cmake --build build
run_ctest build

test/python/check.sh
