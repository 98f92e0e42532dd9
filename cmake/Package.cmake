# What lets others find an install from any prefix, and CPack's settings.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Jackdaw)
install(EXPORT JackdawTargets NAMESPACE Jackdaw:: DESTINATION ${package_dir})
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/JackdawConfig.cmake.in package/JackdawConfig.cmake
                              INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/JackdawConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/JackdawConfig.cmake
              ${PROJECT_BINARY_DIR}/package/JackdawConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(JACKDAW_BUILD_STATIC)
  get_target_property(pc_private_libraries jackdaw_gc_static INTERFACE_LINK_LIBRARIES)
  list(JOIN pc_private_libraries " " pc_private_libraries)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/jackdaw.pc.in package/jackdaw.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/jackdaw.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(DIRECTORY docs examples TYPE DOC)
configure_file(${CMAKE_CURRENT_LIST_DIR}/InstallDocs.cmake.in package/InstallDocs.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/package/InstallDocs.cmake)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME jackdaw)
set(CPACK_PACKAGE_VENDOR Jackdaw)
set(CPACK_PACKAGE_FILE_NAME jackdaw-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Jackdaw project")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The heap library with its headers, the Scheme VM and the benchmarks.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/package/triggers)
file(CONFIGURE OUTPUT package/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
