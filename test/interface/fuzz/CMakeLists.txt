# A project of its own, as libFuzzer needs clang. It compiles just the readers and the decoding kernels; run.sh builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(GPUTPCFuzzers CXX)

set(CMAKE_CXX_STANDARD 20)
set(root ${PROJECT_SOURCE_DIR}/../../..)
include_directories(${root} ${root}/Definitions ${root}/Interface)
add_compile_options(-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS GPUTPC_CHECK_BOUNDS)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(sources checks/DetectorChecks checks/Errors checks/EventColumns checks/RawChecks checks/RecordChecks AliceRun3
  ArchiveDescription ArchiveEvent ArchiveSections BuiltInDetectors Csv DetectorFile Digits Dump DumpSections
  Files Json Maps Npy O2Splines RawDump SampledCorrection SpacePoints TrackArrays)
list(TRANSFORM sources REPLACE ".+" "${root}/IO/\\0.cpp")
add_library(readers STATIC ${sources})
set_target_properties(readers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

foreach(fuzzer ArchiveFuzzer CsvFuzzer DumpFuzzer NpyFuzzer PageFuzzer TransformFuzzer)
  add_executable(${fuzzer} ${fuzzer}.cpp)
  target_link_libraries(${fuzzer} PRIVATE readers csv fmt xxhash)
endforeach()
target_sources(PageFuzzer PRIVATE ${root}/Chain/GPURawFrame.cpp ${root}/Standalone/Simulation/Pages.cpp
  ${root}/Standalone/Simulation/PageBlocks.cpp)
target_sources(ArchiveFuzzer PRIVATE ${root}/Compression/GPUArchiveModel.cpp)
# Tracing each comparison in their long loops would leave few runs.
target_compile_options(ArchiveFuzzer PRIVATE -fno-sanitize-coverage=trace-cmp)
target_compile_options(PageFuzzer PRIVATE -fno-sanitize-coverage=trace-cmp)
