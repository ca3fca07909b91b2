# All of this holds for the project's folders only, also when another project includes them.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2) # inside a project that chose no kind of build
endif()

# With visible symbols, a host's copy of an inline function could replace ours and change the bits.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Every kernel takes the same parameters, whether it needs them or not.
set(host_flags -Wall -Wextra -Wno-unused-parameter -ffp-contract=off -fno-math-errno)
if(GPUTPC_WERROR)
  list(APPEND host_flags -Werror)
endif()

if(GPUTPC_SANITIZE)
  list(APPEND host_flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(GPUTPC_CHECK_BOUNDS _GLIBCXX_ASSERTIONS)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>")

set(GPUTPC_INCLUDE_FOLDERS ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/Definitions ${PROJECT_SOURCE_DIR}/Interface)

# Compiles a target's sources in files of so many, or for 0 in one. Most of a compiler's time goes to the headers that they share.
# Names in their unnamed namespaces must therefore differ. A source with options of its own is compiled alone.
function(gputpc_compile_together target sources)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${sources}
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()
