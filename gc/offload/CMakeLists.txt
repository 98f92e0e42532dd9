# The only part of the heap that sees the GPU library.
add_library(jackdaw_offload STATIC
  arbiter.cpp captured_backlog.cpp cross_check.cpp device_collection.cpp device_cycle.cpp device_marker.cpp
  fetched_marks.cpp mirror.cpp offload.cpp phase.cpp replica.cpp stale_memory.cpp store_log.cpp transfers.cpp)
set(kernels kernels/chains.cpp kernels/compaction.cpp kernels/link.cpp kernels/marking.cpp
  kernels/object_lists.cpp kernels/sweeping.cpp)
jackdaw_kernel_sources(jackdaw_offload ${kernels})
set_source_files_properties(kernels/marking.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it has local base types
if(JACKDAW_SANITIZE MATCHES thread)  # see gpu/CMakeLists.txt
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=thread>)
endif()
target_include_directories(jackdaw_offload PRIVATE ${PROJECT_SOURCE_DIR} ../include)
target_link_libraries(jackdaw_offload PRIVATE Jackdaw::gpu)
target_compile_options(jackdaw_offload PRIVATE $<TARGET_PROPERTY:jackdaw_parts,COMPILE_OPTIONS>)
set_target_properties(jackdaw_offload PROPERTIES
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

if(JACKDAW_HAS_CUDA)
  set_source_files_properties(phase.cpp PROPERTIES COMPILE_DEFINITIONS JACKDAW_HAS_NVTX)
  target_link_libraries(jackdaw_offload PRIVATE CUDA::nvtx3)
endif()
