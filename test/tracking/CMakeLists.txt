set(structure LayoutTest.cpp ScheduleTest.cpp MemoryTest.cpp)
set(maths MathsTest.cpp PackingTest.cpp TrackModelTest.cpp)
set(kernels KernelTest.cpp StageTest.cpp)
set(physics PhysicsTest.cpp ConditionsTest.cpp RefitTest.cpp FiguresTest.cpp GeometryTest.cpp WholeTracksTest.cpp)
set(analysis CarryTest.cpp VertexTest.cpp IdentityTest.cpp)
set(raw ClusterizerTest.cpp CompressionTest.cpp PagesTest.cpp)
set(faults FaultTest.cpp ExtremesTest.cpp SymmetryTest.cpp TimeSliceTest.cpp BatchTest.cpp)
set(helpers Events.cpp MadeUp.cpp Truth.cpp)
gputpc_add_test(test_tracking SOURCES ${structure} ${maths} ${kernels} ${physics} ${analysis} ${raw} ${faults} ${helpers}
                LIBRARIES gputpc_core gputpc_simulation)
target_compile_definitions(test_tracking PRIVATE GPUTPC_SOURCE="${PROJECT_SOURCE_DIR}")

# Both save time in compiling.
target_compile_options(test_tracking PRIVATE -O0)
gputpc_compile_together(test_tracking 0)
set_target_properties(test_tracking PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(group structure maths kernels physics analysis raw faults helpers)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
