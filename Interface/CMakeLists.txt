# For the project's own users of the headers that are not installed.
add_library(gputpc_internal_headers INTERFACE)
target_include_directories(gputpc_internal_headers INTERFACE ${GPUTPC_INCLUDE_FOLDERS} ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(GPUTPC SHARED ${sources})
add_library(GPUTPC::GPUTPC ALIAS GPUTPC)
target_compile_features(GPUTPC PUBLIC cxx_std_20)
target_include_directories(GPUTPC PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/Definitions>")
target_link_libraries(GPUTPC PRIVATE gputpc_core gputpc_io)
target_compile_definitions(GPUTPC PRIVATE GPUTPC_VERSION="${PROJECT_VERSION}")
gputpc_compile_together(GPUTPC 0)

# Before 1.0 each minor release may change the C++ ABI.
set(soversion ${PROJECT_VERSION_MAJOR})
if(PROJECT_VERSION_MAJOR EQUAL 0)
  string(APPEND soversion .${PROJECT_VERSION_MINOR})
endif()
set_target_properties(GPUTPC PROPERTIES OUTPUT_NAME gputpc VERSION ${PROJECT_VERSION} SOVERSION ${soversion})
# Worker threads of the plugins outlive a host's dlclose.
target_link_options(GPUTPC PRIVATE LINKER:-z,nodelete)
add_dependencies(GPUTPC gputpc_plugins)

add_library(gputpc_release_01 MODULE Release01.c)
target_include_directories(gputpc_release_01 PRIVATE ${GPUTPC_INCLUDE_FOLDERS})
target_compile_definitions(gputpc_release_01 PRIVATE GPUTPC_SONAME="libgputpc.so.${soversion}")
target_link_libraries(gputpc_release_01 PRIVATE ${CMAKE_DL_LIBS})
target_link_options(gputpc_release_01 PRIVATE LINKER:-soname,libgputpc.so.0.1)
set_target_properties(gputpc_release_01 PROPERTIES OUTPUT_NAME gputpc SUFFIX .so.0.1)
add_dependencies(GPUTPC gputpc_release_01)
