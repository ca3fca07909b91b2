# Building gputpc_plugins builds every plugin; the global property GPUTPC_PLUGINS lists their targets.
add_custom_target(gputpc_plugins)
include_directories(${GPUTPC_INCLUDE_FOLDERS})

add_library(gputpc_plugin_table OBJECT PluginTable.cpp)

# gputpc_add_plugin(name sources...) makes lib/gputpc/libgputpc_<name>.so.
function(gputpc_add_plugin name)
  set(target gputpc_${name})
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE gputpc_plugin_table)
  target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/Backends/exports.map)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/gputpc>)
  add_dependencies(gputpc_plugins ${target})
  set_property(GLOBAL APPEND PROPERTY GPUTPC_PLUGINS ${target})
endfunction()

add_subdirectory(CPU)
