# Every file format, and the checks of the input. It is a part of libgputpc, and sees only the public headers.
find_package(nlohmann_json 3.10 REQUIRED)
find_path(GPUTPC_CSV_INCLUDE csv.h REQUIRED)
find_library(GPUTPC_CSV_LIBRARY csv REQUIRED)
find_path(GPUTPC_XXHASH_INCLUDE xxhash.h REQUIRED)
find_library(GPUTPC_XXHASH_LIBRARY xxhash REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp checks/*.cpp)
add_library(gputpc_io OBJECT ${sources})
target_include_directories(gputpc_io PRIVATE ${GPUTPC_INCLUDE_FOLDERS})
target_include_directories(gputpc_io SYSTEM PRIVATE ${GPUTPC_CSV_INCLUDE} ${GPUTPC_XXHASH_INCLUDE})
target_link_libraries(gputpc_io
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Threads::Threads ${GPUTPC_CSV_LIBRARY} ${GPUTPC_XXHASH_LIBRARY})
gputpc_compile_together(gputpc_io 0)
