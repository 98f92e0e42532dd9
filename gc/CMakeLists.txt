find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

# The library's parts. Tests and the scheduler's simulation link to them; everything else uses Jackdaw::gc.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/gc/offload/(kernels/)?[^/]*$")
add_library(jackdaw_parts OBJECT ${sources})
target_include_directories(jackdaw_parts PUBLIC ${PROJECT_SOURCE_DIR} include)
target_compile_definitions(jackdaw_parts
  PUBLIC JACKDAW_DEFERRED_COPIES=$<BOOL:${JACKDAW_DEFERRED_COPIES}>
  PRIVATE JACKDAW_VERSION="${PROJECT_VERSION}")
target_link_libraries(jackdaw_parts
  PUBLIC Threads::Threads
  PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)
set_target_properties(jackdaw_parts PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_source_files_properties(api/symbols.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it reads jackdaw.h anew
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Every x86-64 processor since 2008 has popcnt; one that lacks prefetchw ignores it.
  target_compile_options(jackdaw_parts PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-mpopcnt -mprfchw>)
endif()

if(JACKDAW_OFFLOAD)
  add_subdirectory(offload)
  target_link_libraries(jackdaw_parts PUBLIC jackdaw_offload)
else()
  target_sources(jackdaw_parts PRIVATE offload/without_offload.cpp)
endif()

# The soname changes when inline code or a public structure does.
add_library(jackdaw_gc SHARED)
add_library(Jackdaw::gc ALIAS jackdaw_gc)
set_target_properties(jackdaw_gc PROPERTIES
  OUTPUT_NAME jackdaw EXPORT_NAME gc VERSION ${PROJECT_VERSION} SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(jackdaw_gc PRIVATE $<BUILD_INTERFACE:jackdaw_parts>)
target_link_options(jackdaw_gc PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections LINKER:--as-needed)
if(JACKDAW_OWN_LIBSTDCXX AND NOT JACKDAW_SANITIZE)  # No C++ object or exception crosses the API.
  target_link_options(jackdaw_gc PRIVATE -static-libstdc++)
endif()

set(libraries jackdaw_gc)
if(JACKDAW_BUILD_STATIC)
  include(${PROJECT_SOURCE_DIR}/cmake/StaticLibrary.cmake)
  list(APPEND libraries jackdaw_gc_static)
endif()

foreach(library IN LISTS libraries)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS ${library} EXPORT JackdawTargets)
endforeach()
install(DIRECTORY include/jackdaw TYPE INCLUDE)
