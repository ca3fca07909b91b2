# What the scripts share. They source it, and then stand in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. Make sure that you have what Debian calls: $*"
    return
  fi
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3)
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

install_build_packages() {
  install_packages g++ cmake ninja-build libcli11-dev libcsv-dev libfmt-dev libxxhash-dev nlohmann-json3-dev "$@"
}

# With OpenCL's tools and PoCL, the tests compare two back ends on any machine.
install_test_packages() {
  install_build_packages ccache git libgmock-dev libgtest-dev libopenmpi-dev openmpi-bin python3-numpy strace \
    clang-15 libclc-15 llvm-spirv-15 ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
}

install_hip_packages() {
  install_packages hipcc libamdhip64-dev librocprim-dev rocm-device-libs
}

# Makes the Python in which build/bin/gputpc runs calibrate, qa and display. `with_python` then has the CMake options that build its package.
install_python_environment() {
  local environment=$PWD/build/python/environment needs
  install_packages python3-dev python3-venv
  /usr/bin/python3 -m venv "$environment"
  mapfile -t needs < <("$environment/bin/python" -c 'import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))
print(*project["build-system"]["requires"], *project["project"]["dependencies"], sep="\n")')
  "$environment/bin/pip" install --quiet --no-compile "${needs[@]}"
  echo "$PWD/build/python/package" >"$(echo "$environment"/lib/python3*/site-packages)/gputpc.pth"
  with_python=(-DGPUTPC_PYTHON=ON -DPython_EXECUTABLE="$environment/bin/python")
}

# run_ctest FOLDER [CTEST OPTION...]. Tests run side by side, so their threads must not spin while they wait.
run_ctest() {
  OMP_WAIT_POLICY=passive ctest --test-dir "$@" --parallel "$jobs" --timeout 900 --no-tests=error --output-on-failure
}

# configure FOLDER [CMAKE OPTION...]. A folder that is already configured keeps its generator.
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -B "$@"
}

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs
# With relative paths, ccache serves the objects of one build to those in other folders.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
