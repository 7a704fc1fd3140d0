# A package that refers to nothing outside its prefix but the system's libraries, so that it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stigmo)

if(stigmo_local_notice)
  install(CODE "message(WARNING [[${stigmo_local_notice}]])")
endif()

set_target_properties(stigmo_pack PROPERTIES EXPORT_NAME pack_pipeline)
install(TARGETS stigmo stigmo_shared stigmo_config stigmo_objects stigmo_scheduler stigmo_engine stigmo_kernels
        stigmo_pack EXPORT stigmo FILE_SET HEADERS)

# Apart, so that only a program that asks for it needs MPI.
if(STIGMO_HAS_MPI)
  install(TARGETS stigmo_mpi EXPORT stigmo_mpi FILE_SET HEADERS)
  install(EXPORT stigmo_mpi NAMESPACE stigmo:: FILE stigmoMpiTargets.cmake DESTINATION ${package_folder})
endif()

set_target_properties(stigmo-pack PROPERTIES EXPORT_NAME pack)
install(TARGETS stigmo-pack EXPORT stigmo DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/stigmo)

if(STIGMO_BUILD_COMMAND)
  set_target_properties(stigmo_command PROPERTIES EXPORT_NAME command)
  install(TARGETS stigmo_command EXPORT stigmo)
endif()

set(models_folder ${CMAKE_INSTALL_DATADIR}/stigmo/models)
install(DIRECTORY config/models/ DESTINATION ${models_folder})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

configure_package_config_file(cmake/stigmoConfig.cmake.in package/stigmoConfig.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS models_folder)
write_basic_package_version_file(package/stigmoConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT stigmo NAMESPACE stigmo:: FILE stigmoTargets.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/package/stigmoConfig.cmake
              ${PROJECT_BINARY_DIR}/package/stigmoConfigVersion.cmake cmake/StigmoKernels.cmake
        DESTINATION ${package_folder})

# The pkg-config file finds the prefix from its own place.
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_folder} OUTPUT_VARIABLE pc_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${pc_folder} OUTPUT_VARIABLE pc_includedir)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_DATADIR BASE_DIRECTORY ${pc_folder} OUTPUT_VARIABLE pc_datadir)
configure_file(cmake/stigmo.pc.in package/stigmo.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/stigmo.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Stigmo authors")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # Rules are compiled at run time, and programs link what the static libraries use.
  set(depends "g++ | c++-compiler" libhwy-dev zlib1g-dev libpng-dev libgif-dev libtiff-dev libtomlplusplus-dev
              libblosc-dev libcairo2-dev)
  list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  include(CPack)
endif()
