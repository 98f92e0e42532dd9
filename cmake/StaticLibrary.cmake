# libjackdaw.a. Its one object holds all that the shared library does, the CUDA runtime included, and only the
# API's symbols are global. So it needs only the system's libraries, and clashes with none of a program's.

set(archives)
if(JACKDAW_OFFLOAD)
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
  list(APPEND archives jackdaw_offload jackdaw_gpu Boost::context)
endif()
if(JACKDAW_HAS_CUDA)
  list(APPEND archives CUDA::cudart_static)
endif()
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>")

# The groups of inline functions are dissolved, or the linker might keep a program's copy and drop the local one.
# objcopy makes one of GCC's unique symbols local only once it is weak.
add_custom_command(OUTPUT jackdaw.o
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -Wl,--force-group-allocation -o jackdaw.o
          $<FILTER:$<TARGET_OBJECTS:jackdaw_parts>,EXCLUDE,[.][gp]ch$> ${archives}
  COMMAND ${CMAKE_NM} --extern-only --defined-only --format=just-symbols jackdaw.o | grep -v ^jd_ > private-symbols
  COMMAND ${CMAKE_OBJCOPY} --weaken-symbols=private-symbols jackdaw.o
  COMMAND ${CMAKE_OBJCOPY} --localize-symbols=private-symbols jackdaw.o
  DEPENDS jackdaw_parts $<TARGET_OBJECTS:jackdaw_parts> ${archives}
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(jackdaw_gc_static STATIC jackdaw.o)
add_library(Jackdaw::gc_static ALIAS jackdaw_gc_static)
set_target_properties(jackdaw_gc_static PROPERTIES OUTPUT_NAME jackdaw EXPORT_NAME gc_static LINKER_LANGUAGE C)
target_link_libraries(jackdaw_gc_static INTERFACE -lstdc++ -lm -ldl -lrt -pthread)
