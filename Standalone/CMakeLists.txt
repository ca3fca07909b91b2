add_subdirectory(Simulation)
add_subdirectory(Program)
