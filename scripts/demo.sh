#!/usr/bin/env bash
# Installs what is missing, builds gputpc, simulates an event and reconstructs it. Arguments go to CMake.
source "$(dirname "$0")/common.sh"

install_build_packages
install_python_environment
configure build "${with_python[@]}" "$@"
cmake --build build --target gputpc gputpc_plugins gputpc_python_package

rm -rf build/demo
set -x
build/bin/gputpc simulate tiny build/demo/event
build/bin/gputpc run build/demo/event --output build/demo/tracks
