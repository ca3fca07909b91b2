# The CPU plugins have this part too.
add_library(gputpc_job_resources STATIC JobResources.cpp)
target_include_directories(gputpc_job_resources PRIVATE ${GPUTPC_INCLUDE_FOLDERS})
target_link_libraries(gputpc_job_resources PRIVATE ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/JobResources.cpp$")
add_library(gputpc_base STATIC ${sources})
target_include_directories(gputpc_base PUBLIC "$<BUILD_INTERFACE:${GPUTPC_INCLUDE_FOLDERS}>")
target_link_libraries(gputpc_base PUBLIC gputpc_job_resources fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(gputpc_base PRIVATE GPUTPC_BIN_TO_LIB="${bin_to_lib}")
gputpc_compile_together(gputpc_base 0)
