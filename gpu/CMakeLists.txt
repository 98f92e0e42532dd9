# Jackdaw::gpu is static, like the CUDA runtime and Boost.Context under it: a program that never opens a
# device loads no extra library.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(nlohmann_json 3.11 REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS traverse/default_tree.json)
file(READ traverse/default_tree.json default_tree)
file(CONFIGURE OUTPUT generated/default_tree.inc CONTENT "R\"json(@default_tree@)json\"\n" @ONLY)

add_library(jackdaw_gpu STATIC
  simt/context.cpp
  simt/emulated_device.cpp
  simt/fiber.cpp
  simt/scheduler.cpp
  sort/sort.cpp
  traverse/decision_tree.cpp
  traverse/pace.cpp
  traverse/training.cpp
  traverse/variation.cpp)
add_library(Jackdaw::gpu ALIAS jackdaw_gpu)
jackdaw_kernel_sources(jackdaw_gpu
  rank/rank.cpp
  sort/histogram.cpp
  sort/hp_sort.cpp
  sort/pair_sort.cpp
  traverse/graph.cpp)

target_compile_features(jackdaw_gpu PUBLIC cxx_std_20)
target_include_directories(jackdaw_gpu
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(jackdaw_gpu PRIVATE Boost::context $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_target_properties(jackdaw_gpu PROPERTIES
  EXPORT_NAME gpu CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# ThreadSanitizer cannot follow the emulator's fibers, so it sees nothing of what stands for the device. That all
# runs on the thread that launches it, and its copies are still checked, since they call memcpy.
if(JACKDAW_SANITIZE MATCHES thread)
  target_compile_options(jackdaw_gpu PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=thread>)
endif()

if(JACKDAW_HAS_CUDA)
  target_sources(jackdaw_gpu PRIVATE simt/cuda_device.cpp simt/cuda_context.cpp sort/cub_sort.cu)
  target_link_libraries(jackdaw_gpu PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
  target_sources(jackdaw_gpu PRIVATE simt/without_cuda.cpp)
endif()

install(TARGETS jackdaw_gpu EXPORT JackdawTargets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/JackdawKernels.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Jackdaw)
