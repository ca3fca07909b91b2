add_subdirectory(Simulation)
add_subdirectory(Program)
add_subdirectory(Stream)
